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
	kept := &f.conn.patches[chunk.Side]
	const longestSignature = 24
	found := signature.Find(chunk.Data[:min(len(chunk.Data), longestSignature)])
	if found != nil {
		kept.keep(chunk.WireOf(0, len(found)))
		return
	}
	if f.tcp.Protocol == reassembly.Replication {
		kept.keep(chunk.WireOf(0, slaveSignatureSize(chunk)))
		return
	}
	at := max(0, f.nextRecord[chunk.Side]-chunk.Offset)
	for at < int64(len(chunk.Data)) {
		shown, size := tls.PublicStart(chunk.Data[at:], chunk.Opening && at == 0)
		if size == 0 {
			break
		}
		kept.keep(chunk.WireOf(int(at), int(at)+shown))
		at += int64(size)
		f.nextRecord[chunk.Side] = chunk.Offset + at
	}
}

// slaveSignatureSize returns how much of a chunk identifies a replication link that is too short to
// be followed: a slave's offset, or the first word of its handshake in controller mode.
func slaveSignatureSize(chunk *reassembly.Chunk) int {
	switch {
	case len(chunk.Data) == int64Size && bytes.HasPrefix(chunk.Data, []byte{0, 0}):
		return int64Size
	case chunk.Opening && bytes.HasPrefix(chunk.Data, []byte{0, 0, 0, 1}):
		return int32Size
	}
	return 0
}

func (*foreign) Hole(reassembly.Hole)                       {}
func (*foreign) Acked(reassembly.Side, int64, capture.Time) {}
func (*foreign) Close(reassembly.Side, capture.Time)        {}
func (*foreign) Unfinished(reassembly.Side) (int64, bool)   { return 0, false }
func (*foreign) Shed()                                      {}
func (*foreign) End(capture.Time)                           {}
