package bpfilter

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/bpf"
)

// value parses an address or a port under the qualifier in force.
func (p *parser) value() (condition, error) {
	t := p.next()
	q := p.carried
	switch q.kind {
	case "host", "net":
		return p.address(t)
	case "port":
		port, ok := parsePort(t.text)
		if !ok {
			return nil, t.expected("a decimal port from 0 to 65535")
		}
		return ports{proto: q.proto, dir: q.dir, number: equals(port)}, nil
	case "portrange":
		from, to, isRange := strings.Cut(t.text, "-")
		if !isRange {
			to = from
		}
		first, firstOK := parsePort(from)
		last, lastOK := parsePort(to)
		if !firstOK || !lastOK {
			return nil, t.expected("a range of decimal ports such as 10909-10912")
		}
		notBelow := compare{test: bpf.JumpGreaterOrEqual, value: min(first, last)}
		above := compare{test: bpf.JumpGreaterThan, value: max(first, last)}
		return ports{proto: q.proto, dir: q.dir, number: and{notBelow, not{above}}}, nil
	}
	return nil, t.expected("tcp, udp, ip, ip6, host, net, port, portrange, src or dst")
}

// parsePort refuses a leading zero, which tcpdump takes to mean octal.
func parsePort(text string) (port uint32, ok bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return uint32(n), err == nil && strconv.FormatUint(n, 10) == text
}

func (p *parser) address(t token) (condition, error) {
	q := p.carried
	text, _, hasLength := strings.Cut(t.text, "/")
	addr, err := netip.ParseAddr(text)
	if err != nil || addr.Zone() != "" {
		return nil, t.expected("a full IP address (names are never resolved)")
	}
	wrongFamily := q.proto == "ip" && !addr.Is4() || q.proto == "ip6" && addr.Is4()
	if wrongFamily {
		return nil, t.refuse("%s is not an %s address", addr, q.proto)
	}
	if q.kind == "host" && (hasLength || p.peek(0).text == "mask") {
		return nil, t.refuse(`a host has no mask: use "net"`)
	}
	mask, err := p.mask(t, addr)
	if err != nil {
		return nil, err
	}
	octets := addr.AsSlice()
	for i, octet := range octets {
		if octet&^mask[i] != 0 {
			return nil, t.refuse("%s has bits set outside its mask", addr)
		}
	}
	return network(q.dir, octets, mask), nil
}

// mask parses the prefix length in t or the "mask" clause after it. With
// neither, the whole address counts.
func (p *parser) mask(t token, addr netip.Addr) ([]byte, error) {
	if strings.Contains(t.text, "/") {
		prefix, err := netip.ParsePrefix(t.text)
		if err != nil {
			return nil, t.expected("a prefix length from 0 to %d", addr.BitLen())
		}
		return net.CIDRMask(prefix.Bits(), addr.BitLen()), nil
	}
	if addr.Is4() && p.accept("mask") != "" {
		t = p.next()
		mask, err := netip.ParseAddr(t.text)
		if err != nil || !mask.Is4() {
			return nil, t.expected("a mask such as 255.255.0.0")
		}
		return mask.AsSlice(), nil
	}
	return net.CIDRMask(addr.BitLen(), addr.BitLen()), nil
}
