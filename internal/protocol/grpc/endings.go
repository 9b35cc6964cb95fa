package grpc

import (
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/internal/textfmt"
)

// This file follows the calls that end without an answer of their own, by RST_STREAM or GOAWAY.

const (
	// maxGoAways is how many are heeded. A server that shuts down sends two, and each costs a pass over all calls.
	maxGoAways = 4
	// maxGoAwayText is how much of a GOAWAY's debug data is kept. Real ones are a word or two.
	maxGoAwayText = 256
)

// ending is the frame by which a server has ended a call.
type ending struct {
	flags envelopeFlags // wasReset or wentAway, or 0 if there was none
	code  uint32        // HTTP/2's error code
	text  []byte        // a GOAWAY's debug data
}

// goAway is a server's notice that it is giving up a connection.
type goAway struct {
	ending
	// lastStream is the last call that it may have begun to serve.
	lastStream uint32
	at         http2.Extent
}

// cutsOff reports whether the server will not look at a call. The notice may be nil.
func (g *goAway) cutsOff(stream uint32) bool { return g != nil && stream > g.lastStream }

// isFailure reports whether the server hangs up without finishing the calls that it has begun. The notice may be nil.
func (g *goAway) isFailure() bool { return g != nil && g.code != noError }

func (e *end) Reset(stream, code uint32, at *http2.Extent) {
	c := e.connection
	current := c.calls[stream]
	if current == nil {
		return
	}
	switch {
	case c.goAway.cutsOff(stream) || c.goAway.isFailure():
		c.endByGoAway(current, at)
	case e.isClient():
		e.cancel(current, at)
	default:
		c.endCall(current, ending{flags: wasReset, code: code}, at)
	}
}

// cancel ends a call that its client has given up on. If the server's messages or
// its refusal had come by then, they are its response.
func (e *end) cancel(current *call, at *http2.Extent) {
	c := e.connection
	c.finishRequest(current)
	response := current.halves[e.side.Peer()]
	switch {
	case response != nil && (len(response.body) > 0 || response.saysFailure()):
		c.ends[e.side.Peer()].finish(response, false)
	case current.hasRequest:
		c.pass(output{cancellation: Cancellation{
			Side:   e.side,
			Opaque: int32(current.stream),
			Offset: at.Offset,
			Time:   at.Time,
		}})
	}
	c.forget(current)
}

// endCall makes a response of the frame by which the server ends a call.
func (c *connection) endCall(current *call, how ending, at *http2.Extent) {
	c.finishRequest(current)
	// Servers and gateways end Telemetry streams all the time, and an SDK then opens another.
	endsTelemetryBadly := current.method == telemetry && how.flags == wentAway && how.code != noError
	if c.knowsClient && (current.hasRequest || endsTelemetryBadly) {
		server := &c.ends[c.client.Peer()]
		h := server.halfOf(current)
		h.extent.Extend(at)
		h.ending = how
		server.finish(h, false)
	}
	c.forget(current)
}

func (e *end) GoAway(lastStream, code uint32, debug []byte, at *http2.Extent) {
	c := e.connection
	e.goAways++
	if !e.isServer() || e.goAways > maxGoAways {
		return
	}
	c.goAway = &goAway{
		ending:     ending{flags: wentAway, code: code, text: []byte(textfmt.Head(string(debug), maxGoAwayText))},
		lastStream: lastStream,
		at:         *at,
	}
	for _, open := range c.callsInOrder() {
		if c.goAway.cutsOff(open.stream) {
			c.endByGoAway(open, at)
		}
	}
}

// endByGoAway ends a call with the server's GOAWAY. now is the frame that shows the call to be over.
// It is a later one if the call crossed the GOAWAY on its way.
func (c *connection) endByGoAway(current *call, now *http2.Extent) {
	at := c.goAway.at
	at.Time = max(at.Time, now.Time)
	at.Start = at.Time
	c.endCall(current, c.goAway.ending, &at)
}

// endAbandonedCalls is called when the connection closes. Until then the server could still have answered them.
func (c *connection) endAbandonedCalls(closing *http2.Extent) {
	if c.goAway == nil {
		return
	}
	for _, open := range c.callsInOrder() {
		if c.goAway.cutsOff(open.stream) || c.goAway.isFailure() {
			c.endByGoAway(open, closing)
		}
	}
}
