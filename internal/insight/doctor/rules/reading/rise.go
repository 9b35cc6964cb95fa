package reading

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
)

const (
	lagGrowth = 100
	// freshCommit is the oldest that a queue's latest commit may be for its lag to count: two missed, and some jitter.
	freshCommit = 12 * time.Second
)

// lagSpans are the times over which a rise is looked for, the longest first. A slow one shows only in the longer.
var lagSpans = [...]time.Duration{2 * time.Minute, 90 * time.Second, time.Minute, 45 * time.Second, 30 * time.Second}

// rise is the growth of a group's lag on a topic over one span.
type rise struct {
	from, to, consumed int64
	took               time.Duration
	// thirds is the growth in each third of that time.
	thirds [3]int64
	// commits is the first and the last of each queue.
	commits doctor.Evidence
	// queues counts those whose lag rose. worst is the one in which it rose most, by worstRise.
	queues    int64
	worst     model.Queue
	worstRise int64
}

// freshPositions returns a group's positions in a topic whose lag is known from a fresh commit, and their total lag.
func freshPositions(now capture.Time, group *model.Group, topic string) (positions []model.Position, lag int64) {
	for p := range group.PositionsIn(topic) {
		latest := p.Latest()
		if latest.Lag != model.UnknownLag && now.Sub(latest.Time) <= freshCommit {
			positions = append(positions, p)
			lag += latest.Lag
		}
	}
	return positions, lag
}

// steadyRise reports whether a group works on some queues, and falls behind in them steadily.
// It asks each third of the time for a part of the rise, which a burst does not give.
func steadyRise(positions ...model.Position) (rise, bool) {
	for _, span := range lagSpans {
		found := measureRise(positions, span)
		growth := found.to - found.from
		if growth >= lagGrowth && slices.Min(found.thirds[:]) >= growth/10 {
			return found, true
		}
	}
	return rise{}, false
}

// measureRise adds up the queues that were followed for all of span and whose commits still advance.
// One that is first seen with a backlog adds no rise, and one that is stuck is another rule's.
func measureRise(positions []model.Position, span time.Duration) rise {
	var sum rise
	for _, p := range positions {
		latest := p.Latest()
		start, followed := p.Before(span)
		half, _ := p.Before(span / 2)
		advances := start.Done <= half.Done && half.Done < latest.Done
		if !followed || !advances || p.OnlySkips(start.Time) {
			continue
		}
		second, _ := p.Before(span * 2 / 3)
		third, _ := p.Before(span / 3)
		sum.thirds[0] += second.Lag - start.Lag
		sum.thirds[1] += third.Lag - second.Lag
		sum.thirds[2] += latest.Lag - third.Lag
		sum.from += start.Lag
		sum.to += latest.Lag
		sum.consumed += latest.Done - start.Done
		sum.took = max(sum.took, latest.Time.Sub(start.Time))
		if latest.Lag > start.Lag {
			sum.queues++
		}
		if latest.Lag-start.Lag > sum.worstRise {
			sum.worst = p.Queue()
			sum.worstRise = latest.Lag - start.Lag
		}
		sum.commits.Cite(start.Mark)
		sum.commits.Cite(latest.Mark)
	}
	return sum
}
