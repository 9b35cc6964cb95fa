package grpc

import (
	"bytes"

	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// This file turns the halves of calls into envelopes, and passes them on.

// finish passes on a half as it stands, if it is of any use, and lets go of it.
// isEnded says that its sender has ended the stream.
func (e *end) finish(h *half, isEnded bool) {
	current := h.call
	if !h.isExamined && len(h.body) > prefixSize {
		e.examine(h)
	}
	if !h.isAligned {
		h.body = h.body[:0]
		h.missing = 0
	}
	switch {
	case current.method == telemetry:
		e.finishCommands(h, isEnded)
	case e.isClient() && h.isAligned:
		h.mayLackMessages = !isEnded
		e.passRequest(h, isEnded)
	case e.isServer():
		e.passResponse(h, isEnded)
	}
	e.release(current)
}

// finishRequest passes on a request that the server has not waited for.
func (c *connection) finishRequest(of *call) {
	h := of.halves[c.client]
	if c.knowsClient && h != nil {
		c.ends[c.client].finish(h, false)
	}
}

func (e *end) passRequest(h *half, isEnded bool) {
	current := h.call
	current.hasRequest = true
	e.pass(h, record.Request, h.body, h.lacking(isEnded))
	e.release(current)
}

// passResponse passes on a response, unless what it said is lost. Its request then stays open.
func (e *end) passResponse(h *half, isEnded bool) {
	c, current := e.connection, h.call
	lacking := h.lacking(isEnded)
	isWhole := isEnded && h.isAligned && lacking == 0
	if !isWhole && !h.saysFailure() && !saysAnything(h.body) {
		return
	}
	c.finishRequest(current) // a server may answer before all of it has come
	if !current.hasRequest && !saysAnything(h.body) {
		return // nothing shows that it is RocketMQ's
	}
	if !c.recognition.isClaimed && deliversWithReceipt(h.body) {
		c.noteEvidence(certain)
	}
	e.pass(h, record.Response, h.body, lacking)
}

// saysAnything reports whether the body of a response has a status or a message.
func saysAnything(body []byte) bool {
	for m := range messagesOf(body) {
		mayHideStatus := m.isCompressed && m.missing == 0
		if mayHideStatus || hasStatus(m) || isDelivery(m) {
			return true
		}
	}
	return false
}

func deliversWithReceipt(body []byte) bool {
	for m := range messagesOf(body) {
		if isDelivery(m) && isOnlyRocketMQs(m.as(receive.response)) {
			return true
		}
	}
	return false
}

// Each command repeats the headers of its stream, unless they have more than maxRepeatedHeaders bytes.
const maxRepeatedHeaders = 4 << 10

// passCommands passes on each Telemetry command that has come.
func (e *end) passCommands(h *half) {
	body := h.body
	for {
		command, ok := firstMessage(body)
		if !ok || command.missing > h.missing {
			break
		}
		present := command.size() - command.missing
		e.pass(h, record.Oneway, body[:present], command.missing)
		body = body[present:]
		if len(h.headers) > maxRepeatedHeaders {
			h.headers = nil
		}
		// The next command shares the bytes of the latest frame, and adds none to them.
		h.extent.Size = min(len(body), h.extent.Size)
		h.extent.Start = h.extent.Time
		if command.missing > 0 {
			e.release(h.call) // where the next one begins is not known
			return
		}
	}
	if len(body) < len(h.body) {
		h.body = bytes.Clone(body) // the stream stays open, and should not keep a large buffer
		e.unfinished.recount(h)
	}
	if h.hasBadPrefix() {
		e.release(h.call)
	}
}

// finishCommands passes on a command that was cut, or the failure with which a server ends the stream.
func (e *end) finishCommands(h *half, isEnded bool) {
	if len(h.body) > prefixSize || h.saysFailure() {
		e.pass(h, record.Oneway, h.body, h.lacking(isEnded))
	}
}

// pass packs a record of that kind, whose body lacks so many bytes, and passes it on.
func (e *end) pass(h *half, kind record.Type, sent []byte, lacking int) {
	c, current := e.connection, h.call
	body := decompressed(sent)
	packed := envelope{
		kind:      kind,
		stream:    current.stream,
		wireSize:  uint32(min(h.extent.Size, maxMessageSize)),
		bodySize:  uint32(len(body) + lacking),
		flags:     h.ending.flags,
		errorCode: h.ending.code,
		clientID:  current.clientID,
		headers:   h.headers,
		body:      body,
	}
	if current.method != nil {
		packed.method = current.method.number
	}
	if current.method != nil && !current.hasPath {
		packed.flags |= namedByShape
	}
	if e.isServer() {
		packed.flags |= fromServer
	}
	if len(h.ending.text) > 0 {
		packed.headers = appendHeader(packed.headers, goAwayHeader, string(h.ending.text))
	}
	if e.editor != nil {
		e.copyBody(h, sent, packed.bodyType(methods[packed.method]))
	}
	c.pass(output{frame: reassembly.Frame{
		Data:            c.reader.pack(&packed),
		Side:            e.side,
		Offset:          h.extent.Offset,
		Wire:            h.extent.Wire,
		Encrypted:       h.extent.Encrypted,
		Start:           h.extent.Start,
		Time:            h.extent.Time,
		Retransmissions: h.extent.Retransmissions,
	}})
}
