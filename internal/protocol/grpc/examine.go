package grpc

// examine learns what it can from the shape of a half's first message: the call's method,
// which end is the client, and whether a body without its headers begins with a message.
func (e *end) examine(h *half) {
	c, current := e.connection, h.call
	h.isExamined = true
	isKnown := current.hasPath || current.method != nil || current.hasRequest
	if h.isAligned && isKnown {
		return
	}

	first := h.firstPlainMessage()
	if e.isServer() {
		e.examineResponse(h, first)
		return
	}
	found := methodByShape(first)
	// Both ends send Telemetry commands, so one with a status may be the server's.
	mayBeServers := found == telemetry && !c.knowsClient && hasStatus(first)
	if found == nil || mayBeServers {
		if !c.knowsClient {
			e.examineResponse(h, first)
		}
		return
	}
	if current.hasPath && found != current.method {
		return
	}

	c.learnClient(e.side)
	h.isAligned = true
	current.method = found
	if current.isFromSDK || isOnlyRocketMQs(first.as(found.request)) {
		c.noteEvidence(certain)
	} else {
		c.noteEvidence(likely)
	}
}

// examineResponse is examine for a message that the server may have sent.
func (e *end) examineResponse(h *half, first message) {
	c, current := e.connection, h.call
	mayBeTelemetry := current.method == telemetry || current.method == nil && !current.hasRequest
	switch {
	case mayBeTelemetry && isCommand(first):
		current.method = telemetry
	case isDelivery(first):
		// A status came before it, unless the server writes that last.
		h.mayLackMessages = !h.isAligned
	case !hasStatus(first):
		return
	}
	c.learnClient(e.side.Peer())
	h.isAligned = true
	c.noteEvidence(likely)
}
