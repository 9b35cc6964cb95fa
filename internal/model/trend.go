package model

import (
	"time"

	"rmqsniff/capture"
)

const (
	// TrendSpan is the time over which a trend is read, or what there is of it if that is at least minTrendSpan.
	TrendSpan    = 30 * time.Second
	minTrendSpan = 4 * time.Second
	// A lag that changes by less than this is steady: some messages are always being worked on.
	trendNoise = 10
	// commitOverdue is three missed commits.
	commitOverdue = 16 * time.Second
)

// Trend is where a lag is heading.
type Trend string

// The trends.
const (
	NoTrend Trend = "" // too few commits were seen
	Steady  Trend = "steady"
	Rising  Trend = "rising"
	Falling Trend = "falling"
	Stuck   Trend = "stuck"   // commits repeat one offset, with messages waiting
	Silent  Trend = "silent"  // commits are no longer seen, so the committed offset may be out of date
	Unread  Trend = "unread"  // the queue takes messages, and the group passes it by
	Gone    Trend = "gone"    // the group has no member left
	Refused Trend = "refused" // the broker answers its pulls with an error
)

// Newest returns the offset that the queue's next message will get. A commit may be more recent than the last word on that.
func (p Position) Newest() Offset {
	queue := p.Reading.Set.Queue(p.place.id)
	if queue == nil {
		return Offset{}
	}
	return Known(max(queue.End, p.place.committed))
}

// Lag returns how far the latest commit is behind the queue's end.
func (p Position) Lag() Offset {
	committed := p.Committed()
	newest := p.Newest()
	if !committed.Known || !newest.Known {
		return Offset{}
	}
	return Known(newest.Value - committed.Value)
}

// Trend returns where the lag is heading, and its change in messages a second.
func (p Position) Trend(now capture.Time) (Trend, float64) {
	latest := p.Latest()
	h := p.place.history
	switch {
	case p.place.is(refused) && now.Sub(p.place.readAt) <= commitOverdue:
		return Refused, 0
	case !p.Lag().Known:
		return NoTrend, 0
	case now.Sub(latest.Time) > commitOverdue:
		return Silent, 0
	case h == nil && p.place.restedFor.duration() >= minTrendSpan:
		return Steady, 0
	case h == nil || len(h.samples) == 0 || latest.Time.Sub(h.samples[0].time) < minTrendSpan:
		return NoTrend, 0
	}
	then, wholeSpan := p.Before(TrendSpan)
	if !wholeSpan {
		then = h.samples[0].unpack()
	}
	change := latest.Lag - then.Lag
	rate := float64(change) / latest.Time.Sub(then.Time).Seconds()
	if wholeSpan && then.Lag > 0 && then.Done == latest.Done {
		return Stuck, rate
	}
	return TrendOf(change), rate
}

// TrendOf names a change of lag over TrendSpan.
func TrendOf(change int64) Trend {
	switch {
	case change >= trendNoise:
		return Rising
	case change <= -trendNoise:
		return Falling
	}
	return Steady
}
