package trace

import (
	"fmt"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// followCarried follows the stored messages in a frame.
func (t *Tracer) followCarried(r *record.Record) {
	messages := r.Messages()
	for i := range messages {
		m := &messages[i]
		t.scratch = appendOffsetID(t.scratch[:0], m)
		s := t.storyOf(m, t.scratch, nil)
		if s == nil {
			continue
		}
		s.stored = true
		switch r.Journey() {
		case record.Checked:
			s.half = true
			t.tell(s, r, Step{Event: "transaction_check", Text: "the broker asks how the transaction ended", Tone: textfmt.Warn})
		case record.Read:
			text := "read by " + r.RequestTitle() + ", which consumes nothing"
			t.tell(s, r, Step{Event: "read", Text: text, Tone: textfmt.Dim})
		default:
			t.followDelivery(s, r, m)
		}
	}
}

func (t *Tracer) followDelivery(s *story, r *record.Record, m *codec.Message) {
	popped := r.IsPopped()
	lease, _ := r.Lease()
	queueID, offset := lease.AckPlace(m)
	place := s.placeAt(r, position{
		topic:    string(m.Topic),
		queueID:  queueID,
		offset:   offset,
		popRetry: popped && record.IsFromRetryQueue(m),
	})
	place.commitLogOffset = m.CommitOffset
	place.reconsumeTimes = int64(m.ReconsumeTimes)
	// Whatever the group did with an earlier delivery of this copy no longer counts.
	*place.readerOf(r.Group) = reader{group: r.Group, delivered: true, popped: popped, deliveredAt: r.Time}
	if r.Group == "" && len(place.unknownReaders) < maxSteps {
		place.unknownReaders = append(place.unknownReaders, r.Conn.Client.Addr())
	}

	step := Step{Event: "delivered", Text: fmt.Sprintf("delivered to %s from %s", r.Group, place)}
	if r.Group == "" {
		step.Text = fmt.Sprintf("delivered from %s, to a group whose request is not in the capture", place)
	}
	if m.ReconsumeTimes > 0 {
		step.Text += fmt.Sprintf(", retry %d", m.ReconsumeTimes)
		step.Tone = textfmt.Warn
	}
	if r.ClientID != "" {
		step.Text += ", client " + r.ClientID
	}
	t.tell(s, r, step)
}

// followReturn follows both halves of a consumer's return of a message.
func (t *Tracer) followReturn(r *record.Record) {
	returned := r.Asked().Returned()
	s, place := t.returnedCopy(r, returned)
	if s == nil {
		return
	}
	reader := place.readerOf(r.Group)
	deliverySeen := place.reconsumeTimes > notDelivered
	switch {
	case r.IsRequest():
		reader.sentBack = true
		text := "sent back by " + r.Group + ", which did not consume it"
		t.tell(s, r, Step{Event: "sent_back", Text: text, Tone: textfmt.Warn})
	case r.Status != record.OK:
		reader.sentBack = false
		t.tellRefusal(s, r, "the return")
	case returned.NoRetry:
		reader.dead = true
		t.tellDeadLetter(s, r, r.Group, "the consumer asked for no retry")
	case deliverySeen && returned.Limit.Given && returned.Exhausted(place.reconsumeTimes):
		reader.dead = true
		t.tellDeadLetter(s, r, r.Group, exhaustedText(place.reconsumeTimes, returned.Limit.Times))
	}
}

// returnedCopy finds the copy by its place in the commit log. If its delivery was
// not seen, it finds the story by the message's id, and returns a stand-in for the copy.
func (t *Tracer) returnedCopy(r *record.Record, returned record.Returned) (*story, *place) {
	for _, s := range t.stories {
		for _, p := range s.places {
			sameOffset := p.commitLogOffset != record.NoOffset && p.commitLogOffset == returned.CommitLogOffset
			if sameOffset && p.isOnBrokerOf(r) {
				return s, p
			}
		}
	}
	return t.storyNamed(returned.MessageID), &place{reconsumeTimes: notDelivered}
}

func exhaustedText(count, limit int64) string {
	if count > limit {
		return fmt.Sprintf("its reconsume count %d passed the limit of %d", count, limit)
	}
	return fmt.Sprintf("its reconsume count %d reached the limit of %d", count, limit)
}

func (t *Tracer) tellDeadLetter(s *story, r *record.Record, group, reason string) {
	text := fmt.Sprintf("moved to %s%s (inferred: %s)", codec.DeadLetterPrefix, group, reason)
	t.tell(s, r, Step{Event: "dead_letter", Text: text, Inferred: true, Tone: textfmt.Bad})
}
