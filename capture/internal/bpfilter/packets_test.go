package bpfilter

import (
	"encoding/binary"
	"net/netip"
	"testing"

	"golang.org/x/net/bpf"
)

// packet describes an IP packet. Whatever its protocol or fragment offset, the
// ports stand where a transport header would start, as bait for a wrong match.
type packet struct {
	proto    byte
	src, dst string
	shape    shape
}

type shape int

const (
	plain    shape = iota
	extended       // IPv4 options, or an IPv6 hop-by-hop header
	firstFragment
	laterFragment
)

func (p packet) bytes() []byte {
	src, dst := netip.MustParseAddrPort(p.src), netip.MustParseAddrPort(p.dst)
	addresses := append(src.Addr().AsSlice(), dst.Addr().AsSlice()...)
	payload := make([]byte, 20)
	binary.BigEndian.PutUint16(payload, src.Port())
	binary.BigEndian.PutUint16(payload[2:], dst.Port())

	if src.Addr().Is4() {
		b := append([]byte{0x45, 0, 0, 0, 0, 1, 0x40, 0, 64, p.proto, 0, 0}, addresses...)
		switch p.shape {
		case extended:
			b = append(b, 1, 1, 1, 1)
			b[0] = 0x46
		case firstFragment:
			b[6] = 0x20
		case laterFragment:
			b[6], b[7] = 0, 185
		}
		b[3] = byte(len(b) + len(payload))
		return append(b, payload...)
	}
	b := append([]byte{0x60, 0, 0, 0, 0, 0, p.proto, 64}, addresses...)
	switch p.shape {
	case extended:
		b = append(b, p.proto, 0, 1, 4, 0, 0, 0, 0)
		b[6] = 0
	case firstFragment:
		b = append(b, p.proto, 0, 0, 1, 0, 0, 0, 7)
		b[6] = 44
	case laterFragment:
		b = append(b, p.proto, 0, 5, 0xc8, 0, 0, 0, 7)
		b[6] = 44
	}
	b[5] = byte(len(b) - 40 + len(payload))
	return append(b, payload...)
}

// matcher compiles expr and returns a function that runs it on a packet.
func matcher(t *testing.T, expr string) func([]byte) bool {
	t.Helper()
	program, err := Compile(expr, 1500)
	if err != nil {
		t.Fatalf("Compile(%.80q): %v", expr, err)
	}
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatalf("%.80q compiles to an invalid program: %v", expr, err)
	}
	return func(data []byte) bool {
		kept, err := vm.Run(data)
		if err != nil || kept != 0 && kept != 1500 {
			t.Fatalf("%.80q keeps %d bytes, error %v", expr, kept, err)
		}
		return kept != 0
	}
}
