package codec

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"
)

// OffsetID says where a message is stored: which broker, and where in its commit log.
type OffsetID struct {
	Host   netip.AddrPort
	Offset int64
}

// ParseOffsetID reads the hex form. A UNIQ_KEY has the same length, so the caller
// must know from the context which of the two it holds.
func ParseOffsetID(text []byte) (OffsetID, bool) {
	var raw [28]byte
	if len(text) != 32 && len(text) != 56 {
		return OffsetID{}, false
	}
	n, err := hex.Decode(raw[:], text)
	if err != nil {
		return OffsetID{}, false
	}
	addr, _ := netip.AddrFromSlice(raw[:n-12])
	port := binary.BigEndian.Uint32(raw[n-12:])
	return OffsetID{netip.AddrPortFrom(addr, uint16(port)), int64(binary.BigEndian.Uint64(raw[n-8:]))}, port <= 0xffff
}

func (id OffsetID) String() string { return string(id.Append(nil)) }

// Append appends the hex form.
func (id OffsetID) Append(dst []byte) []byte {
	var room [28]byte
	raw, _ := id.Host.Addr().AppendBinary(room[:0]) // it never fails
	raw = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(raw, uint32(id.Host.Port())), uint64(id.Offset))
	for _, c := range raw {
		dst = append(dst, "0123456789ABCDEF"[c>>4], "0123456789ABCDEF"[c&15])
	}
	return dst
}

// Receipt is what a pop consumer quotes to acknowledge a message or to keep it longer.
type Receipt struct {
	StartOffset   int64
	PopTime       int64 // milliseconds since the epoch
	InvisibleTime int64 // milliseconds
	ReviveQueue   int64 // 999 means ordered consumption
	Retry         bool  // the message came from the group's retry topic
	Broker        string
	QueueID       int64
	QueueOffset   int64 // -1 if the receipt leaves it out
}

// ParseReceipt reads a POP_CK property or an extraInfo field.
func ParseReceipt(text []byte) (Receipt, bool) {
	words := strings.Fields(string(text))
	if len(words) < 7 {
		return Receipt{}, false
	}
	ok := true
	number := func(i int) int64 {
		n, err := strconv.ParseInt(words[i], 10, 64)
		ok = ok && err == nil
		return n
	}
	r := Receipt{number(0), number(1), number(2), number(3), number(4) != 0, words[5], number(6), -1}
	if len(words) > 7 {
		r.QueueOffset = number(7)
	}
	return r, ok
}

// AckedOffsets returns the queue offsets that one element of a batch
// acknowledgement's "acks" covers: a bit for each, counted from its start offset.
func AckedOffsets(ack *Value) (offsets []int64) {
	const maxBytes = 8 << 10 // a pop returns at most a few dozen messages
	bits, _ := base64.StdEncoding.DecodeString(ack.Get("b").Str())
	start := ack.Get("so").Int()
	for i := range 8 * min(len(bits), maxBytes) {
		if bits[i/8]>>(i%8)&1 != 0 {
			offsets = append(offsets, start+int64(i))
		}
	}
	return offsets
}

// ParseAddress reads an address as RocketMQ writes it, with no brackets around
// IPv6. It fails on a host name.
func ParseAddress(text string) (netip.AddrPort, bool) {
	colon := strings.LastIndexByte(text, ':')
	addr, err := netip.ParseAddr(strings.Trim(text[:max(colon, 0)], "[]"))
	port, portErr := strconv.ParseUint(text[colon+1:], 10, 16)
	return netip.AddrPortFrom(addr.WithZone("").Unmap(), uint16(port)), err == nil && portErr == nil
}
