package query

import (
	"rmqsniff/internal/insight/trace"
)

// Stories is what the capture shows of a message. There are several stories where a batch's members share an id.
type Stories struct {
	List []trace.Story
	// Unseen says what the capture shows of none of them.
	Unseen []string
}

// Trace starts to follow the message that a record carries or names through the whole history, and keeps its story up to date.
func (s *Session) Trace(message Key) *Job[Stories] {
	var names []string
	return repeat(s, Scope{}, func(int64) pass[Stories] {
		if names == nil {
			names = s.namesOf(message)
		}
		m := s.newModel(nil)
		tracer := trace.New(m, nil, names...)
		p := s.newReplay(m)
		result := func() Stories {
			m.Run = s.Status().Report
			list, unseen := tracer.Stories()
			return Stories{List: list, Unseen: unseen}
		}
		return pass[Stories]{visit: p.visit, result: result}
	})
}

// namesOf returns the ids by which a message is followed.
func (s *Session) namesOf(message Key) []string {
	first, response, err := s.Whole().Exchange(message.Number())
	if err != nil {
		return nil
	}
	carrier := first
	if response != nil && response.Number == message.Number() {
		carrier = response
		response = nil
	}
	if message.Index() < len(carrier.Messages()) {
		return trace.Names(carrier, response, message.Index())
	}
	if id := carrier.NamedMessage(); id != nil {
		return []string{string(id)}
	}
	return nil
}
