package grpc

import (
	"maps"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/reassembly"
)

const (
	// Only the memory budget limits the open calls of a connection. Each costs callCost, besides its halves.
	callCost = 128
	// When memory is short, keptWhenShort bytes of an unfinished body are kept, and the latest callsWhenShort calls.
	keptWhenShort  = 4 << 10
	callsWhenShort = 1024
)

// connection reads one TCP connection. It is a reassembly.Consumer.
type connection struct {
	reader *Reader
	link   *reassembly.Link
	ends   [2]end

	knowsClient bool
	client      reassembly.Side

	calls map[uint32]*call // by stream
	// Every request from firstOpened to lastOpened was seen, so one that is not in calls is over.
	// firstOpened is 0 if there is no such range.
	firstOpened, lastOpened uint32
	// The calls up to lastGivenUp were dropped for lack of memory, after their requests had been passed on.
	lastGivenUp uint32
	goAway      *goAway // the server's latest, or nil

	recognition recognition
}

// call is what is known of one HTTP/2 stream.
type call struct {
	stream uint32
	// method is nil until the path or a message's shape tells it.
	method  *method
	hasPath bool
	// isForeign is set on a call to another service.
	isForeign bool
	isFromSDK bool
	clientID  []byte // kept only for Telemetry
	// hasRequest is set once its request has been passed on.
	hasRequest bool
	// halves holds, by side, what has come and has not been passed on.
	halves [2]*half
}

func (c *connection) learnClient(side reassembly.Side) {
	if !c.knowsClient {
		c.knowsClient = true
		c.client = side
	}
}

func (c *connection) Data(chunk *reassembly.Chunk) {
	frames := c.ends[chunk.Side].frames
	frames.Write(chunk)
	c.recognition.bytesSeen += int64(len(chunk.Data))
	if !c.recognition.isClaimed && (frames.IsRuledOut() || c.recognition.isHopeless()) {
		c.link.Decline()
		return
	}
	c.link.Hold(c.held())
}

func (c *connection) Hole(hole reassembly.Hole) {
	c.ends[hole.Side].frames.Hole(hole)
	c.report(reassembly.Event{
		Kind:   hole.Kind,
		Side:   hole.Side,
		Time:   hole.Time,
		Offset: hole.Offset,
		Size:   hole.Size,
	})
	c.link.Hold(c.held())
}

func (c *connection) Acked(side reassembly.Side, offset int64, at capture.Time) {
	if c.recognition.isClaimed {
		c.link.Stream().Acked(side, offset, at)
	}
}

func (c *connection) Close(side reassembly.Side, at capture.Time) {
	c.ends[side].frames.End()
	c.endAbandonedCalls(&http2.Extent{Time: at})
	c.ends[side].finishAll(false)
	c.link.Hold(c.held())
}

func (c *connection) End(at capture.Time) {
	c.Close(c.client, at) // requests come before their responses
	c.Close(c.client.Peer(), at)
	c.claimIfSure()
}

func (c *connection) Unfinished(side reassembly.Side) (int64, bool) {
	first, found := c.ends[side].frames.Unfinished()
	note := func(offset int64) {
		if !found || offset < first {
			first = offset
			found = true
		}
	}
	for h := range c.ends[side].unfinished.all() {
		if h.extent.Size == 0 {
			continue
		}
		note(h.extent.Wire.Start)
		if h.call.method != telemetry { // whose half begins anew with each command
			break
		}
	}
	for i := range c.recognition.waiting {
		frame := &c.recognition.waiting[i].frame
		if frame.Data != nil && frame.Side == side {
			note(frame.Wire.Start)
		}
	}
	return first, found
}

func (c *connection) Shed() {
	c.giveUpOldCalls()
	for side := range c.ends {
		unfinished := &c.ends[side].unfinished
		for h := range unfinished.all() {
			h.cutTo(keptWhenShort)
			unfinished.recount(h)
		}
	}
	c.recognition.dropWaiting()
	c.link.Hold(c.held())
}

func (c *connection) held() int {
	held := len(c.calls)*callCost + c.recognition.waitingBytes
	for side := range c.ends {
		held += c.ends[side].frames.Held() + c.ends[side].unfinished.held
	}
	return held
}

// isOver reports whether a stream that is not in calls is known to have ended.
func (c *connection) isOver(stream uint32) bool {
	return c.firstOpened != 0 && c.firstOpened <= stream && stream <= c.lastOpened
}

func (c *connection) noteOpened(stream uint32) {
	if c.firstOpened == 0 {
		c.firstOpened = stream
	}
	c.lastOpened = stream
}

func (c *connection) newCall(stream uint32) *call {
	if c.calls == nil {
		c.calls = map[uint32]*call{}
	}
	added := &call{stream: stream, hasRequest: stream <= c.lastGivenUp}
	c.calls[stream] = added
	return added
}

// giveUpOldCalls passes on what has come of the oldest calls, and drops them. Their responses are still read.
func (c *connection) giveUpOldCalls() {
	if len(c.calls) <= callsWhenShort {
		return
	}
	for _, old := range c.callsInOrder()[:len(c.calls)-callsWhenShort] {
		if old.method == telemetry {
			continue
		}
		c.finishRequest(old)
		response := old.halves[c.client.Peer()]
		if response != nil {
			response.mayLackMessages = true
			c.ends[c.client.Peer()].finish(response, false)
		}
		c.forget(old)
		c.lastGivenUp = max(c.lastGivenUp, old.stream)
	}
	c.firstOpened = 0
}

func (c *connection) callsInOrder() []*call {
	var calls []*call
	for _, stream := range slices.Sorted(maps.Keys(c.calls)) {
		calls = append(calls, c.calls[stream])
	}
	return calls
}

// forget drops a call, with whatever of it has not been passed on.
func (c *connection) forget(over *call) {
	for side := range c.ends {
		c.ends[side].release(over)
	}
	delete(c.calls, over.stream)
}
