package filter

import (
	"strings"
	"time"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/pipeline/inorder"
	"rmqsniff/internal/record"
)

// sendPatience is how long later messages wait for the answer to a send, so as to follow it.
const sendPatience = time.Second

// MessageGate returns a sink that hands each matching message to emit: that of a
// send once its result is known, with the response as Partner.
func (f *Filter) MessageGate(emit func(*field.Subject)) record.Sink {
	var s, judged field.Subject
	return &inorder.Queue{
		Patience: sendPatience,
		Judge: func(r, _ *record.Record) inorder.Verdict {
			judged.Record = r
			return f.judgeMessages(&judged)
		},
		Emit: func(r, response *record.Record) {
			s.Record = r
			s.Partner = response
			f.EachMessage(&s, emit)
		},
	}
}

// judgeMessages passes the records that carry messages. A request that sends them waits for its result,
// unless none of them can match whatever that is. Waiting takes a copy, which costs more than most filters.
func (f *Filter) judgeMessages(s *field.Subject) inorder.Verdict {
	r := s.Record
	sends := r.IsRequest() && (r.Op.Action == record.Send || r.Op.Action == record.PushReply)
	switch {
	case sends && isOpen(r) && f.rulesOutMessages(s):
		return inorder.Skip
	case sends && isOpen(r):
		return inorder.Wait
	case sends || len(r.Messages()) > 0:
		return inorder.Pass
	}
	return inorder.Skip
}

func (f *Filter) rulesOutMessages(send *field.Subject) bool {
	if f == nil {
		return false
	}
	messages := send.Messages()
	for i := range messages {
		send.Message = &messages[i]
		send.Index = i
		holds, known := f.root.holdsWhileOpen(send, needsAnswer)
		if holds || !known {
			return false
		}
	}
	return true
}

// EachMessage calls visit with the subject narrowed to each of its messages that matches.
func (f *Filter) EachMessage(s *field.Subject, visit func(*field.Subject)) {
	if s.IsHousekeeping() && !f.asksFor(s.Record) {
		return
	}
	messages := s.Messages()
	for i := range messages {
		s.Message = &messages[i]
		s.Index = i
		if f.Match(s) {
			visit(s)
		}
	}
	s.Message = nil
}

// asksFor reports whether the filter names a record of housekeeping: by its number or type, its group, or the proxies' topic.
func (f *Filter) asksFor(r *record.Record) bool {
	if f == nil {
		return false
	}
	namesGroup := r.Group != "" && strings.Contains(f.text, r.Group)
	return f.Needs(field.Reveals) || namesGroup || strings.Contains(f.text, record.ProxysTopic)
}
