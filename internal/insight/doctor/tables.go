package doctor

import (
	"time"

	"rmqsniff/internal/insight/recent"
)

// findingLife is how long a finding is kept after its last evidence.
const findingLife = 24 * time.Hour

// newFindings returns a table for what a rule has found.
func newFindings[K comparable, V any](d *Doctor, rule *Rule) *recent.Table[K, V] {
	table := recent.TableIn[K, V](d.pool, rule.ID+" findings", findingLife)
	table.Cheap = func(*V) bool { return false } // a finding never makes room for a newer one
	d.expired = append(d.expired, &table.Expired)
	return table
}

// newTable returns a table for what a rule follows, until that becomes a finding or its life ends.
func newTable[K comparable, V any](d *Doctor, what string, life time.Duration) *recent.Table[K, V] {
	return recent.TableIn[K, V](d.pool, what, life)
}

// newWindow returns a window on the latest messages.
func newWindow[V any](d *Doctor, what string, life time.Duration) *recent.Window[V] {
	return recent.WindowIn[V](d.pool, what, life)
}
