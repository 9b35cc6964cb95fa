// Package inorder holds back requests until their outcome is known, while keeping
// the records that are wanted in their order.
package inorder

import (
	"container/list"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

const (
	// readyShare of the memory budget is for the copies of records that wait behind an open
	// request. When it is used up, they overtake the request.
	readyShare = bounded.Results / 5
	// openShare is for the copies of open requests. When it is used up, a further request gives up
	// its place in the order, and is judged in the end by the pipeline's own copy.
	openShare = bounded.Results / 2
	// copyOverhead is about what the copy of a record takes besides its frame.
	copyOverhead = 1 << 10
)

// Verdict is what to do with a record.
type Verdict uint8

// The verdicts.
const (
	Skip Verdict = iota
	Pass
	Wait // for a request: ask again with its Outcome set
)

// Queue is a record.Sink. Set its exported fields before use.
type Queue struct {
	record.Ignore
	// Judge is asked about each record. If it says Wait, it is asked once more, with
	// the response if there is one.
	Judge func(r, response *record.Record) Verdict
	// Emit is given what passed.
	Emit func(r, response *record.Record)
	// Patience, unless it is 0, is how long in capture time an open request may hold up others.
	Patience time.Duration

	// line holds *entry, in the order of the records. It is empty or begins with an open request.
	line list.List
	// open holds the requests that were told to wait, also those that were overtaken and have left the line.
	// The entry is nil if there was no room for a copy.
	open map[int64]*entry

	memory                *bounded.Pool // that of the run
	share                 *bounded.Share
	readyBytes, openBytes int
}

// entry is a record that cannot be emitted yet.
type entry struct {
	record   *record.Record
	response *record.Record
	ready    bool          // it has passed, and waits only for its turn
	place    *list.Element // nil once it was overtaken
}

func sizeOf(r *record.Record) int { return len(r.Raw()) + copyOverhead }

// Record implements record.Sink.
func (q *Queue) Record(r *record.Record) {
	if r.Request != nil {
		q.resolve(r.Request, r)
	}
	switch q.Judge(r, nil) {
	case Wait:
		q.await(r)
	case Pass:
		q.pass(r)
	}
	q.release(r.Time)
}

// Settled implements record.Sink.
func (q *Queue) Settled(r *record.Record) { q.resolve(r, nil) }

// Progress implements record.Sink.
func (q *Queue) Progress(report *record.Report) error {
	if q.share == nil {
		q.memory = report.Memory
		q.share = report.Memory.Share(bounded.Results)
	}
	q.share.Set(q.readyBytes + q.openBytes)
	q.release(report.Now)
	return nil
}

func (q *Queue) await(request *record.Record) {
	if q.open == nil {
		q.open = map[int64]*entry{}
	}
	if q.openBytes > q.memory.Bytes(openShare) {
		q.open[request.Number] = nil
		return
	}
	e := &entry{record: request.Clone()}
	q.openBytes += sizeOf(e.record)
	e.place = q.line.PushBack(e)
	q.open[request.Number] = e
}

func (q *Queue) pass(r *record.Record) {
	if q.line.Len() == 0 {
		q.Emit(r, nil)
		return
	}
	e := &entry{record: r.Clone(), ready: true}
	e.place = q.line.PushBack(e)
	q.readyBytes += sizeOf(e.record)
}

// resolve judges a request again, now that its outcome is known.
func (q *Queue) resolve(request, response *record.Record) {
	e, wasWaiting := q.open[request.Number]
	if !wasWaiting {
		return
	}
	delete(q.open, request.Number)
	if e == nil {
		if q.Judge(request, response) == Pass {
			q.Emit(request, response)
		}
		return
	}
	q.openBytes -= sizeOf(e.record)
	e.record.Facts = request.Facts

	passed := q.Judge(e.record, response) == Pass
	hasItsTurn := e.place == nil || e.place == q.line.Front()
	if passed && !hasItsTurn {
		q.keepReady(e, response)
		return
	}
	if passed {
		q.Emit(e.record, response)
	}
	q.leaveLine(e)
	q.release(0)
}

func (q *Queue) keepReady(e *entry, response *record.Record) {
	if response != nil {
		e.response = response.Clone()
	}
	e.ready = true
	q.readyBytes += sizeOf(e.record)
}

func (q *Queue) leaveLine(e *entry) {
	if e.place != nil {
		q.line.Remove(e.place)
		e.place = nil
	}
}

// release emits what no longer has to wait.
func (q *Queue) release(now capture.Time) {
	for q.line.Len() > 0 {
		first := q.line.Front().Value.(*entry)
		if !first.ready && !q.mustOvertake(first, now) {
			return
		}
		q.leaveLine(first)
		if first.ready {
			q.readyBytes -= sizeOf(first.record)
			q.Emit(first.record, first.response)
		}
	}
}

func (q *Queue) mustOvertake(open *entry, now capture.Time) bool {
	waitedTooLong := q.Patience > 0 && now.Sub(open.record.Time) > q.Patience
	return waitedTooLong || q.readyBytes > q.memory.Bytes(readyShare)
}
