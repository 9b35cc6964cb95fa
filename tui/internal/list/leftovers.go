package list

import (
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/record"
)

// isLeftover reports whether a row is an exchange whose request was not captured.
// A capture begins with many: the answers to the polls that were waiting.
func (m *Model) isLeftover(key query.Key) bool {
	head, _ := m.session.Head(key.Number())
	return m.unit == query.Exchanges && head.Type == record.Response && head.Partner == 0
}

// opening returns the row at which a list opens: the first from which leftovers do not crowd the screen.
func (m *Model) opening(rows []query.Key) int {
	const screenful, tolerated, farthest = 10, 1, 200
	if m.ctx.Scope.Filter != nil || m.place.order != query.ByTime {
		return 0
	}
	for first := 0; first < farthest && first+screenful <= len(rows); first++ {
		leftovers := 0
		for _, key := range rows[first : first+screenful] {
			if m.isLeftover(key) {
				leftovers++
			}
		}
		if leftovers <= tolerated && !m.isLeftover(rows[first]) {
			return first
		}
	}
	return 0
}
