package pipeline

// Decoding headers is a third of the pipeline's work, and needs nothing but their bytes. So while the
// reading goroutine is ahead, it decodes the Remoting frames that lie whole in one segment. That is
// only a guess at where frames begin: reassembly still decides, and the records are the same without it.

import (
	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/protocol/remoting"
	"rmqsniff/internal/record"
)

// These bound the memory of a lookahead. Other frames are decoded when their turn comes.
const (
	maxAheadFrames    = 1024
	maxAheadFootprint = 1536 // of one decoder, which is enough for 32 header fields
)

// lookahead holds the decoded headers of one batch.
type lookahead struct {
	decoders []record.Decoder
	used     int
	// ends says for each segment how many decoders are used up to its end. It is empty until fill is called.
	ends []int
}

func (l *lookahead) fill(batch *capture.Batch) {
	l.reset()
	for i := range batch.Segments {
		l.addFrames(batch.Segments[i].Payload)
		l.ends = append(l.ends, l.used)
	}
}

func (l *lookahead) addFrames(payload []byte) {
	for len(payload) >= codec.PrefixSize && codec.Plausible(payload) && l.used < maxAheadFrames {
		length, _ := codec.Sizes(payload)
		if length > len(payload) {
			return
		}
		if l.used == len(l.decoders) {
			l.decoders = append(l.decoders, remoting.Protocol.NewDecoder(nil))
		}
		decoder := l.decoders[l.used]
		err := decoder.Decode(payload[:length])
		if decoder.Footprint() > maxAheadFootprint {
			l.decoders[l.used] = remoting.Protocol.NewDecoder(nil)
			return
		}
		if err != nil {
			return
		}
		l.used++
		payload = payload[length:]
	}
}

// headersIn returns the decoders of the frames in one of the batch's segments.
func (l *lookahead) headersIn(segment int) []record.Decoder {
	switch {
	case len(l.ends) == 0:
		return nil
	case segment == 0:
		return l.decoders[:l.ends[0]]
	}
	return l.decoders[l.ends[segment-1]:l.ends[segment]]
}

func (l *lookahead) reset() {
	l.used = 0
	l.ends = l.ends[:0]
}

// decodeHeader is decoder.Decode, unless the work has been done ahead.
func (p *pipeline) decodeHeader(decoder record.Decoder, frame []byte) error {
	adopter, canAdopt := decoder.(record.Adopter)
	if !canAdopt || len(p.headers) == 0 || !isSameMemory(p.headers[0].Raw(), frame) {
		return decoder.Decode(frame)
	}
	adopter.Adopt(p.headers[0], frame)
	p.headers = p.headers[1:]
	return nil
}

// isSameMemory reports whether two slices are one. The first is not empty.
func isSameMemory(a, b []byte) bool { return len(a) == len(b) && &a[0] == &b[0] }
