package redact

import (
	"encoding/binary"
	"hash/crc32"
	"net"
)

// The bits of a message's sysFlag that say how it is laid out.
const (
	compressedBit = 0x01
	bornIPv6Bit   = 0x10
	storeIPv6Bit  = 0x20
	innerBatch    = 0xc0
)

// The second word of a stored message. The second version allows a longer topic.
const (
	magicV1 = 0xdaa320a7
	magicV2 = 0xdaa320ab
)

// nextRecord passes over a record that begins with its own size, and returns a copier of the rest of it.
// The copier has failed if the record is not whole.
func nextRecord(body *copier) copier {
	if len(body.in) < int32Size || int(bigEndian(body.in[:int32Size])) > len(body.in) {
		body.failed = true
	}
	return body.part(body.keepNumber(int32Size) - int32Size)
}

// batch rewrites the messages of a batch, as a producer packs them.
func (p *pseudonyms) batch(body *copier) {
	for body.more() {
		record := nextRecord(body)
		record.zero(3 * int32Size)                // magic, checksum and the application's flag
		record.skip(record.keepNumber(int32Size)) // the body
		p.properties(record.keepSized(int16Size))
	}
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
	return magic == magicV1 || magic == magicV2
}

func (p *pseudonyms) storedMessage(record *copier) {
	topicLengthSize := int8Size
	if bigEndian(record.keep(int32Size)) == magicV2 {
		topicLengthSize = int16Size
	}
	oldChecksum, newChecksum := record.skip(int32Size)
	record.keep(int32Size)     // queue id
	record.zero(int32Size)     // the application's flag
	record.keep(2 * int64Size) // queue offset and commit-log offset
	sysFlagField := record.keep(int32Size)
	sysFlag := bigEndian(sysFlagField)
	p.timeAndHost(record, sysFlag&bornIPv6Bit != 0)
	p.timeAndHost(record, sysFlag&storeIPv6Bit != 0)
	record.keep(int32Size + int64Size) // reconsume times and the half message's offset
	body := record.part(record.keepNumber(int32Size))
	p.name(record.keepSized(topicLengthSize))
	p.properties(record.keepSized(int16Size))
	if record.failed {
		return
	}

	oldBody, newBody := body.in, body.out
	switch {
	case sysFlag&compressedBit != 0: // a blank body is neither compressed nor a batch
		binary.BigEndian.PutUint32(sysFlagField, sysFlag&^(compressedBit|innerBatch))
	case sysFlag&innerBatch == innerBatch:
		p.batch(&body)
	}
	if bigEndian(oldChecksum) == checksum(oldBody) { // a wrong one stays wrong, as it is blank
		binary.BigEndian.PutUint32(newChecksum, checksum(newBody))
	}
}

func (p *pseudonyms) timeAndHost(record *copier, isIPv6 bool) {
	width := net.IPv4len
	if isIPv6 {
		width = net.IPv6len
	}
	record.keep(int64Size)
	p.keptAddress(record, width)
	record.keep(int32Size) // the port
}

func checksum(body []byte) uint32 { return crc32.ChecksumIEEE(body) & 0x7fffffff }
