package model

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// maxAwaited is how many of a queue's timer messages are followed. They are those due first, which show whether the timer runs.
const maxAwaited = 8

type queueKey struct {
	set *QueueSet
	id  int32
}

// timers is the timer messages that were sent to a queue while its end stood at one offset.
type timers struct {
	end     int64
	awaited []Timer // by their due time
}

// Timer is a message that a broker keeps back for a time, or for a delay level.
type Timer struct {
	Stored Mark
	ID     MessageID
	Due    capture.Time
	// Delay may be a level, whose length an operator may have changed.
	Delay  record.Delay
	Set    *QueueSet
	Server netip.AddrPort
}

// dueOf returns when a timer message that has just been stored is due, or 0.
func dueOf(move *Move) capture.Time {
	delay := move.Traits.Delay
	// A time of day was worked out with the producer's clock. The later of both readings is safe.
	now := move.Record.Time.Std().UnixMilli()
	born := move.Carrier.Sending().BornTime
	dueMillis := delay.Due(now)
	if born > 0 {
		dueMillis = max(dueMillis, now+delay.Due(born)-born)
	}
	due, _ := record.FromMillis(dueMillis)
	return due
}

// schedule takes a timer message that has been stored.
func (m *Model) schedule(step *Step, move *Move) {
	due := move.Due
	if due == 0 || step.set == nil || move.Record.QueueID < 0 || codec.IsSystemTopic(step.set.Topic) {
		return
	}
	key := queueKey{set: step.set, id: move.Record.QueueID}
	end, _ := key.end()
	waiting := m.timers.Touch(key)
	if waiting.end != end {
		*waiting = timers{end: end}
	}
	i, _ := slices.BinarySearchFunc(waiting.awaited, due, func(t Timer, due capture.Time) int { return cmp.Compare(t.Due, due) })
	if i < maxAwaited {
		timer := Timer{
			Stored: m.Mark(move.Record),
			ID:     move.ID,
			Due:    due,
			Delay:  move.Traits.Delay,
			Set:    step.set,
			Server: move.Record.Conn.Server,
		}
		waiting.awaited = slices.Insert(waiting.awaited[:min(len(waiting.awaited), maxAwaited-1)], i, timer)
	}
}

// end returns the offset that the queue's next message will get, and when that was last seen. Both are 0 if it never was.
func (q queueKey) end() (int64, capture.Time) {
	state := q.set.Queue(q.id)
	if state == nil {
		return 0, 0
	}
	return state.End, state.endAt()
}

// recall takes the withdrawal of a timer message. It counts from the request on, since its answer may not be captured.
func (m *Model) recall(r *record.Record, step *Step) {
	if !r.HasRequest() || !r.IsRequest() && r.Status != record.Error {
		return
	}
	move := step.move(Recalled, r)
	move.Named = r.Asked().Recalled()
	move.ID = IDOf(move.Named)
	if !r.IsRequest() {
		move.Kind = Denied
		return
	}
	for waiting := range m.timers.Values() {
		waiting.awaited = slices.DeleteFunc(waiting.awaited, func(t Timer) bool { return t.ID == move.ID })
	}
}

// AbsentTimers yields the timer messages whose queue has not grown since they were stored, each with when that was last seen.
func (m *Model) AbsentTimers() iter.Seq2[Timer, capture.Time] {
	return func(yield func(Timer, capture.Time) bool) {
		for key, waiting := range m.timers.All() {
			end, seenAt := key.end()
			for _, timer := range waiting.awaited {
				if end == waiting.end && seenAt != 0 && !yield(timer, seenAt) {
					return
				}
			}
		}
	}
}
