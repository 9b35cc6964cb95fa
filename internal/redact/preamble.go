package redact

import (
	"bytes"
	"net"
	"net/netip"
	"regexp"
)

// maxPreamble is how much of a stream's start is looked at for what was said to a proxy.
const maxPreamble = 16 << 10

const (
	proxyV1      = "PROXY "
	proxyV2      = "\r\n\r\n\x00\r\nQUIT\n"
	socksVersion = 5
)

// mayBeginPreamble tells by its first byte whether a stream's start is worth keeping. The bytes are the first
// of PROXY, of PROXY version 2, of SOCKS5, of CONNECT, and of HTTP's answer to that.
func mayBeginPreamble(first byte) bool { return bytes.IndexByte([]byte("P\r\x05CH"), first) >= 0 }

// preamble returns the redacted form of what a side said to or as a proxy before the real
// protocol began. It keeps enough for a reader to find where that ends. SOCKS has no signature,
// so it counts only if askedProxy says that the dialer's whole request to a proxy was understood.
func (p *pseudonyms) preamble(start []byte, isDialer, askedProxy bool) []byte {
	c := copier{in: start, out: blankBytes(len(start))}
	out := c.out
	switch {
	case bytes.HasPrefix(start, []byte(proxyV1)):
		p.proxyLine(&c)
	case bytes.HasPrefix(start, []byte(proxyV2)):
		p.proxyBlock(&c)
	case start[0] == socksVersion && askedProxy:
		p.socks(&c, isDialer)
	default:
		httpHeaders(&c)
	}
	return out[:len(start)-len(c.in)]
}

var proxyLineForm = regexp.MustCompile(`^(PROXY (?:TCP4|TCP6|UNKNOWN))(?: (\S+) (\S+) \d{1,5} \d{1,5})?\r\n`)

func (p *pseudonyms) proxyLine(c *copier) {
	line := c.keep(len(proxyLineForm.Find(c.in)))
	parts := proxyLineForm.FindSubmatch(line)
	if parts == nil {
		return
	}
	for _, address := range parts[2:] {
		blankUnless(p.addressText(address, allAddresses), address)
	}
}

func (p *pseudonyms) proxyBlock(c *copier) {
	c.keep(len(proxyV2) + int8Size) // and the command
	widthByFamily := map[int]int{1: net.IPv4len, 2: net.IPv6len}
	family := c.keepNumber(int8Size) >> 4 // the other half of the byte is the transport
	width := widthByFamily[family]
	fields := c.part(c.keepNumber(int16Size))
	clear(fields.out)
	if width == 0 || len(fields.in) < 2*(width+int16Size) {
		return
	}
	p.rawAddress(fields.keep(width))
	p.rawAddress(fields.keep(width))
	fields.keep(2 * int16Size) // the ports
}

// socks follows RFC 1928: a greeting, perhaps a login, and then a request or its reply.
func (p *pseudonyms) socks(c *copier, isDialer bool) {
	const login, ipv4, domain, ipv6 = 1, 1, 3, 4
	c.keep(int8Size)
	methodsOrChoice := c.keepNumber(int8Size)
	if isDialer {
		c.zero(methodsOrChoice)
	}
	if bytes.HasPrefix(c.in, []byte{login}) {
		c.keep(int8Size)
		nameSizeOrStatus := c.keepNumber(int8Size)
		if isDialer {
			c.skip(nameSizeOrStatus)
			c.skip(c.keepNumber(int8Size)) // the password
		}
	}
	if !bytes.HasPrefix(c.in, []byte{socksVersion}) {
		return
	}
	c.keep(3 * int8Size) // version, command or status, and a zero
	switch c.keepNumber(int8Size) {
	case ipv4:
		p.keptAddress(c, net.IPv4len)
	case ipv6:
		p.keptAddress(c, net.IPv6len)
	case domain:
		p.hosts(c.keepSized(int8Size))
	default:
		return
	}
	c.keep(int16Size)
}

// keptAddress copies the pseudonym of a binary address, and returns the original.
func (p *pseudonyms) keptAddress(c *copier, width int) netip.Addr {
	raw := c.keep(width)
	original, isThere := netip.AddrFromSlice(raw)
	if isThere {
		p.rawAddress(raw)
	}
	return original
}

var httpStart = regexp.MustCompile(`^(CONNECT |HTTP/1\.[01] \d{3}\b)`)

// httpHeaders keeps the first word of a CONNECT, the status of its answer, and the empty line that ends each.
func httpHeaders(c *copier) {
	const emptyLine = "\r\n\r\n"
	for {
		start := httpStart.Find(c.in)
		end := bytes.Index(c.in, []byte(emptyLine))
		if start == nil || end < len(start) {
			return
		}
		c.keep(len(start))
		c.skip(end - len(start))
		c.keep(len(emptyLine))
	}
}
