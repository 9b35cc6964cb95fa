package redact

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// address returns the pseudonym of an address. Addresses of one network stay in one network,
// and each part keeps its number of digits. Loopback and unspecified addresses stay as they are.
func (p *pseudonyms) address(original netip.Addr) netip.Addr {
	if original.IsLoopback() || original.IsUnspecified() || !original.IsValid() {
		return original
	}
	pseudonym, isSeen := p.seenAddresses[original]
	if isSeen {
		return pseudonym
	}
	raw := original.AsSlice()
	p.rawAddress(raw)
	pseudonym, _ = netip.AddrFromSlice(raw)
	if len(p.seenAddresses) == maxRemembered {
		clear(p.seenAddresses)
	}
	p.seenAddresses[original] = pseudonym
	p.note(original.String(), pseudonym.String())
	return pseudonym
}

func (p *pseudonyms) addressPort(original netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(p.address(original.Addr()), original.Port())
}

// rawAddress replaces the 4 or 16 bytes of an address.
func (p *pseudonyms) rawAddress(raw []byte) {
	addr, _ := netip.AddrFromSlice(raw)
	switch {
	case addr.IsLoopback() || addr.IsUnspecified():
	case addr.Is4() || addr.Is4In6():
		p.replace(ipv4Text, raw[len(raw)-net.IPv4len:], p.ipv4)
	default:
		p.replace(ipv6Text, raw, p.ipv6)
	}
}

func (p *pseudonyms) ipv4(octets []byte) {
	original := bytes.Clone(octets)
	for i, octet := range original {
		network := original[:i]
		stays := func(n int) bool { return octetStays(network, n) }
		if stays(int(octet)) {
			continue
		}
		candidates := slices.DeleteFunc(withAsManyDigits(octet), stays)
		octets[i] = byte(p.successor(network, int(octet), candidates))
	}
}

func withAsManyDigits(octet byte) []int {
	switch {
	case octet < 10:
		return numbers(0, 9)
	case octet < 100:
		return numbers(10, 99)
	}
	return numbers(100, 255)
}

// octetStays is true of the octets that say only what kind of address it is, such as a private one.
func octetStays(network []byte, octet int) bool {
	const firstMulticast = 224
	switch string(network) {
	case "":
		return slices.Contains([]int{0, 10, 127, 169, 172, 192}, octet) || octet >= firstMulticast
	case string([]byte{169}):
		return octet == 254
	case string([]byte{172}):
		return octet >= 16 && octet <= 31
	case string([]byte{192}):
		return octet == 168
	}
	return false
}

// ipv6 replaces each hex digit but the first two, which say what kind of address it is,
// and the zeros that begin a group, which are not written.
func (p *pseudonyms) ipv6(raw []byte) {
	const groupDigits, kindDigits = 4, 2
	original := nibbles(raw)
	result := bytes.Clone(original)
	for i := kindDigits; i < len(original); i++ {
		earlierInGroup := original[i-i%groupDigits : i]
		isLeading := len(bytes.TrimLeft(earlierInGroup, "\x00")) == 0
		lowest := 0
		if isLeading {
			lowest = 1
		}
		if int(original[i]) >= lowest {
			context := append([]byte("ipv6"), original[:i]...)
			result[i] = byte(p.successor(context, int(original[i]), numbers(lowest, hexadecimal-1)))
		}
	}
	packNibbles(raw, result)
}

func nibbles(raw []byte) []byte {
	halves := make([]byte, 0, 2*len(raw))
	for _, b := range raw {
		halves = append(halves, b>>4, b&0xf)
	}
	return halves
}

func packNibbles(raw, halves []byte) {
	for i := range raw {
		raw[i] = halves[2*i]<<4 | halves[2*i+1]
	}
}

// addressAt replaces the address with which text begins, and returns its size with that of its port.
// The size is 0 if text does not begin with an address.
func (p *pseudonyms) addressAt(text []byte, rule addressRule) int {
	if rule == noAddresses {
		return 0
	}
	const longest = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255:65535")
	end := 0
	for end < min(len(text), longest) && strings.IndexByte("0123456789abcdefABCDEF.:", text[end]) >= 0 {
		end++
	}
	candidate := strings.TrimRight(string(text[:end]), ".:")
	after := text[len(candidate):]
	endsInsideWord := len(after) > 0 && isWordByte(after[0])
	if !strings.ContainsAny(candidate, ".:") || endsInsideWord {
		return 0
	}

	// RocketMQ writes a port after an IPv6 address without brackets. In a client id there is no port.
	hasNoPort := len(after) > 0 && strings.IndexByte("@]%", after[0]) >= 0
	host, port := cutPort(candidate)
	if !hasNoPort && port != "" && p.addressText(text[:len(host)], rule) {
		return len(candidate)
	}
	if p.addressText(text[:len(candidate)], rule) {
		return len(candidate)
	}
	return 0
}

// cutPort splits off a colon and up to five digits.
func cutPort(text string) (host, port string) {
	const mostDigits = 5
	colon := strings.LastIndexByte(text, ':')
	port = text[colon+1:]
	if colon < 0 || port == "" || len(port) > mostDigits || strings.Trim(port, "0123456789") != "" {
		return text, ""
	}
	return text[:colon], port
}

// addressText replaces text if it is an address, and keeps the way in which that is written.
func (p *pseudonyms) addressText(text []byte, rule addressRule) bool {
	original, err := netip.ParseAddr(string(text))
	if err != nil || rule == knownAddresses && !p.seenAddresses[original].IsValid() {
		return false
	}
	raw := p.address(original).As16()
	groups := text
	if bytes.IndexByte(text, '.') >= 0 { // the last four bytes are written as in IPv4
		groups = text[:bytes.LastIndexByte(text, ':')+1]
		copy(text[len(groups):], net.IP(raw[net.IPv6len-net.IPv4len:]).String())
		blankUnless(original.Is4() || original.Is4In6(), text) // nobody writes another address so
		return true
	}
	// "::" stands for groups of zeros, so those after it are counted from the end.
	before, after, _ := bytes.Cut(groups, []byte("::"))
	groupsAfter := bytes.Count(after, []byte(":")) + 1
	writeGroups(before, raw[:])
	writeGroups(after, raw[net.IPv6len-groupsAfter*int16Size:])
	return true
}

// writeGroups overwrites each group of hex digits with the next two bytes of raw.
func writeGroups(text, raw []byte) {
	for i, group := range bytes.Split(text, []byte(":")) {
		value := binary.BigEndian.Uint16(raw[i*int16Size:])
		copy(group, fmt.Sprintf("%0*x", len(group), value))
	}
}
