package trace

import (
	"time"

	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// slowSend is the latency from which a send stands out in its story.
const slowSend = time.Second

// followSend follows a send that has come to its end. That of a late answer was told when it was settled.
func (t *Tracer) followSend(s *story, move *model.Move, late bool) {
	request, end := move.Carrier, move.Record
	s.sent = true
	s.half = s.half || move.Traits.Half
	if !late {
		t.tell(s, request, sentStep(move))
	}
	elapsed, _ := end.Elapsed()
	switch {
	case move.Kind == model.Stored:
		s.stored = true
		t.tell(s, end, t.storedStep(s, move, elapsed))
	case move.Kind == model.NotStored:
		t.tell(s, end, told("refused", textfmt.Bad, "refused after %s: %s", elapsed, refusalText(end)))
	case end.Type == record.Request:
		t.tell(s, end, told(end.Outcome.String(), textfmt.Warn, "no answer seen (%s); it may still have been stored", end.Outcome))
		s.unanswered = callOf(end)
		if t.cancel != nil && callOf(t.cancel) == s.unanswered {
			t.tellCancel(s, t.cancel)
		}
	}
}

func sentStep(move *model.Move) Step {
	request, message := move.Carrier, move.Message()
	if message == nil {
		return told("sent", textfmt.Plain, "sent to %s, %s", request.Topic, prose.Size(request.BodySize()))
	}
	size := prose.Size(message.BodySpan.End - message.BodySpan.Start)
	step := told("sent", textfmt.Plain, "sent to %s q%s, %s", string(message.Topic), message.QueueID, size)
	if message.QueueID == record.NoQueue { // a proxy chooses it
		step = told("sent", textfmt.Plain, "sent to %s, %s", string(message.Topic), size)
	}
	if len(request.Messages()) > 1 {
		step.Text = prose.Sprintf("%s, in a batch of %d", step.Text, len(request.Messages()))
	}
	if request.Type == record.Oneway {
		step.Text = prose.Sprintf("%s, one-way", step.Text)
	}
	return step
}

func (t *Tracer) storedStep(s *story, move *model.Move, elapsed time.Duration) Step {
	response, at := move.Record, move.Place
	var step Step
	switch {
	case move.Traits.Waits():
		step = told("stored", textfmt.Plain, "stored, %s", move.Traits.WaitReason())
	case at.QueueOffset == record.NoOffset:
		step = told("stored", textfmt.Plain, "stored in %s", response.Topic)
	case at.QueueID == record.NoQueue:
		step = told("stored", textfmt.Plain, "stored in %s @%s", response.Topic, at.QueueOffset)
	default:
		place := t.placeAt(s, response, position{topic: response.Topic, queueID: at.QueueID, offset: at.QueueOffset})
		step = told("stored", textfmt.Plain, "stored in %s", place)
	}
	if response.Status >= record.Warning {
		step.Text = prose.Sprintf("%s, but %s", step.Text, response.Title())
	}
	switch {
	case response.Status == record.Error:
		step.Tone = textfmt.Bad
	case response.Status == record.Warning || elapsed >= slowSend:
		step.Tone = textfmt.Warn
	}
	if len(at.OffsetID) > 0 {
		step.Text = prose.Sprintf("%s, offset id %s", step.Text, string(at.OffsetID))
	}
	step.Text = prose.Sprintf("%s, after %s", step.Text, elapsed)
	return step
}

// call names a request among all those of a capture.
type call struct {
	conn   int64
	opaque int32
}

func callOf(r *record.Record) call { return call{conn: r.Conn.Number, opaque: r.Opaque} }

// followCancel follows a client that gives up on a call. The call may be settled before or after that.
func (t *Tracer) followCancel(r *record.Record) {
	t.cancel = r.Clone()
	for _, s := range t.stories {
		if s.unanswered == callOf(r) {
			t.tellCancel(s, r)
		}
	}
}

func (t *Tracer) tellCancel(s *story, r *record.Record) {
	t.tell(s, r, told("given_up", textfmt.Warn, "the client gave up after %s", r.Duration))
}

func (t *Tracer) followTransaction(s *story, move *model.Move) {
	s.half = true
	s.decided = move.Transaction.Decision != record.Undecided
	var step Step
	switch move.Kind {
	case model.Checked:
		s.stored = true
		step = told("transaction_check", textfmt.Warn, "the broker asks how the transaction ended")
	case model.Committed:
		step = told("transaction_commit", textfmt.Plain, "transaction committed")
	case model.RolledBack:
		s.withdrawn = true
		step = told("transaction_rollback", textfmt.Plain, "transaction rolled back, so it will not be delivered")
	default:
		step = told("transaction_unknown", textfmt.Warn, "transaction still unknown")
	}
	if move.Record.TransactionEnd().AfterCheck {
		step.Text = prose.Sprintf("%s, in answer to a check", step.Text)
	}
	if move.Transaction.Contradicted {
		step.Text = prose.Sprintf("%s, but it had been decided the other way in frame %s", step.Text, move.Transaction.Decided.Frame)
		step.Tone = textfmt.Bad
	}
	t.tell(s, move.Record, step)
}
