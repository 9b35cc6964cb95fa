package reassembly

import (
	"bytes"
	"encoding/binary"

	"rmqsniff/codec"
)

// openings are how other protocols begin.
var openings = []struct {
	prefix   string
	protocol Protocol
}{
	{"\x16\x03", TLS},     // a handshake record
	{"\x15\x03\x03", TLS}, // an alert
	{"PRI * HT", HTTP2},
	{"HTTP/1.", HTTP},
	{"GET /", HTTP},
	{"POST /", HTTP},
	{"HEAD /", HTTP},
	{"PUT /", HTTP},
	{"DELETE /", HTTP},
	{"OPTIONS ", HTTP},
	{"PATCH /", HTTP},
	{"CONNECT ", HTTP},
}

// controllerHandshake begins what a slave sends in controller mode.
const controllerHandshake = "\x00\x00\x00\x01"

// protocolOpenedBy names the protocol that b begins. possible says that more bytes might.
func protocolOpenedBy(b []byte) (protocol Protocol, possible bool) {
	for _, o := range openings {
		matched, partial := begins(b, o.prefix)
		if matched {
			return o.protocol, true
		}
		possible = possible || partial
	}
	return Undecided, possible
}

// beginsHTTP2Settings recognises a server's first frame, which it may send before the client's preface has come.
func beginsHTTP2Settings(b []byte) bool {
	const settingSize, kindAt = 6, 3
	isShort := len(b) > kindAt && b[0] == 0 && b[1] == 0 && b[2]%settingSize == 0
	return isShort && bytes.HasPrefix(b[kindAt:], []byte("\x04\x00\x00\x00\x00\x00"))
}

// begins reports whether b begins with prefix, or is too short and may yet.
func begins(b []byte, prefix string) (matched, partial bool) {
	n := min(len(b), len(prefix))
	same := string(b[:n]) == prefix[:n]
	return same && n == len(prefix), same && n < len(prefix)
}

// guess names the protocol of a stream joined late, from a segment's first bytes.
// Unlike a connection's opening these could be a message's, so a frame still overrules it.
func (l *layer) guess(chunk *Chunk) {
	segment := chunk.Data
	if len(segment) < codec.PrefixSize {
		return
	}
	protocol, _ := protocolOpenedBy(segment)
	const newestRecordVersion = 3 // the second byte of the version that TLS 1.2 and 1.3 write
	if protocol == TLS && segment[2] > newestRecordVersion {
		return
	}
	if isTLSData(segment) {
		protocol = TLS
	} else if len(l.framers[chunk.Side].buf) == 0 && looksLikeReplication(chunk) {
		protocol = Replication
	}
	if protocol == Undecided {
		return
	}
	for side := range l.framers {
		l.framers[side].strict = true
	}
	l.conn.identify(protocol, chunk.Side, chunk.Time)
}

// isTLSData recognises the start of an encrypted record, which holds at most 16 KiB and its tag.
func isTLSData(b []byte) bool {
	const largestHighByte = 0x41
	return bytes.HasPrefix(b, []byte("\x17\x03\x03")) && b[3] <= largestHighByte
}

const replicaOffsetSize = 8

func looksLikeReplication(chunk *Chunk) bool {
	if codec.Plausible(chunk.Data) {
		return false
	}
	// One offset alone may be the end of a frame.
	isSecondOffset := isReplicaOffset(chunk.Data) && chunk.Offset == replicaOffsetSize
	return isSecondOffset || isReplicaTransfer(chunk.Data)
}

// isReplicaOffset recognises what a slave sends: its commit log's length, and nothing else.
func isReplicaOffset(b []byte) bool {
	return len(b) == replicaOffsetSize && b[0] == 0 && b[1] == 0 && !codec.Plausible(b)
}

// isReplicaTransfer recognises what a master sends: an offset, a size, and that much of its log.
func isReplicaTransfer(b []byte) bool {
	const headerSize = replicaOffsetSize + 4
	if len(b) < headerSize || b[0] != 0 || b[1] != 0 {
		return false
	}
	size := binary.BigEndian.Uint32(b[replicaOffsetSize:])
	return int64(size) == int64(len(b)-headerSize)
}
