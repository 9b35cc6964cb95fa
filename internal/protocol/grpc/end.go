package grpc

import (
	"rmqsniff/capture"
	"rmqsniff/internal/protocol/grpc/hpack"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/internal/textfmt"
	"rmqsniff/reassembly"
)

// end follows the frames that one side of a connection sends, and gathers them into
// the halves of calls. It is an http2.Handler.
type end struct {
	connection *connection
	side       reassembly.Side
	frames     *http2.Reader
	unfinished halfList
	goAways    int
	editor     Editor // nil unless a copy is made
}

func (e *end) isClient() bool { return e.connection.knowsClient && e.connection.client == e.side }
func (e *end) isServer() bool { return e.connection.knowsClient && e.connection.client != e.side }

// halfOf returns what this end is sending in a call.
func (e *end) halfOf(of *call) *half {
	h := of.halves[e.side]
	if h == nil {
		h = e.connection.reader.newHalf()
		h.call = of
		of.halves[e.side] = h
		e.unfinished.add(h)
	}
	return h
}

// release lets go of this end's half of a call, if it has one.
func (e *end) release(of *call) {
	h := of.halves[e.side]
	if h == nil {
		return
	}
	of.halves[e.side] = nil
	e.unfinished.remove(h)
	e.connection.reader.recycle(h)
}

// wants reports whether what this end sends in a call is still of use.
func (e *end) wants(of *call) bool {
	isRequestOver := e.isClient() && of.hasRequest
	return !of.isForeign && !isRequestOver
}

func (e *end) Headers(stream uint32, headers []hpack.Header, at *http2.Extent) {
	c := e.connection
	current := c.calls[stream]
	if current == nil {
		current = c.newCall(stream)
	}
	if !e.wants(current) {
		return
	}
	h := e.halfOf(current)
	h.extent.Extend(at)
	lines, opens := appendHeaders(h.headers, headers)
	if len(lines) <= maxHeaderLines {
		h.headers = lines
		e.unfinished.recount(h)
	}

	switch {
	case opens.isRequest:
		c.learnClient(e.side)
		h.isAligned = true
		c.open(current, opens)
	case opens.isResponse:
		c.learnClient(e.side.Peer())
		h.isAligned = true
	}
}

// maxClientID is far above the length of real ids.
const maxClientID = 256

// open takes note of a request's headers.
func (c *connection) open(opened *call, opens opening) {
	c.noteOpened(opened.stream)
	opened.isFromSDK = opens.isFromSDK
	opened.hasPath = opens.path != ""
	if opened.hasPath {
		opened.method = methodAt(opens.path)
	}
	isOtherService := opened.hasPath && opened.method == nil
	opened.isForeign = opens.isNotGRPC || isOtherService

	switch {
	case opened.isForeign:
		c.recognition.foreignCalls++
		c.ends[c.client].release(opened)
	case opened.hasPath:
		c.noteEvidence(certain)
	}
	if opened.method == telemetry {
		opened.clientID = []byte(textfmt.Head(opens.clientID, maxClientID))
	}
}

func (e *end) Data(stream uint32, data []byte, at *http2.Extent) {
	h := e.bodyOf(stream, at)
	if h != nil {
		kept := h.add(data, e.connection.reader.config.MaxBody)
		if e.editor != nil {
			h.notePlace(at.End()-int64(len(data)), kept)
		}
		e.unfinished.recount(h)
		e.advance(h)
	}
}

func (e *end) DataMissing(stream uint32, size int, at *http2.Extent) {
	h := e.bodyOf(stream, at)
	if h != nil {
		h.missing += size
		e.advance(h)
	}
}

// bodyOf returns the half to which more body bytes belong, or nil if they are of no use.
func (e *end) bodyOf(stream uint32, at *http2.Extent) *half {
	c := e.connection
	current := c.calls[stream]
	if current == nil {
		if c.isOver(stream) {
			return nil
		}
		current = c.newCall(stream)
	}
	if !e.wants(current) {
		return nil
	}
	h := e.halfOf(current)
	h.extent.Extend(at)
	return h
}

// advance passes on what a half's new bytes have completed. A request is passed on with its
// one message, and each Telemetry command by itself. A response waits for the end of its stream.
func (e *end) advance(h *half) {
	current := h.call
	_, hasCome := h.firstHasCome()
	if hasCome && !h.isExamined {
		e.examine(h)
	}
	isGarbage := !h.isAligned && (h.isExamined || h.hasBadPrefix())
	switch {
	case isGarbage:
		e.release(current)
	case current.method == telemetry:
		e.passCommands(h)
	case hasCome && e.isClient():
		e.passRequest(h, true)
	}
}

func (e *end) EndStream(stream uint32, at *http2.Extent) {
	c := e.connection
	current := c.calls[stream]
	if current == nil {
		return
	}
	h := current.halves[e.side]
	if h != nil {
		h.extent.Extend(at)
		e.finish(h, true)
	}
	if e.isClient() && c.goAway.cutsOff(stream) {
		c.endByGoAway(current, at)
		return
	}
	isOfNoUse := current.method == nil && !current.hasRequest && !current.isForeign
	if !e.isClient() || isOfNoUse {
		c.finishRequest(current)
		c.forget(current)
	}
}

func (e *end) Lost(isMalformed bool, at capture.Time) {
	c := e.connection
	if !e.isServer() {
		c.firstOpened = 0
	}
	e.finishAll(true)
	if isMalformed {
		c.report(reassembly.Event{Kind: reassembly.Malformed, Side: e.side, Time: at})
	}
}

func (e *end) Joined(skipped int64, at capture.Time) {
	if skipped > 0 {
		e.connection.report(reassembly.Event{Kind: reassembly.Joined, Side: e.side, Time: at, Size: skipped})
	}
}

// finishAll passes on the halves that cannot go on, because the end has closed or bytes are lost.
func (e *end) finishAll(isLoss bool) {
	for e.unfinished.first != nil {
		h := e.unfinished.first
		h.mayLackMessages = h.mayLackMessages || isLoss
		e.finish(h, false)
	}
}
