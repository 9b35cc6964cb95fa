package trace

import (
	"bytes"
	"slices"
	"strings"

	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Names returns what to trace in order to follow the i-th message of r. response may be nil.
func Names(r, response *record.Record, i int) []string {
	message := &r.Messages()[i]
	move := model.Move{Carrier: r, Index: i, Traits: record.TraitsOf(message.Properties, message.SysFlag)}
	move.Place, _ = response.Placement(i)
	var names []string
	for _, id := range move.IDs() {
		names = append(names, string(id))
	}
	if len(names) == 0 {
		return message.Keys()
	}
	return names
}

// Found returns the ids of the messages found so far. Traced again from the start,
// they also bring in what happened before an offset id came to be.
func (t *Tracer) Found() []string { return t.found }

// wantsID takes ids in any case, as some clients write hex in lower case.
func (t *Tracer) wantsID(id []byte) bool {
	return slices.ContainsFunc(t.wanted, func(wanted string) bool {
		return len(id) > 0 && len(wanted) == len(id) && strings.EqualFold(wanted, string(id))
	})
}

// wantsKeys reports whether one of a message's keys is wanted, or all of them as they were written.
func (t *Tracer) wantsKeys(keys []byte) bool {
	for key := range bytes.FieldsSeq(keys) {
		if slices.Contains(t.wanted, string(key)) || slices.Contains(t.wanted, string(keys)) {
			return true
		}
	}
	return false
}

// wants reports whether a move's message is asked for, by anything but a story that it already has.
func (t *Tracer) wants(move *model.Move, ids [][]byte) bool {
	wanted := slices.ContainsFunc(ids, t.wantsID) || t.wantsKeys(move.Traits.Keys)
	message := move.Message()
	if message == nil {
		return wanted
	}
	wanted = wanted || t.wantsID([]byte(message.TraceID())) || t.wantsID(move.BatchID()) || t.picks(move)
	// RocketMQ's own trace records have the keys and ids of the messages that they are about.
	return wanted && message.TraceRecords() == nil
}

// picks reports whether a move's message passes Pick.
func (t *Tracer) picks(move *model.Move) bool {
	if t.Pick == nil {
		return false
	}
	t.picked.Record = move.Carrier
	t.picked.Message = move.Message()
	t.picked.Index = move.Index
	t.picked.Partner = nil
	if move.Record != move.Carrier { // it answers a send
		t.picked.Partner = move.Record
	}
	return t.Pick.Match(&t.picked)
}

// storyOf returns the story that a move belongs to, or nil.
func (t *Tracer) storyOf(move *model.Move) *story {
	ids := move.IDs()
	s := t.byID[move.ID]
	for _, id := range ids {
		if s == nil && len(t.byID) > 0 {
			s = t.byID[model.IDOf(id)]
		}
	}
	if s == nil && t.wants(move, ids) {
		s = t.beginStory()
	}
	if s == nil || len(s.Steps) >= maxSteps {
		return s
	}
	s.introduce(move)
	t.byID[move.ID] = s
	for _, id := range ids {
		t.byID[model.IDOf(id)] = s
		if len(t.found) < maxStories && !slices.Contains(t.found, string(id)) {
			t.found = append(t.found, string(id))
		}
	}
	return s
}

// beginStory returns nil if there is no room for another.
func (t *Tracer) beginStory() *story {
	if len(t.stories) == maxStories {
		t.skipped++
		return nil
	}
	s := &story{}
	t.stories = append(t.stories, s)
	return s
}
