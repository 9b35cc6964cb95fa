package query

import (
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/model"
)

// LagCharting asks for consumers' lag over time.
type LagCharting struct {
	Scope
	Slots int
}

// LagTimeline answers a LagCharting.
type LagTimeline struct {
	Axis Axis
	// Sums holds the lag at the end of each slot, over the queues for which some record matches the filter.
	Sums []model.Offset
}

// ChartLag starts to replay the history, and keeps the result up to date.
func (s *Session) ChartLag(q LagCharting) *Job[LagTimeline] {
	withEarlier := q.Scope
	withEarlier.Range.From = 0 // the lag in a range depends on what came before
	return repeat(s, withEarlier, func(last int64) pass[LagTimeline] {
		axis := q.axis(s, q.Slots)
		m := s.newModel(q.Filter)
		m.Require(model.Topology)
		p := s.newReplay(m)
		var sums []model.Offset
		visit := func(number int64) {
			head, _ := s.Head(number)
			sums = fillSums(m, sums, axis.SlotOf(head.Time))
			p.feed(number)
			if number == last {
				sums = fillSums(m, sums, axis.Slots)
			}
		}
		result := func() LagTimeline {
			all := make([]model.Offset, axis.Slots)
			copy(all, sums)
			return LagTimeline{Axis: axis, Sums: all}
		}
		return pass[LagTimeline]{visit: visit, result: result}
	})
}

// fillSums gives the present lag to the slots before end that have none yet.
func fillSums(m *model.Model, sums []model.Offset, end int) []model.Offset {
	if len(sums) >= end {
		return sums
	}
	sum := lag.Total(m)
	for len(sums) < end {
		sums = append(sums, sum)
	}
	return sums
}
