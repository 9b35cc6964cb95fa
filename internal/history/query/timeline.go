package query

import (
	"cmp"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/record"
)

// Axis is a span of time, divided into equal slots.
type Axis struct {
	From, To capture.Time
	Slots    int
}

// SlotOf returns the slot in which a time lies, or the nearest.
func (a Axis) SlotOf(t capture.Time) int {
	slot := int(float64(a.Slots) * float64(t-a.From) / float64(max(a.To-a.From, 1)))
	return max(0, min(slot, a.Slots-1))
}

// SlotLength returns the length of one slot.
func (a Axis) SlotLength() time.Duration {
	return a.To.Sub(a.From) / time.Duration(max(a.Slots, 1))
}

// Charting asks how the rows of a list are spread over time.
type Charting struct {
	// List is the job that finds the rows, and Listing what it was asked.
	List    *Job[Rows]
	Listing Listing
	Slots   int
}

// Timeline answers a Charting.
type Timeline struct {
	Axis  Axis
	Slots []Slot
}

// Slot sums up the rows of a short time. A Key is 0 if there is no such row.
type Slot struct {
	Rows  int64
	First Key
	// Errors counts the rows that failed or got no response.
	Errors     int64
	FirstError Key
	// Latency is the longest, polls aside. A request without a response counts with the time that it has waited.
	Latency time.Duration
	Slowest Key
}

// Chart starts to make the timeline of a list, and keeps it up to date. It reads only the
// rows that the list has found, so a filter is not applied a second time.
func (s *Session) Chart(q Charting) *Job[Timeline] {
	return startJob(s.ctx, s, func(j *Job[Timeline]) {
		const leastRest = 200 * time.Millisecond
		for {
			began := time.Now()
			isLast := q.List.hasEnded()
			rows := q.List.Latest()
			if rows != nil && !s.chartRows(j, q, rows.Value.Keys) {
				return
			}
			if isLast || !j.restUntil(q.List.ended, max(leastRest, restFactor*time.Since(began))) {
				return
			}
		}
	})
}

// chartRows publishes the timeline of some rows, and reports whether the job is still wanted.
func (s *Session) chartRows(j *Job[Timeline], q Charting, keys []Key) bool {
	timeline := Timeline{Axis: q.Listing.axis(s, q.Slots), Slots: make([]Slot, q.Slots)}
	now := s.Status().Now
	recall := s.Recall(store.Shallow)
	visit := func(i int64) {
		key := keys[i]
		first, response, err := recall.Exchange(key.Number())
		if err != nil {
			return
		}
		own := first
		if response != nil && response.Number == key.Number() {
			own = response
		}
		last := cmp.Or(response, first)
		if q.Listing.Unit == Frames { // a response has a row of its own
			last = own
		}
		timeline.Slots[timeline.Axis.SlotOf(own.Time)].add(key, last, now)
	}
	if !j.run(scan[Timeline]{first: 0, last: int64(len(keys)) - 1, visit: visit}) {
		return false
	}
	j.finish(timeline)
	return true
}

// add counts a row. last is the record that tells how it ended.
func (slot *Slot) add(key Key, last *record.Record, now capture.Time) {
	slot.Rows++
	slot.First = earlier(slot.First, key)

	if last.HasFailed() {
		slot.Errors++
		slot.FirstError = earlier(slot.FirstError, key)
	}

	latency, answered := last.Elapsed()
	if !answered {
		latency, _ = Waited(last, now)
	}
	if !last.Poll && latency > slot.Latency {
		slot.Latency = latency
		slot.Slowest = key
	}
}

func earlier(old, key Key) Key {
	if old == 0 {
		return key
	}
	return min(old, key)
}
