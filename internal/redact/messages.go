package redact

import (
	"encoding/binary"
	"net"
	"net/netip"

	"rmqsniff/codec"
)

// nextRecord passes over a record that begins with its own size, and returns a copier of the rest of it.
// The copier has failed if the record is not whole.
func nextRecord(body *copier) copier {
	if len(body.in) < int32Size || int(bigEndian(body.in[:int32Size])) > len(body.in) {
		body.failed = true
	}
	return body.part(body.keepNumber(int32Size) - int32Size)
}

// batch rewrites the messages of a batch, as a producer packs them. Like a broker, it goes by
// the lengths inside each record, because some clients get the record's own size wrong.
func (p *pseudonyms) batch(body *copier) {
	for body.more() {
		size := batchRecordSize(body.in)
		if size == 0 {
			return
		}
		record := body.part(size)
		_, sizeField := record.skip(int32Size)
		binary.BigEndian.PutUint32(sizeField, uint32(size))
		record.zero(3 * int32Size)                // magic, checksum and the application's flag
		record.skip(record.keepNumber(int32Size)) // the body
		p.properties(record.keepSized(int16Size))
	}
}

// batchRecordSize returns that of the record with which b begins, or 0 if it is not whole.
func batchRecordSize(b []byte) int {
	size := int64(4 * int32Size)
	for _, lengthSize := range [...]int64{int32Size, int16Size} { // of the body, and of the properties
		if size+lengthSize > int64(len(b)) {
			return 0
		}
		size += lengthSize + int64(bigEndian(b[size:][:lengthSize]))
	}
	if size > int64(len(b)) {
		return 0
	}
	return int(size)
}

// storedMessages rewrites messages as a broker serves them from its commit log.
func (p *pseudonyms) storedMessages(body *copier) {
	for body.more() && beginsStoredMessage(body.in) {
		record := nextRecord(body)
		p.storedMessage(&record)
	}
}

func beginsStoredMessage(b []byte) bool {
	if len(b) < 2*int32Size {
		return false
	}
	magic := binary.BigEndian.Uint32(b[int32Size:])
	return magic == codec.MagicV1 || magic == codec.MagicV2
}

func (p *pseudonyms) storedMessage(record *copier) {
	topicLengthSize := int8Size
	if bigEndian(record.keep(int32Size)) == codec.MagicV2 {
		topicLengthSize = int16Size
	}
	oldChecksum, newChecksum := record.skip(int32Size)
	record.keep(int32Size)     // queue id
	record.zero(int32Size)     // the application's flag
	record.keep(2 * int64Size) // queue offset and commit-log offset
	sysFlagField := record.keep(int32Size)
	sysFlag := bigEndian(sysFlagField)
	p.timeAndHost(record, sysFlag&codec.SysBornHostV6 != 0)
	p.noteStore(p.timeAndHost(record, sysFlag&codec.SysStoreHostV6 != 0))
	record.keep(int32Size + int64Size) // reconsume times and the half message's offset
	body := record.part(record.keepNumber(int32Size))
	p.name(record.keepSized(topicLengthSize))
	p.properties(record.keepSized(int16Size))
	if record.failed {
		return
	}

	oldBody, newBody := body.in, body.out
	switch {
	case sysFlag&codec.SysCompressed != 0: // a blank body is neither compressed nor a batch
		binary.BigEndian.PutUint32(sysFlagField, sysFlag&^(codec.SysCompressed|codec.SysInnerBatch))
	case sysFlag&codec.SysInnerBatch == codec.SysInnerBatch:
		p.batch(&body)
	}
	if bigEndian(oldChecksum) == codec.Checksum(oldBody) { // a wrong one stays wrong, as it is blank
		binary.BigEndian.PutUint32(newChecksum, codec.Checksum(newBody))
	}
}

// timeAndHost returns the original host.
func (p *pseudonyms) timeAndHost(record *copier, isIPv6 bool) netip.AddrPort {
	width := net.IPv4len
	if isIPv6 {
		width = net.IPv6len
	}
	record.keep(int64Size)
	address := p.keptAddress(record, width)
	port := record.keepNumber(int32Size)
	return netip.AddrPortFrom(address, uint16(port))
}
