// Package messages picks messages from a whole capture: the first by some field, or those that were never stored.
package messages

import (
	"rmqsniff/internal/budget"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// tableShare is the memory for one table of kept messages. The command runs no ledger and no rules.
const tableShare = (budget.Results + budget.Ledger + budget.Rules) / 2

// What a kept message and a kept frame take, besides the frame's bytes.
const (
	messageBytes = 256
	frameBytes   = 6 << 10
)

// keptFrame is a copy of a frame with messages, and of its response if it has one.
type keptFrame struct {
	record, response *record.Record
	users            int // its messages that are kept
}

func keepFrame(r, response *record.Record) *keptFrame {
	if response == nil {
		return &keptFrame{record: r.Clone()}
	}
	clone := response.Clone()
	hasWholeRequest := clone.Request != nil && len(clone.Request.Raw()) == len(r.Raw())
	if hasWholeRequest {
		return &keptFrame{record: clone.Request, response: clone}
	}
	return &keptFrame{record: r.Clone(), response: clone}
}

func (f *keptFrame) size() int { return frameBytes + len(f.record.Raw()) }

// use notes one more user, and returns the bytes that this adds.
func (f *keptFrame) use() int {
	f.users++
	if f.users > 1 {
		return messageBytes
	}
	return messageBytes + f.size()
}

// release undoes use, and returns the bytes that this frees.
func (f *keptFrame) release() int {
	f.users--
	if f.users > 0 {
		return messageBytes
	}
	return messageBytes + f.size()
}

// viewer shows kept messages one by one, with only the latest frame decoded.
type viewer struct{ field.Subject }

func (v *viewer) show(frame *keptFrame, index int, unconfirmed *field.Unconfirmed) *field.Subject {
	if v.Record != nil && v.Record != frame.record {
		v.DropContent()
	}
	v.Record = frame.record
	v.Partner = frame.response
	v.Message = &frame.record.Messages()[index]
	v.Index = index
	v.Unconfirmed = unconfirmed
	return &v.Subject
}
