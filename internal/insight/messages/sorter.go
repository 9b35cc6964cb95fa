package messages

import (
	"bytes"
	"cmp"
	"container/heap"
	"slices"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/textfmt"
)

// Sorter keeps messages in the order of a field. Numbers, sizes and lengths of time come
// largest first. Times, texts and addresses come smallest first. Set its exported fields before use.
type Sorter struct {
	By     *field.Field
	Top    int // how many are wanted; 0 is all
	Memory *bounded.Share

	kept   lastOnTop
	latest *keptFrame
	seen   int64

	dropped int64
	cutoff  *sorted // the first that was dropped for lack of memory
}

type sorted struct {
	value       field.Value
	hasValue    bool
	serial      int64
	frame       *keptFrame
	index       int
	unconfirmed *field.Unconfirmed
}

// Add considers the subject's Message.
func (s *Sorter) Add(subject *field.Subject) {
	s.kept.by = s.By
	s.seen++
	entry := sorted{serial: s.seen, index: subject.Index, unconfirmed: subject.Unconfirmed}
	values := subject.Shown(s.By)
	if len(values) > 0 {
		const longestText = 128
		entry.value = values[0]
		entry.value.Text = bytes.Clone(textfmt.Head(values[0].Text, longestText))
		entry.hasValue = true
	}

	// What comes after a dropped message cannot be listed, or the list would have holes.
	if s.cutoff != nil && s.kept.compare(&entry, s.cutoff) > 0 {
		s.dropped++
		return
	}
	if s.Top > 0 && s.kept.Len() == s.Top {
		if s.kept.compare(&entry, s.kept.entries[0]) > 0 {
			return
		}
		s.dropLast()
	}

	if s.latest == nil || s.latest.record.facts.Number != subject.Number {
		s.latest = keepFrame(subject.Record, subject.Partner)
	}
	entry.frame = s.latest
	s.Memory.Add(entry.frame.cost())
	entry.frame.users++
	kept := entry // only this copy goes to the heap, so a message that is passed over costs no allocation
	heap.Push(&s.kept, &kept)
	for s.Memory.IsOverdrawn() && s.kept.Len() > 1 {
		s.cutoff = s.dropLast()
		s.dropped++
	}
}

func (s *Sorter) dropLast() *sorted {
	last := heap.Pop(&s.kept).(*sorted)
	s.Memory.Add(-last.frame.release())
	return last
}

// Each calls visit with the messages in their order. Nothing may be added afterwards.
func (s *Sorter) Each(visit func(*field.Subject)) {
	slices.SortFunc(s.kept.entries, s.kept.compare)
	var v viewer
	for _, entry := range s.kept.entries {
		visit(v.show(entry.frame, entry.index, entry.unconfirmed))
	}
}

// FoundValues reports whether any message has the field. Call it after Each.
func (s *Sorter) FoundValues() bool { return s.kept.Len() > 0 && s.kept.entries[0].hasValue }

// Shortage says whether the list is shorter than was asked for.
func (s *Sorter) Shortage() (bounded.Shortage, bool) {
	shortage := bounded.Shortage{What: "messages", Count: s.dropped, Effect: "the list is right but ends early"}
	hasAllWanted := s.Top > 0 && s.kept.Len() == s.Top
	return shortage, s.dropped > 0 && !hasAllWanted
}

// lastOnTop is a heap whose top is the message that would be listed last.
type lastOnTop struct {
	entries []*sorted
	by      *field.Field
}

// compare gives the order of the list. A message without the field comes last.
func (h *lastOnTop) compare(a, b *sorted) int {
	switch {
	case a.hasValue && !b.hasValue:
		return -1
	case b.hasValue && !a.hasValue:
		return 1
	}
	return cmp.Or(h.by.Order(a.value, b.value), cmp.Compare(a.serial, b.serial))
}

func (h *lastOnTop) Len() int           { return len(h.entries) }
func (h *lastOnTop) Less(i, j int) bool { return h.compare(h.entries[i], h.entries[j]) > 0 }
func (h *lastOnTop) Swap(i, j int)      { h.entries[i], h.entries[j] = h.entries[j], h.entries[i] }
func (h *lastOnTop) Push(entry any)     { h.entries = append(h.entries, entry.(*sorted)) }

func (h *lastOnTop) Pop() any {
	end := len(h.entries) - 1
	last := h.entries[end]
	h.entries[end] = nil
	h.entries = h.entries[:end]
	return last
}
