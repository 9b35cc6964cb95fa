package redact

import (
	"bytes"
	"regexp"

	"rmqsniff/capture"
	"rmqsniff/internal/protocol/tls"
	"rmqsniff/reassembly"
)

// signature matches the few bytes by which a protocol other than Remoting is known.
var signature = regexp.MustCompile(`^(PRI \* HTTP/2\.0\r\n\r\nSM\r\n\r\n|HTTP/1\.[01] \d{3}|(GET|POST|HEAD|PUT|DELETE|PATCH) /|OPTIONS |CONNECT )`)

// foreign is a reassembly.Consumer that sees the streams that are not Remoting, and lets
// stay what identifies their protocol: a signature, or the headers of TLS records.
type foreign struct {
	conn *connection
	tcp  *reassembly.Conn
	// nextRecord is where each side's next TLS record begins, or 0 if that is not known.
	nextRecord [2]int64
}

func (f *foreign) Data(chunk *reassembly.Chunk) {
	if chunk.Encrypted {
		return
	}
	const longestSignature = 24
	found := signature.Find(chunk.Data[:min(len(chunk.Data), longestSignature)])
	switch {
	case found != nil:
		f.put(chunk, 0, found)
	case f.tcp.Protocol == reassembly.Replication:
		f.put(chunk, 0, slaveSignature(chunk))
	case f.tcp.Protocol == reassembly.TLS:
		f.keepRecordHeaders(chunk)
	}
}

func (f *foreign) put(chunk *reassembly.Chunk, at int64, b []byte) {
	f.conn.outside[chunk.Side].put(chunk.Offset+at, b, f.conn.reader.redacted)
}

func (f *foreign) keepRecordHeaders(chunk *reassembly.Chunk) {
	at := max(0, f.nextRecord[chunk.Side]-chunk.Offset)
	for at < int64(len(chunk.Data)) {
		shown, size := tls.PublicStart(chunk.Data[at:], chunk.Opening && at == 0)
		if size == 0 {
			break
		}
		f.put(chunk, at, chunk.Data[at:][:shown])
		at += int64(size)
		f.nextRecord[chunk.Side] = chunk.Offset + at
	}
}

// slaveSignature returns what identifies a replication link that is too short to be followed: a slave's offset,
// or the first word of its handshake in controller mode. The offset becomes 0, as it may be any protocol's number.
func slaveSignature(chunk *reassembly.Chunk) []byte {
	controllerHandshake := []byte{0, 0, 0, 1}
	switch {
	case len(chunk.Data) == int64Size && bytes.HasPrefix(chunk.Data, []byte{0, 0}):
		return make([]byte, int64Size)
	case chunk.Opening && bytes.HasPrefix(chunk.Data, controllerHandshake):
		return controllerHandshake
	}
	return nil
}

func (*foreign) Hole(reassembly.Hole)                       {}
func (*foreign) Acked(reassembly.Side, int64, capture.Time) {}
func (*foreign) Close(reassembly.Side, capture.Time)        {}
func (*foreign) Unfinished(reassembly.Side) (int64, bool)   { return 0, false }
func (*foreign) Shed()                                      {}
func (*foreign) End(capture.Time)                           {}
