// Package reassembly turns TCP segments into whole Remoting frames, and reports
// gaps and whatever else happens to a connection. Remoting is recognised by
// content, on any port, with or without a handshake. Other protocols are read by
// a Consumer of a connection's ordered bytes. All time is capture time.
package reassembly

import (
	"strconv"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// Stream receives what one connection carries. Frames of both directions come in
// an order that TCP's acknowledgements allow, so no response precedes its request.
type Stream interface {
	// Frame's argument, and the bytes in it, are valid only during the call.
	Frame(*Frame)
	// Acked says that the peer's TCP has all that side sent before offset.
	Acked(side Side, offset int64, at capture.Time)
	// Event's last call has the kind Ended.
	Event(Event)
}

// noStream stands in where Config.Open gives no Stream.
type noStream struct{}

func (noStream) Frame(*Frame)                    {}
func (noStream) Acked(Side, int64, capture.Time) {}
func (noStream) Event(Event)                     {}

// Side is one end of a connection: an index into Conn.Ends.
type Side uint8

// Peer returns the other end.
func (s Side) Peer() Side { return s ^ 1 }

func (s Side) valid() bool { return s <= 1 }

// Frame is a length-framed slice of a stream.
type Frame struct {
	// Data is the frame, or if bytes of it are missing, those before the first
	// of them. It then holds at least the header.
	Data   []byte
	Side   Side
	Offset int64 // in the side's stream, which under TLS is the decrypted one
	// Wire is the TCP bytes that carried the frame, with any that are missing.
	Wire Range
	// Encrypted says that Data was decrypted, and so is not what the packets hold.
	Encrypted bool
	// Start and Time are of the packets with the frame's first and last bytes.
	Start, Time capture.Time
	// Retransmissions is the side's count as it stood at Start.
	Retransmissions int32
}

// Kind is the kind of an Event.
type Kind uint8

// The kinds of Event.
const (
	Gap         Kind = iota // Size bytes of a Remoting stream are not in the capture
	Cut                     // Size bytes, with the start of a frame, were cut off by the snap length
	Joined                  // the capture begins inside a frame, and Size bytes of it were skipped
	Malformed               // the stream holds something other than a frame, of Size bytes if that is known
	Foreign                 // the connection speaks Conn.Protocol, which is not Remoting
	Refused                 // a SYN was reset; Size counts the SYNs, here and in the next two
	Unreachable             // a SYN was answered by ICMP
	TimedOut                // no SYN was answered
	Stalled                 // Side kept its receive window closed for Duration
	Closed                  // Side was the first to close, with a FIN
	Reset                   // Side was the first to close, with a reset
	Ended                   // nothing more will come
)

// Event is something other than a frame.
type Event struct {
	Kind     Kind
	Side     Side // who sent the bytes or packets in question
	Time     capture.Time
	Offset   int64 // in the side's stream
	Size     int64
	Duration time.Duration

	// The first PrefixSize bytes of Prefix are the length words that are at fault, if a Malformed event is about those.
	Prefix     [codec.PrefixSize]byte
	PrefixSize int
	// CountsItself says that they are those of the side's latest frame, whose length is too large by the word's own size.
	CountsItself bool
}

// Protocol is what a connection was found to speak.
type Protocol uint8

// The protocols.
const (
	Undecided Protocol = iota
	Remoting
	TLS
	HTTP
	HTTP2
	Replication
	Other
)

var protocolNames = [...]string{
	Undecided:   "undecided",
	Remoting:    "remoting",
	TLS:         "tls",
	HTTP:        "http",
	HTTP2:       "grpc",
	Replication: "replication",
	Other:       "unknown",
}

func (p Protocol) String() string {
	if p > Other {
		return "protocol " + strconv.Itoa(int(p))
	}
	return protocolNames[p]
}

// Place says where a segment's payload lies.
type Place struct {
	Conn   uint64 // Conn.Serial
	Side   Side
	Offset int64
	// Done is the offset before which no frame that is still to come has a byte.
	Done int64
	// Opaque says that the connection is known to carry no frames.
	Opaque bool
}

// Stats counts what an Assembler has met. Damage is counted only on connections that are read.
type Stats struct {
	Connections     int64
	Protocols       [Other + 1]int64 // ended connections that carried data, by protocol
	Gaps, LostBytes int64
	CutBytes        int64 // cut off by the snap length
	SkippedBytes    int64 // captured, but of frames whose start was not
	Incomplete      int64 // frames with bytes missing
	OneSided        int64 // ended connections of which one direction was never seen
	Copies          int64 // packets seen before, on another interface or in another file

	// How often each limit was reached.
	FrameLimit, BufferLimit, ConnLimit int64
}
