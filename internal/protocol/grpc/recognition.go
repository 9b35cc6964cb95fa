package grpc

import (
	"bytes"

	"rmqsniff/reassembly"
)

// A host may run other gRPC services, and in mid-connection a call's path is often lost.
// So a connection's records wait until something shows that it is RocketMQ's.

// evidence is how strongly a connection's traffic says that it is RocketMQ's.
type evidence uint8

const (
	noEvidence evidence = iota
	// likely is a message of one of RocketMQ's shapes. It is enough if the server is a known proxy.
	likely
	// certain is RocketMQ's path, or such a message with an SDK's headers or with a value that only RocketMQ has.
	certain
)

const (
	// Beyond these, the oldest waiting records are dropped.
	maxWaiting      = 256
	maxWaitingBytes = 256 << 10
	// A connection is no longer read if it has shown nothing of RocketMQ's in so many
	// calls to other services, or in so many bytes.
	maxForeignCalls   = 64
	maxUnclaimedBytes = 64 << 20
)

// recognition is what is known of whose connection it is, and the output that waits for the answer.
type recognition struct {
	evidence     evidence
	isClaimed    bool
	foreignCalls int
	bytesSeen    int64
	waiting      []output
	waitingBytes int
}

// output is one of three things: a frame if frame.Data is set, a cancellation
// if cancellation.Opaque is set, and otherwise damage.
type output struct {
	frame        reassembly.Frame
	cancellation Cancellation
	damage       reassembly.Event
}

func (o *output) size() int {
	const ownSize = 192
	return ownSize + len(o.frame.Data)
}

// isHopeless reports whether so much has gone by without a sign of RocketMQ that reading should stop.
func (r *recognition) isHopeless() bool {
	return r.foreignCalls > maxForeignCalls || r.bytesSeen > maxUnclaimedBytes
}

func (r *recognition) dropWaiting() {
	r.waiting = nil
	r.waitingBytes = 0
}

func (r *recognition) keep(o output) {
	if o.size() > maxWaitingBytes {
		return
	}
	o.frame.Data = bytes.Clone(o.frame.Data)
	r.waiting = append(r.waiting, o)
	r.waitingBytes += o.size()
	for len(r.waiting) > maxWaiting || r.waitingBytes > maxWaitingBytes {
		r.waitingBytes -= r.waiting[0].size()
		r.waiting[0] = output{}
		r.waiting = r.waiting[1:]
	}
}

// noteEvidence takes a sign that the connection is RocketMQ's.
func (c *connection) noteEvidence(sign evidence) {
	c.recognition.evidence = max(c.recognition.evidence, sign)
	c.claimIfSure()
}

func (c *connection) claimIfSure() {
	r := &c.recognition
	if r.isClaimed || r.evidence == noEvidence {
		return
	}
	server := c.link.Conn().Ends[c.client.Peer()]
	if r.evidence != certain && !c.reader.proxies[server] {
		return
	}
	r.isClaimed = true
	c.link.Claim(reassembly.HTTP2)
	c.reader.learnProxy(server)
	for _, waited := range r.waiting {
		c.pass(waited)
	}
	r.dropWaiting()
}

func (c *connection) report(damage reassembly.Event) { c.pass(output{damage: damage}) }

// pass hands something to the connection's Stream, or keeps it until the connection is claimed.
func (c *connection) pass(o output) {
	switch {
	case !c.recognition.isClaimed:
		c.recognition.keep(o)
	case o.frame.Data != nil:
		c.reader.frame = o.frame
		c.reader.config.Frame(c.link, &c.reader.frame)
		c.reader.frame.Data = nil
	case o.cancellation.Opaque != 0:
		c.reader.config.Cancelled(c.link, o.cancellation)
	default:
		c.link.Report(o.damage)
	}
}
