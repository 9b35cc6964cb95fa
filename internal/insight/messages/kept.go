// Package messages picks messages from a whole capture: the first by some field, or those that were never stored.
package messages

import (
	"bytes"
	"unsafe"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// messageBytes is what a kept message takes, besides its frame.
const messageBytes = 256

// saved is a record in the least room: its decoding is left until it is shown.
type saved struct {
	facts   record.Facts
	raw     []byte
	request *saved
}

// save takes nil for no record.
func save(r *record.Record) *saved {
	if r == nil {
		return nil
	}
	return &saved{facts: r.Facts, raw: bytes.Clone(r.Raw()), request: save(r.Request)}
}

func (s *saved) size() int {
	if s == nil {
		return 0
	}
	return int(unsafe.Sizeof(*s)) + cap(s.raw) + s.request.size()
}

func (s *saved) load() *record.Record {
	if s == nil {
		return nil
	}
	r := &record.Record{Facts: s.facts, Request: s.request.load()}
	r.Load(s.raw, true) // it is masked already
	return r
}

// keptFrame is a copy of a frame with messages, and of its response if it has one.
type keptFrame struct {
	record, response *saved
	users            int // its messages that are kept
}

func keepFrame(r, response *record.Record) *keptFrame {
	frame := &keptFrame{record: save(r)}
	if response != nil {
		frame.response = &saved{facts: response.Facts, raw: bytes.Clone(response.Raw())}
	}
	return frame
}

// cost returns the bytes that a further user adds.
func (f *keptFrame) cost() int {
	if f.users > 0 {
		return messageBytes
	}
	return messageBytes + f.record.size() + f.response.size()
}

// release notes one user less, and returns the bytes that this frees.
func (f *keptFrame) release() int {
	f.users--
	return f.cost()
}

// viewer shows kept messages one by one, with only the latest frame decoded.
type viewer struct {
	field.Subject
	frame *keptFrame
}

func (v *viewer) show(frame *keptFrame, index int, unconfirmed *field.Unconfirmed) *field.Subject {
	if frame != v.frame {
		v.frame = frame
		v.Record = frame.record.load()
		v.Partner = frame.response.load()
	}
	if v.Partner != nil {
		v.Partner.Request = v.Record
	}
	v.Message = &v.Record.Messages()[index]
	v.Index = index
	v.Unconfirmed = unconfirmed
	return &v.Subject
}
