// Package doctor names incidents from the record stream: what is wrong, who is
// at fault, how the packets show it, and what to do. It says only what they
// show, so something missing from a capture never becomes an accusation.
package doctor

import (
	"cmp"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/budget"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// defaultSlow is a third of a client's usual timeout.
const defaultSlow = time.Second

const (
	// reviewPause is how often the rules look at what only time can tell.
	reviewPause = 5 * time.Second
	// heartbeatPeriod is how often clients announce their subscriptions and refresh their routes.
	heartbeatPeriod = 30 * time.Second
)

// Options adjust a Doctor. The zero value gives the defaults.
type Options struct {
	// Slow is how long a wait must be to count as slow.
	Slow   time.Duration
	Memory budget.Budget
}

// Doctor is a record.Sink. Its methods must be called on the goroutine that
// feeds it. What they return is a copy, and may be handed to another.
type Doctor struct {
	hooks
	cluster   *ledger.Cluster
	site      site
	tally     tally
	replicas  replicas
	hostNames hostNames
	delivery  delivery
	slow      time.Duration
	pool      *recent.Pool // of the rules' tables

	run      record.Report // the latest
	reviewed capture.Time
	// lastGap is when the capture last lost packets.
	lastGap capture.Time
	// expired points at each table's count of the findings that have outlived it.
	expired []*int64
}

// New returns a Doctor with every rule.
func New(options Options) *Doctor {
	d := &Doctor{
		cluster: ledger.New(),
		slow:    cmp.Or(options.Slow, defaultSlow),
	}
	d.cluster.SetBudget(options.Memory)
	d.pool = recent.NewPool(&d.cluster.Clock, options.Memory.For(budget.Rules), "findings may be missing")
	for _, start := range watchers {
		start(d)
	}
	return d
}

// Cluster returns the ledger that the Doctor feeds.
func (d *Doctor) Cluster() *ledger.Cluster { return d.cluster }

// Select narrows Findings to those for which some record of evidence matches.
// The rules still see every record. It must be called before the first.
func (d *Doctor) Select(match func(*record.Record) bool) { d.cluster.Select(match) }

// Record implements record.Sink.
func (d *Doctor) Record(r *record.Record) {
	d.reviewBeforeLeap(r.Time)
	change := d.cluster.Apply(r)
	if d.now() == 0 { // the capture begins with an event, which does not move the ledger's clock
		d.cluster.Clock.Advance(r.Time)
	}
	if r.Type == record.Gap && r.Detail == record.GapLost {
		d.lastGap = max(d.lastGap, r.Time)
	}
	d.handOut(r, change)
	d.reviewIfDue()
}

// Settled implements record.Sink.
func (d *Doctor) Settled(r *record.Record) { callEach(d.settled, r) }

// Ended implements record.Sink.
func (d *Doctor) Ended(conn *record.Conn) {
	callEach(d.ended, conn)
	d.cluster.Ended(conn)
}

// Progress implements record.Sink.
func (d *Doctor) Progress(report *record.Report) error {
	d.reviewBeforeLeap(report.Now)
	if report.Capture.Dropped > d.run.Capture.Dropped {
		d.lastGap = max(d.lastGap, report.Now)
	}
	d.run = *report
	err := d.cluster.Progress(report)
	if report.Final {
		d.review()
	} else {
		d.reviewIfDue()
	}
	return err
}

// reviewBeforeLeap lets the rules look at their tables before a long pause, as between two files, empties them.
func (d *Doctor) reviewBeforeLeap(to capture.Time) {
	if to.Sub(d.now()) >= heartbeatPeriod {
		d.review()
	}
}

// reviewIfDue goes by the clock and not by the latest review, so that an excerpt is reviewed when its whole capture is.
func (d *Doctor) reviewIfDue() {
	const pause = capture.Time(reviewPause)
	if d.now()/pause != d.reviewed/pause {
		d.review()
	}
}

func (d *Doctor) review() {
	d.reviewed = d.now()
	for _, review := range d.reviews {
		review()
	}
}

func (d *Doctor) now() capture.Time { return d.cluster.Clock.Now }

// certain reports whether the capture has ended, or has gone on for that long since then.
func (d *Doctor) certain(since capture.Time, wait time.Duration) bool {
	return d.run.Final || d.now().Sub(since) >= wait
}

func (d *Doctor) mark(r *record.Record) ledger.Mark { return d.cluster.Mark(r) }
