package wiretest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"hash/crc32"
	"math"
	"net/netip"
	"slices"
)

// Properties encodes a message's properties from a name, its value, and so on.
func Properties(pairs ...string) (encoded string) {
	for pair := range slices.Chunk(pairs, 2) {
		encoded += pair[0] + "\x01" + pair[1] + "\x02"
	}
	return encoded
}

// Message is what Stored and Batch encode. A batch keeps only Flag, Body and Properties.
type Message struct {
	Topic, Properties                      string
	Body                                   []byte // already compressed, if SysFlag says so
	QueueID, Flag, SysFlag, ReconsumeTimes int32
	QueueOffset, CommitOffset              int64
	BornTime, StoreTime                    int64  // in milliseconds
	BornHost, StoreHost                    string // Client and Broker if empty
}

// These are written out here, and not taken from package codec, so that tests check its values.
const (
	magicV1 = 0xdaa320a7
	magicV2 = 0xdaa320ab

	bornIPv6Bit  = 0x10
	storeIPv6Bit = 0x20
)

// Batch returns the body of a batch send.
func Batch(messages ...Message) (body []byte) {
	for _, m := range messages {
		fields := make([]byte, 8) // a magic number and a checksum, which a producer leaves 0
		fields = be.AppendUint32(fields, uint32(m.Flag))
		fields = be.AppendUint32(fields, uint32(len(m.Body)))
		fields = append(fields, m.Body...)
		body = appendRecord(body, fields, m.Properties)
	}
	return body
}

// Stored returns the body of a pull's response. As at a broker, a topic longer than
// 127 bytes takes the second version of the record, and an IPv6 host sets its sysFlag bit.
func Stored(messages ...Message) (body []byte) {
	for _, m := range messages {
		body = appendRecord(body, storedFields(m), m.Properties)
	}
	return body
}

// storedFields returns the part of a stored message between its size and its properties.
func storedFields(m Message) []byte {
	magic := uint32(magicV1)
	topicSize := []byte{byte(len(m.Topic))}
	if len(m.Topic) > math.MaxInt8 {
		magic = magicV2
		topicSize = be.AppendUint16(nil, uint16(len(m.Topic)))
	}
	bornHost := netip.MustParseAddrPort(cmp.Or(m.BornHost, Client))
	if bornHost.Addr().Is6() {
		m.SysFlag |= bornIPv6Bit
	}
	storeHost := netip.MustParseAddrPort(cmp.Or(m.StoreHost, Broker))
	if storeHost.Addr().Is6() {
		m.SysFlag |= storeIPv6Bit
	}

	fields := be.AppendUint32(nil, magic)
	fields = be.AppendUint32(fields, crc32.ChecksumIEEE(m.Body)&math.MaxInt32)
	fields = be.AppendUint32(fields, uint32(m.QueueID))
	fields = be.AppendUint32(fields, uint32(m.Flag))
	fields = be.AppendUint64(fields, uint64(m.QueueOffset))
	fields = be.AppendUint64(fields, uint64(m.CommitOffset))
	fields = be.AppendUint32(fields, uint32(m.SysFlag))
	fields = be.AppendUint64(fields, uint64(m.BornTime))
	fields = appendHost(fields, bornHost)
	fields = be.AppendUint64(fields, uint64(m.StoreTime))
	fields = appendHost(fields, storeHost)
	fields = be.AppendUint32(fields, uint32(m.ReconsumeTimes))
	fields = be.AppendUint64(fields, 0) // the offset of a transaction's half message
	fields = be.AppendUint32(fields, uint32(len(m.Body)))
	return slices.Concat(fields, m.Body, topicSize, []byte(m.Topic))
}

func appendHost(dst []byte, host netip.AddrPort) []byte {
	dst = append(dst, host.Addr().AsSlice()...)
	return be.AppendUint32(dst, uint32(host.Port()))
}

// appendRecord appends a message: its whole size, its fields, and its properties.
func appendRecord(dst, fields []byte, properties string) []byte {
	const bothSizes = 4 + 2
	dst = be.AppendUint32(dst, uint32(bothSizes+len(fields)+len(properties)))
	dst = append(dst, fields...)
	dst = be.AppendUint16(dst, uint16(len(properties)))
	return append(dst, properties...)
}

// Gzip compresses a body or a file.
func Gzip[B string | []byte](plain B) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(plain)) // nothing fails in memory
	w.Close()
	return packed.Bytes()
}
