package doctor

import (
	"iter"
	"strconv"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
)

// quietTime is how long after its last evidence a case ends by itself.
const quietTime = time.Hour

// Cases holds what a rule has found, or may soon: a value V for each key K.
//
// A case ends when the rule closes it, or when it has not been opened for an hour. What
// the rule then says of it is kept as it stands. If its key comes up again, that is a new episode.
type Cases[K comparable, V any] struct {
	pass   *Pass
	report func(K, *V)
	open   *bounded.Table[K, episode[K, V]]
	// earlier counts the episodes that have ended with a finding.
	earlier *bounded.Table[K, int]
}

type episode[K comparable, V any] struct {
	key     K
	value   V
	earlier int
	isOpen  bool
}

// NewCases returns an empty set of cases. report is called for each of them whenever findings are wanted,
// and when it ends. It calls Pass.Report if the case is a finding, and must change nothing.
func NewCases[K comparable, V any](p *Pass, report func(K, *V)) *Cases[K, V] {
	c := &Cases[K, V]{
		pass:    p,
		report:  report,
		open:    NewTable[K, episode[K, V]](p, "findings", quietTime),
		earlier: NewTable[K, int](p, "counts of episodes", p.Lasting(model.JudgementLife)),
	}
	c.open.Cheap = func(*episode[K, V]) bool { return false } // a finding never makes room for a newer one
	c.open.Forgetting = c.end
	p.OnReport(func() {
		for e := range c.open.Values() {
			c.tell(e)
		}
	})
	return c
}

// Open returns a key's case, which is zero if it is new. If there is no room for a new one, it is not kept.
func (c *Cases[K, V]) Open(key K) *V {
	e := c.open.Touch(key)
	if !e.isOpen {
		e.key = key
		e.isOpen = true
		earlier := c.earlier.Get(key)
		if earlier != nil {
			e.earlier = *earlier
		}
	}
	return &e.value
}

// Get returns a key's case if it is open, or nil. It does not keep it from ending.
func (c *Cases[K, V]) Get(key K) *V {
	e := c.open.Get(key)
	if e == nil {
		return nil
	}
	return &e.value
}

// Close ends a case whose incident is over.
func (c *Cases[K, V]) Close(key K) { c.open.Delete(key) }

// Withdraw forgets a case that has turned out to be no incident.
func (c *Cases[K, V]) Withdraw(key K) {
	e := c.open.Get(key)
	if e != nil {
		e.isOpen = false
		c.open.Delete(key)
	}
}

// Len returns the number of open cases.
func (c *Cases[K, V]) Len() int { return c.open.Len() }

// All yields the open cases. The loop may close or withdraw the one it is given, and must open none.
func (c *Cases[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for key, e := range c.open.All() {
			if !yield(key, &e.value) {
				return
			}
		}
	}
}

// tell has the rule report on a case. A later episode's findings get a key of their own.
func (c *Cases[K, V]) tell(e *episode[K, V]) {
	out := c.pass.doctor.out
	before := len(out.drafts)
	c.report(e.key, &e.value)
	if e.earlier == 0 {
		return
	}
	for _, f := range out.drafts[before:] {
		f.Key += " #" + strconv.Itoa(e.earlier+1)
	}
}

func (c *Cases[K, V]) end(e *episode[K, V]) {
	if !e.isOpen {
		return
	}
	last := c.pass.doctor.ask(func() { c.tell(e) })
	c.pass.doctor.keep(last)
	if len(last.drafts) > 0 {
		*c.earlier.Touch(e.key) = e.earlier + 1
	}
}
