package query

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/record"
)

// Cluster starts to work out the cluster as it stands at the end of a scope, and keeps it
// up to date. The traffic is that within the scope. It looks at each record once.
func (s *Session) Cluster(scope Scope) *Job[traffic.Cluster] {
	return startJob(s.ctx, s, func(j *Job[traffic.Cluster]) {
		m := s.newModel(scope.Filter)
		inScope := func(r *record.Record) bool { return r.Time >= scope.Range.From && m.Selects(r) }
		f := &clusterFollower{session: s, scope: scope, replay: s.newReplay(m), counter: traffic.New(m, inScope)}
		f.run(j)
	})
}

type clusterFollower struct {
	session *Session
	scope   Scope
	replay  *replay
	counter *traffic.Counter
	// reached is the time of the latest record that was looked at.
	reached capture.Time
	// open is the requests that may still turn out to get no response.
	open []int64
}

func (f *clusterFollower) run(j *Job[traffic.Cluster]) {
	withEarlier := f.scope
	withEarlier.Range.From = 0 // members and offsets depend on what came before the range
	var next int64
	preview := func() traffic.Cluster { return f.snapshot(f.reached) }
	for {
		isLast := f.scope.isComplete(f.session)
		now := f.scope.axis(f.session, 1).To
		first, last := withEarlier.bounds(f.session)
		fresh := scan[traffic.Cluster]{first: max(next, first), last: last, visit: f.visit, preview: preview}
		if !j.run(fresh) {
			return
		}
		began := time.Now()
		if !f.review(j) {
			return
		}
		j.finish(f.snapshot(max(now, f.reached)))
		if isLast || !j.restAfter(began) {
			return
		}
		next = max(next, last+1)
		preview = nil
	}
}

func (f *clusterFollower) visit(number int64) {
	r := f.replay.feed(number)
	if r == nil {
		return
	}
	f.reached = max(f.reached, r.Time)

	if r.Type == record.Request && r.Outcome == record.Open {
		f.open = append(f.open, number)
	}
}

// review counts the requests that have been given up since they were looked at. It reports whether the job is still wanted.
func (f *clusterFollower) review(j *Job[traffic.Cluster]) bool {
	stillOpen := f.open[:0]
	visit := func(i int64) {
		number := f.open[i]
		head, held := f.session.Head(number)
		switch {
		case !held:
		case head.Outcome == record.Open && lacksResponse(head):
			stillOpen = append(stillOpen, number)
		case head.Outcome == record.Unanswered:
			f.replay.settle(number)
		}
	}
	wanted := j.run(scan[traffic.Cluster]{first: 0, last: int64(len(f.open)) - 1, visit: visit})
	f.open = stillOpen
	return wanted
}

func (f *clusterFollower) snapshot(now capture.Time) traffic.Cluster {
	f.replay.advance(now, false)
	return f.counter.Cluster()
}
