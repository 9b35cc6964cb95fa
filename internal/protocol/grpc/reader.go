package grpc

import (
	"cmp"
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/reassembly"
)

// Config says where a Reader passes on what it finds.
type Config struct {
	// Frame is given each envelope, which Protocol reads. The frame and its bytes are valid only during the call.
	Frame func(*reassembly.Link, *reassembly.Frame)
	// Cancelled says that a client has given up on a call that had no response.
	Cancelled func(*reassembly.Link, Cancellation)
	// MaxBody is the most bytes that are kept of a request or a response. 0 means reassembly.DefaultMaxFrame.
	MaxBody int
	// Edit, if set, returns the maker of a copy of what one side of a connection sends.
	Edit func(*reassembly.Link, reassembly.Side) Editor
}

// Cancellation is a client's RST_STREAM.
type Cancellation struct {
	Side   reassembly.Side // the client's
	Opaque int32           // of the call's request
	Offset int64           // in the client's stream
	Time   capture.Time
}

const (
	// At maxProxies, the known proxies are forgotten and learnt again.
	maxProxies = 1 << 12
	// Halves are kept for further calls while they take less than maxSpareBytes in all.
	maxSpareBytes = 2 << 20
)

// Reader finds RocketMQ's calls in the connections of one run.
type Reader struct {
	config Config
	// proxies are the addresses that have served RocketMQ's gRPC.
	proxies map[netip.AddrPort]bool

	spareHalves []*half
	spareBytes  int
	frame       reassembly.Frame // for Config.Frame
	scratch     []byte           // for an envelope
}

// NewReader returns a Reader for one run.
func NewReader(config Config) *Reader {
	config.MaxBody = min(cmp.Or(config.MaxBody, reassembly.DefaultMaxFrame), maxMessageSize)
	return &Reader{config: config, proxies: map[netip.AddrPort]bool{}}
}

// Open begins to read a connection. It belongs in reassembly.Config.Consumers.
func (r *Reader) Open(link *reassembly.Link) reassembly.Consumer {
	c := &connection{reader: r, link: link}
	for side := range c.ends {
		e := &c.ends[side]
		e.connection = c
		e.side = reassembly.Side(side)
		e.frames = http2.NewReader(e)
		if r.config.Edit != nil {
			e.editor = r.config.Edit(link, e.side)
			e.frames.CopyTo(e.editor)
		}
	}
	if link.Conn().Dialled {
		c.learnClient(link.Conn().Dialer)
	}
	return c
}

func (r *Reader) learnProxy(address netip.AddrPort) {
	if len(r.proxies) == maxProxies {
		clear(r.proxies)
	}
	r.proxies[address] = true
}

func (r *Reader) newHalf() *half {
	if len(r.spareHalves) == 0 {
		return &half{}
	}
	last := len(r.spareHalves) - 1
	h := r.spareHalves[last]
	r.spareHalves = r.spareHalves[:last]
	r.spareBytes -= h.held()
	return h
}

func (r *Reader) recycle(h *half) {
	h.places = nil
	if r.spareBytes+h.held() <= maxSpareBytes {
		r.spareBytes += h.held()
		*h = half{headers: h.headers[:0], body: h.body[:0]}
		r.spareHalves = append(r.spareHalves, h)
	}
}

// pack returns an envelope's bytes, which are valid until the next call.
func (r *Reader) pack(e *envelope) []byte {
	const maxScratch = 1 << 20
	packed := e.appendTo(r.scratch[:0])
	if cap(packed) <= maxScratch {
		r.scratch = packed
	}
	return packed
}
