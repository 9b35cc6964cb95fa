package doctor

import (
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/record"
)

// openingFrames is a connection's first request and its answer.
const openingFrames = 2

// hooks holds the subscriptions of the watchers. A watcher follows the traffic for
// one rule or a few. Its constructor subscribes it, so that it costs nothing on other records.
type hooks struct {
	records   []func(*record.Record)
	openings  []func(*record.Record)
	changes   [record.Actions][]func(*record.Record, *ledger.Change)
	requests  [record.Actions][]func(*record.Record)
	responses [record.Actions][]func(*record.Record)
	refusals  []func(*record.Record, *record.Refusal)
	events    []func(*record.Record)
	settled   []func(*record.Record)
	ended     []func(*record.Conn)
	reviews   []func()
	reports   []func(*reporter)

	// refusal is that of the record being handed out. It is a field so that it need not be allocated.
	refusal record.Refusal

	relays relays
}

// onRecord subscribes to every record. Prefer one of the narrower subscriptions.
func (h *hooks) onRecord(call func(*record.Record)) { h.records = append(h.records, call) }

// onOpening subscribes to the records of each connection until it has had more than openingFrames frames.
func (h *hooks) onOpening(call func(*record.Record)) { h.openings = append(h.openings, call) }

// onChange subscribes to what the requests with these actions, and their responses, did to the ledger.
func (h *hooks) onChange(call func(*record.Record, *ledger.Change), actions ...record.Action) {
	for _, action := range actions {
		h.changes[action] = append(h.changes[action], call)
	}
}

// onRequest subscribes to the requests with these actions, one-way or not.
func (h *hooks) onRequest(call func(*record.Record), actions ...record.Action) {
	for _, action := range actions {
		h.requests[action] = append(h.requests[action], call)
	}
}

// onResponse subscribes to the responses to requests with these actions.
// A response whose request is not in the capture has the action record.OtherAction.
func (h *hooks) onResponse(call func(*record.Record), actions ...record.Action) {
	for _, action := range actions {
		h.responses[action] = append(h.responses[action], call)
	}
}

// onAnyResponse subscribes to every response.
func (h *hooks) onAnyResponse(call func(*record.Record)) {
	for action := range record.Actions {
		h.onResponse(call, action)
	}
}

// onRefusal subscribes to the responses that give a reason for refusing. One that a relay passes back is handed out once.
func (h *hooks) onRefusal(call func(*record.Record, *record.Refusal)) {
	h.refusals = append(h.refusals, call)
}

// onEvent subscribes to the records that are not frames.
func (h *hooks) onEvent(call func(*record.Record)) { h.events = append(h.events, call) }

// onSettled subscribes to the requests that will not be answered in time.
func (h *hooks) onSettled(call func(*record.Record)) { h.settled = append(h.settled, call) }

// onEnded subscribes to the end of each connection.
func (h *hooks) onEnded(call func(*record.Conn)) { h.ended = append(h.ended, call) }

// onReview asks for a call every few seconds of capture time, and at the end, to judge what only time can tell.
func (h *hooks) onReview(call func()) { h.reviews = append(h.reviews, call) }

// onReport names the function that adds a watcher's findings. It may be called at any time, and must change nothing.
func (h *hooks) onReport(call func(*reporter)) { h.reports = append(h.reports, call) }

// handOut gives a record to those who subscribed to its kind.
func (h *hooks) handOut(r *record.Record, change *ledger.Change) {
	if r.IsFrame() {
		for _, call := range h.changes[r.Op.Action] {
			call(r, change)
		}
	}
	if r.Conn.Frames <= openingFrames {
		callEach(h.openings, r)
	}
	callEach(h.records, r)
	switch {
	case r.IsRequest():
		callEach(h.requests[r.Op.Action], r)
	case r.Type == record.Response:
		callEach(h.responses[r.Op.Action], r)
		h.handOutRefusal(r)
	default:
		callEach(h.events, r)
	}
}

func (h *hooks) handOutRefusal(r *record.Record) {
	if r.Status == record.OK || r.Status == record.Empty {
		return
	}
	h.refusal = r.Refusal()
	if h.refusal.Reason == record.NotRefused || h.relays.passesBack(r) {
		return
	}
	for _, call := range h.refusals {
		call(r, &h.refusal)
	}
}

func callEach[T any](calls []func(T), argument T) {
	for _, call := range calls {
		call(argument)
	}
}
