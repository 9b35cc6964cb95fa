package query

import (
	"slices"
	"time"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/record"
)

const (
	// recordsPerCount is how many records share one entry of follower.counts.
	recordsPerCount = 256
	// answerable is longer than the pipeline keeps any request for pairing.
	answerable = 15 * time.Minute
)

// follower keeps a listing in the order of time up to date. It looks at each record once,
// and again only at a request whose outcome has changed.
type follower struct {
	session *Session
	listing Listing
	matcher *matcher
	// keys is only appended to or replaced, because published Rows share it.
	keys []Key
	// counts holds the number of unfiltered rows for each recordsPerCount records from countedFrom on.
	counts      []int
	countedFrom int64
	// open is the requests that may come to match, or cease to, when they are answered or settled.
	open []openRequest
}

type openRequest struct {
	number  int64
	outcome record.Outcome
}

func newFollower(s *Session, l Listing) *follower {
	m := s.newMatcher(l.Filter, l.Unit)
	if l.Filter.SharedOnly() { // the response could not change the answer
		m.loaded = Frames
	}
	return &follower{session: s, listing: l, matcher: m}
}

func (f *follower) run(j *Job[Rows]) {
	next, _ := f.listing.bounds(f.session)
	f.countedFrom = next
	preview := f.rows
	for {
		isLast := f.listing.isComplete(f.session)
		first, last := f.listing.bounds(f.session)
		f.forgetBefore(first)
		fresh := scan[Rows]{first: max(next, first), last: last, visit: f.visit, preview: preview}
		wanted := j.run(fresh) && f.review(j)
		if !wanted {
			return
		}
		j.finish(f.rows())
		if isLast || !j.restUntil(f.session.sourceEnded, previewPause) {
			return
		}
		next = max(next, last+1)
		preview = nil
	}
}

func (f *follower) rows() Rows {
	rows := Rows{Keys: slices.Clip(f.keys)}
	if f.listing.Filter == nil {
		rows.Of = len(rows.Keys)
		return rows
	}
	for _, count := range f.counts { // the oldest count may take in a few rows that have gone
		rows.Of += count
	}
	return rows
}

func (f *follower) visit(number int64) {
	head, held := f.session.Head(number)
	if !held {
		return
	}
	slot := int((number - f.countedFrom) / recordsPerCount)
	for len(f.counts) <= slot {
		f.counts = append(f.counts, 0)
	}
	f.counts[slot] += f.listing.Unit.unfilteredRowsOf(head)

	f.matcher.match(number, head, func(key Key, _ *field.Subject) { f.keys = append(f.keys, key) })
	if lacksResponse(head) && !f.listing.Filter.SharedOnly() {
		f.open = append(f.open, openRequest{number: number, outcome: head.Outcome})
	}
}

// lacksResponse reports whether a record is a request to which no response has come.
func lacksResponse(head store.Head) bool { return head.Type == record.Request && head.Partner == 0 }

// forgetBefore drops the rows of the records that have left the history.
func (f *follower) forgetBefore(first int64) {
	gone, _ := slices.BinarySearch(f.keys, keyOf(first))
	f.keys = f.keys[gone:]
	for len(f.counts) > 0 && f.countedFrom+recordsPerCount <= first {
		f.counts = f.counts[1:]
		f.countedFrom += recordsPerCount
	}
}

// review tests again the requests that have been answered or settled since they were last
// looked at. It reports whether the job is still wanted.
func (f *follower) review(j *Job[Rows]) bool {
	now := f.session.Status().Now
	changes := revision{old: f.keys}
	stillOpen := f.open[:0]
	visit := func(i int64) {
		request := f.open[i]
		head, held := f.session.Head(request.number)
		if !held {
			return
		}
		if lacksResponse(head) && now.Sub(head.Time) < answerable {
			stillOpen = append(stillOpen, openRequest{number: request.number, outcome: head.Outcome})
		}
		if lacksResponse(head) && head.Outcome == request.outcome {
			return
		}
		var rows []Key
		f.matcher.match(request.number, head, func(key Key, _ *field.Subject) { rows = append(rows, key) })
		changes.replace(request.number, rows)
	}
	wanted := j.run(scan[Rows]{first: 0, last: int64(len(f.open)) - 1, visit: visit})
	f.open = stillOpen
	f.keys = changes.result()
	return wanted
}

// revision makes a changed copy of some keys, and only if something does change.
type revision struct {
	old, revised []Key
	// copied is how many of old have been dealt with.
	copied  int
	changed bool
}

// replace sets the rows of a record. Calls must come in the order of the records.
func (r *revision) replace(number int64, rows []Key) {
	from, _ := slices.BinarySearch(r.old, keyOf(number))
	to, _ := slices.BinarySearch(r.old, keyOf(number+1))
	if slices.Equal(r.old[from:to], rows) {
		return
	}
	r.revised = append(r.revised, r.old[r.copied:from]...)
	r.revised = append(r.revised, rows...)
	r.copied = to
	r.changed = true
}

func (r *revision) result() []Key {
	if !r.changed {
		return r.old
	}
	return append(r.revised, r.old[r.copied:]...)
}
