package bounded

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

// Forever is the life of entries that go only when memory is short.
const Forever = 100 * 365 * 24 * time.Hour

// store is a Table or a Window.
type store interface {
	expire()
	// shed forgets one entry of little value, and reports whether it found one.
	shed() bool
	shortage() Shortage
}

// Clock tells tables the capture time.
type Clock struct {
	Now    capture.Time
	swept  capture.Time
	stores []store
}

// Advance sets the time. About once a second it forgets what has outlived its table's life.
func (c *Clock) Advance(now capture.Time) {
	c.Now = now
	if now.Sub(c.swept).Abs() < time.Second {
		return
	}
	c.swept = now
	for _, s := range c.stores {
		s.expire()
	}
}

// Shortages says what the tables have given up for lack of memory.
func (c *Clock) Shortages() []Shortage {
	var shortages []Shortage
	for _, s := range c.stores {
		shortage := s.shortage()
		if shortage.Count > 0 {
			shortages = append(shortages, shortage)
		}
	}
	return shortages
}

// Shelf is several tables with one share. They make room for each other.
type Shelf struct {
	clock  *Clock
	share  *Share
	effect prose.Format
	stores []store
}

// reservedPart is the part of a shelf that each table may take even when the others have
// used it up, so that a flood of one kind of thing does not blind a reader to the rest.
const reservedPart = 128

// NewShelf returns a shelf without tables. The effect completes a Shortage of any of them.
func NewShelf(clock *Clock, share *Share, effect prose.Format) *Shelf {
	return &Shelf{clock: clock, share: share, effect: effect}
}

func (s *Shelf) add(table store) {
	s.stores = append(s.stores, table)
	s.clock.stores = append(s.clock.stores, table)
}

// fits reports whether a table that holds some bytes may take more.
func (s *Shelf) fits(held, more int) bool {
	return held+more <= s.share.most/reservedPart || s.share.Fits(more)
}

// shed makes one of the tables forget an entry of little value.
func (s *Shelf) shed() bool {
	for _, table := range s.stores {
		if table.shed() {
			return true
		}
	}
	return false
}
