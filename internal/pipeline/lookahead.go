package pipeline

// Decoding headers is a third of the pipeline's work, and needs nothing but their bytes. So while the
// reading goroutine is ahead, it decodes the Remoting frames that lie whole in one segment, and screens them for
// credentials. That is only a guess at where frames begin: reassembly still decides, and the records are the same without it.

import (
	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/protocol/remoting"
	"rmqsniff/internal/record"
)

// maxAhead bounds the memory of a lookahead. Further frames are decoded when their turn comes.
const maxAhead = 2048

// lookahead holds the decoded headers of one batch.
type lookahead struct {
	headers codec.HeaderList
	frames  [][]byte // in the order of headers
	// ends says for each segment how many frames there are up to its end. It is empty until fill is called.
	ends   []int
	peeker remoting.Peeker
}

func (l *lookahead) fill(batch *capture.Batch) {
	l.reset()
	for i := range batch.Segments {
		l.addFrames(batch.Segments[i].Payload)
		l.ends = append(l.ends, len(l.frames))
	}
}

func (l *lookahead) addFrames(payload []byte) {
	for len(l.frames) < maxAhead {
		frame := l.peeker.Peek(payload, &l.headers)
		if frame == nil {
			return
		}
		l.frames = append(l.frames, frame)
		payload = payload[len(frame):]
	}
}

func (l *lookahead) reset() {
	l.headers.Reset()
	l.frames = l.frames[:0]
	l.ends = l.ends[:0]
}

// decodedFrames is the frames of a lookahead from next up to end.
type decodedFrames struct {
	ahead     *lookahead
	next, end int
}

// framesIn returns the frames in one of the batch's segments.
func (l *lookahead) framesIn(segment int) decodedFrames {
	if len(l.ends) == 0 {
		return decodedFrames{}
	}
	frames := decodedFrames{ahead: l, end: l.ends[segment]}
	if segment > 0 {
		frames.next = l.ends[segment-1]
	}
	return frames
}

// decode is decoder.Decode, but saves the work if the frame is the next of d.
func (d *decodedFrames) decode(decoder record.Decoder, frame []byte) error {
	loader, canLoad := decoder.(record.ListDecoder)
	if !canLoad || d.next == d.end || !isSameMemory(d.ahead.frames[d.next], frame) {
		return decoder.Decode(frame)
	}
	loader.LoadFrom(&d.ahead.headers, d.next, frame)
	d.next++
	return nil
}

// isSameMemory reports whether two slices are one. The first is not empty.
func isSameMemory(a, b []byte) bool { return len(a) == len(b) && &a[0] == &b[0] }
