package doctor

import (
	"slices"

	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// openingFrames is a connection's first request and its answer.
const openingFrames = 2

// hooks holds the rules' subscriptions. A rule costs nothing on what it has not subscribed to.
type hooks struct {
	lateAnswers         []func(*model.Step)
	requests, responses [record.Actions][]func(*model.Step)
	moves               [model.MoveKinds][]func(*model.Move)
	waits               []func(*model.Step, model.Split)

	records, openings, events []func(*record.Record)
	refusals, otherRefusals   []func(*record.Record, *record.Refusal) bool
	reports                   []func()

	// refusal is that of the record being handed out. It is a field so that it need not be allocated.
	refusal record.Refusal
}

// OnRequest subscribes to the requests with these actions, one-way or not.
func (h *hooks) OnRequest(call func(*model.Step), actions ...record.Action) {
	for _, action := range actions {
		h.requests[action] = append(h.requests[action], call)
	}
}

// OnResponse subscribes to the responses to requests with these actions, or to all responses if none is given.
// A response whose request is not in the capture has the action record.OtherAction.
func (h *hooks) OnResponse(call func(*model.Step), actions ...record.Action) {
	for action := range record.Actions {
		if len(actions) == 0 || slices.Contains(actions, action) {
			h.responses[action] = append(h.responses[action], call)
		}
	}
}

// OnWait subscribes to the requests that were answered after Pass.Slow or more, or not at all. Each comes once.
func (h *hooks) OnWait(call func(*model.Step, model.Split)) { h.waits = append(h.waits, call) }

// OnMove subscribes to what happens to messages. What a relay repeats comes once. It needs the depth model.Messages.
func (h *hooks) OnMove(call func(*model.Move), kinds ...model.MoveKind) {
	for _, kind := range kinds {
		h.moves[kind] = append(h.moves[kind], call)
	}
}

// OnRefusal subscribes to the responses that give a reason for refusing. What a relay repeats comes once.
// The call reports whether the refusal is its rule's business. No later rule then gets it.
func (h *hooks) OnRefusal(call func(*record.Record, *record.Refusal) bool) {
	h.refusals = append(h.refusals, call)
}

// OnOtherRefusal is OnRefusal for those that no rule has taken.
func (h *hooks) OnOtherRefusal(call func(*record.Record, *record.Refusal) bool) {
	h.otherRefusals = append(h.otherRefusals, call)
}

// OnLateAnswer subscribes to the answers to requests that OnWait has already been given as unanswered.
func (h *hooks) OnLateAnswer(call func(*model.Step)) { h.lateAnswers = append(h.lateAnswers, call) }

// OnEvent subscribes to the records that are not frames.
func (h *hooks) OnEvent(call func(*record.Record)) { h.events = append(h.events, call) }

// OnOpening subscribes to each connection's first request and its answer.
func (h *hooks) OnOpening(call func(*record.Record)) { h.openings = append(h.openings, call) }

// OnRecord subscribes to every record. Prefer one of the narrower subscriptions.
func (h *hooks) OnRecord(call func(*record.Record)) { h.records = append(h.records, call) }

// OnReport asks for a call whenever findings are wanted, for what belongs to none of the rule's Cases. It must change nothing.
func (h *hooks) OnReport(call func()) { h.reports = append(h.reports, call) }

// handOut gives a step to those who subscribed to its kind.
func (d *Doctor) handOut(step *model.Step) {
	if step.Record != nil {
		d.handOutRecord(step.Record, step)
	}
	if step.Late {
		callEach(d.lateAnswers, step)
	}
	if d.isWait(step) {
		split := d.model.Split(step)
		for _, call := range d.waits {
			call(step, split)
		}
	}
	for i := range step.Moves {
		move := &step.Moves[i]
		if !move.Repeat {
			callEach(d.moves[move.Kind], move)
		}
	}
}

func (d *Doctor) isWait(step *model.Step) bool {
	if step.Record == nil {
		return true
	}
	return step.Ends() && step.Response != nil && step.Response.Time.Sub(step.Request.Start) >= d.slow
}

func (h *hooks) handOutRecord(r *record.Record, step *model.Step) {
	callEach(h.records, r)
	if r.Conn.Frames <= openingFrames && r.IsFrame() {
		callEach(h.openings, r)
	}
	switch {
	case r.IsRequest():
		callEach(h.requests[r.Op.Action], step)
	case r.Type == record.Response:
		callEach(h.responses[r.Op.Action], step)
		h.handOutRefusal(r)
	default:
		callEach(h.events, r)
	}
}

func (h *hooks) handOutRefusal(r *record.Record) {
	if r.Status == record.OK || r.Status == record.Empty || r.Relayed {
		return
	}
	h.refusal = r.Refusal()
	if h.refusal.Reason == record.NotRefused {
		return
	}
	for _, calls := range [...][]func(*record.Record, *record.Refusal) bool{h.refusals, h.otherRefusals} {
		for _, takes := range calls {
			if takes(r, &h.refusal) {
				return
			}
		}
	}
}

func callEach[T any](calls []func(T), argument T) {
	for _, call := range calls {
		call(argument)
	}
}
