package recorder

import (
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/pipeline"
	"rmqsniff/reassembly"
)

// Attach sets the hooks through which the recorder gets a run's packets.
func (r *Recorder) Attach(options *pipeline.Options) {
	options.Captured = r.captured
	options.Placed = r.placed
	options.Servers = func(isRocketMQs func(netip.AddrPort) bool) { r.sieve.isRocketMQs = isRocketMQs }
}

func (r *Recorder) captured(segment *capture.Segment) {
	r.keepStray()
	if !segment.Copy {
		r.now = segment.Time
	}
	if segment.IsTCP() && len(segment.Payload) == 0 {
		data := append(r.stray.Data[:0], segment.Data...)
		r.stray = capture.Segment{Packet: segment.Packet, Src: segment.Src, Dst: segment.Dst}
		r.stray.Data = data
		r.hasStray = true
	}
}

// keepStray keeps the latest packet if it has turned out to belong to no known connection, as a lone reset may.
func (r *Recorder) keepStray() {
	if r.hasStray {
		r.placed(&r.stray, reassembly.Place{})
	}
}

// placed keeps a packet of a TCP connection.
func (r *Recorder) placed(segment *capture.Segment, place reassembly.Place) {
	r.hasStray = false
	var encoded []byte
	from, isDoubtful := r.sieve.doubt(segment, place.Conn)
	if isDoubtful {
		encoded = from.appendTo(make([]byte, 0, originSize))
	}
	chunks := r.ring.end / chunkSize
	for i := range segment.Fragments {
		r.ring.add(&segment.Fragments[i], encoded)
	}
	r.ring.add(&segment.Packet, encoded)
	if r.ring.end/chunkSize != chunks { // one batch of a file can be more than a small ring holds
		r.send(!r.config.Live)
	}
}
