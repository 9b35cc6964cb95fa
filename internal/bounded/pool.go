// Package bounded holds what a long run remembers: tables, windows and caches.
//
// All that grows with the traffic is charged to one Pool, which is --memory. Each user has a
// Share of it, and takes memory only as it needs it. When there is no more, it gives up what
// is least valuable, keeps what it has in place of churning, and reports a Shortage.
package bounded

import (
	"runtime"
	"sync/atomic"

	"rmqsniff/internal/prose"
)

// Budget is the number of bytes that a run may take.
type Budget int64

const (
	// Default holds a broker with 20,000 connections, 1,280,000 open polls, 5,000 groups and 100,000 queues.
	Default Budget = 1 << 30
	// Least is the smallest budget that is accepted.
	Least Budget = 32 << 20
)

// Percent is a part of the budget.
type Percent int

// The most that each kind of share may take. They come to more than the budget, and the pool keeps their sum to Whole.
const (
	// Whole leaves the rest of the budget to the garbage collector.
	Whole Percent = 80
	// Pipeline is for TCP connections and for the requests that await their response.
	// Connections may take most of it, since a connection that is let go loses its requests too.
	Pipeline    Percent = 46
	Connections Percent = 36 // part of Pipeline
	Topology    Percent = 14 // servers, routes, queues, groups and members
	Messages    Percent = 15 // messages that are not finished
	StoredIDs   Percent = 15 // the ids of those that were stored lately
	Books       Percent = 20 // stored messages, until each group is done with them
	Rules       Percent = 10 // what the doctor's rules remember
	Results     Percent = 10 // a table beside the model: metric labels, held-back rows, stories
	Sole        Percent = 34 // a table that is all that its command keeps: statistics, a sorted list
)

// Pool is the memory of one run. It may be used from several goroutines.
type Pool struct {
	budget Budget
	used   atomic.Int64
}

// NewPool returns an empty pool.
func NewPool(budget Budget) *Pool { return &Pool{budget: budget} }

// OrDefault returns the pool, or a new one with the default budget if it is nil.
func (p *Pool) OrDefault() *Pool {
	if p == nil {
		return NewPool(Default)
	}
	return p
}

// Bytes returns the size of a part of the budget.
func (p *Pool) Bytes(part Percent) int { return int(int64(p.OrDefault().budget) / 100 * int64(part)) }

// Share is one user's account in a pool. Only one goroutine may use it at a time.
type Share struct {
	pool        *Pool
	most, whole int
	guaranteed  int
	held        *atomic.Int64
}

// guaranteedPart is the part of its most that a share may take even when the others have used the pool up.
const guaranteedPart = 8

// Share opens an account that may grow to a part of the budget. What it holds returns to the pool when it is no longer referred to.
func (p *Pool) Share(most Percent) *Share {
	p = p.OrDefault()
	s := &Share{
		pool:       p,
		most:       p.Bytes(most),
		whole:      p.Bytes(Whole),
		guaranteed: p.Bytes(most) / guaranteedPart,
		held:       new(atomic.Int64),
	}
	runtime.AddCleanup(s, func(held *atomic.Int64) { p.used.Add(-held.Load()) }, s.held)
	return s
}

// Held returns the bytes that the share has taken.
func (s *Share) Held() int { return int(s.held.Load()) }

// Limit returns the most that the share may hold while the others hold what they do.
func (s *Share) Limit() int {
	heldByOthers := int(s.pool.used.Load()) - s.Held()
	return min(s.most, max(s.whole-heldByOthers, s.guaranteed))
}

// Fits reports whether there is room for that many more bytes.
func (s *Share) Fits(bytes int) bool { return s.Held()+bytes <= s.Limit() }

// IsOverdrawn reports whether the share holds more than it may.
func (s *Share) IsOverdrawn() bool { return !s.Fits(0) }

// Add charges bytes whether they fit or not. A negative number gives them back.
func (s *Share) Add(bytes int) {
	if bytes != 0 {
		s.held.Add(int64(bytes))
		s.pool.used.Add(int64(bytes))
	}
}

// Take charges bytes if they fit, and reports whether they did.
func (s *Share) Take(bytes int) bool {
	fits := s.Fits(bytes)
	if fits {
		s.Add(bytes)
	}
	return fits
}

// Set is Add for a user that counts its own bytes.
func (s *Share) Set(bytes int) { s.Add(bytes - s.Held()) }

// Shortage says what was given up because there was no more memory.
type Shortage struct {
	What  prose.Format // a plural noun, such as "open polls"; also a metric's label
	Count int64
	// Effect says how the result may differ, as in "their responses show no request".
	Effect prose.Format
}

// Text is the sentence for the user.
func (s Shortage) Text() prose.Text {
	return prose.Textf("limit reached: gave up %d %s, so %s; raise --memory", s.Count, s.What, s.Effect)
}

// String is Text in the language of results.
func (s Shortage) String() string { return s.Text().String() }
