package lag

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/model"
)

const (
	// LeastRise is the smallest growth of a lag that counts.
	LeastRise = 100
	// freshCommit is the oldest that a queue's latest commit may be for its lag to count: two missed, and some jitter.
	freshCommit = 12 * time.Second
)

// lagSpans are the times over which a rise is looked for, the longest first. A slow one shows only in the longer.
var lagSpans = [...]time.Duration{2 * time.Minute, 90 * time.Second, time.Minute, 45 * time.Second, 30 * time.Second}

// Rise is the growth of a group's lag on a topic over one span.
type Rise struct {
	From, To, Consumed int64
	Took               time.Duration
	// thirds is the growth in each third of that time.
	thirds [3]int64
	// Commits is the first and the last of each queue.
	Commits model.Evidence
	// Queues counts those whose lag rose. Worst is the one in which it rose most, by WorstRise.
	Queues    int64
	Worst     model.Queue
	WorstRise int64
}

// FreshPositions returns a group's positions in a topic whose lag is known from a fresh commit, and their total lag.
func FreshPositions(now capture.Time, group *model.Group, topic string) (positions []model.Position, lag int64) {
	for p := range group.PositionsIn(topic) {
		latest := p.Latest()
		if latest.Lag != model.UnknownLag && now.Sub(latest.Time) <= freshCommit {
			positions = append(positions, p)
			lag += latest.Lag
		}
	}
	return positions, lag
}

// SteadyRise reports whether a group works on some queues, and falls behind in them steadily.
// It asks each third of the time for a part of the rise, which a burst does not give.
func SteadyRise(positions ...model.Position) (Rise, bool) {
	for _, span := range lagSpans {
		found := measureRise(positions, span)
		growth := found.To - found.From
		if growth >= LeastRise && slices.Min(found.thirds[:]) >= growth/10 {
			return found, true
		}
	}
	return Rise{}, false
}

// measureRise adds up the queues that were followed for all of span and whose commits still advance.
// One that is first seen with a backlog adds no rise, and one that is stuck is another rule's.
func measureRise(positions []model.Position, span time.Duration) Rise {
	var sum Rise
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
		sum.From += start.Lag
		sum.To += latest.Lag
		sum.Consumed += latest.Done - start.Done
		sum.Took = max(sum.Took, latest.Time.Sub(start.Time))
		if latest.Lag > start.Lag {
			sum.Queues++
		}
		if latest.Lag-start.Lag > sum.WorstRise {
			sum.Worst = p.Queue()
			sum.WorstRise = latest.Lag - start.Lag
		}
		sum.Commits.Cite(start.Mark)
		sum.Commits.Cite(latest.Mark)
	}
	return sum
}
