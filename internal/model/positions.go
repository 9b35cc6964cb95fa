package model

import (
	"time"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// placeCost includes the pointer to the place.
const placeCost = int(unsafe.Sizeof(place{}) + unsafe.Sizeof(&place{}))

// Position is how far a group has got in a queue. It is a small handle that may be kept and compared.
type Position struct {
	Reading *Reading
	place   *place
}

// place is what a Position refers to. A large broker has a million that are idle, so it is kept to
// 64 bytes. Only one that moves or falls behind gets a history.
type place struct {
	id    int32
	flags placeFlags
	// restedFor is how long its commits have repeated one offset with nothing to read, while it has no history.
	restedFor tenths
	// committed and pulled may be record.NoOffset.
	committed, pulled int64
	committedAt       capture.Time
	commitFrame       int64
	// reader sent the latest pull or commit, at readAt.
	reader  *Member
	readAt  capture.Time
	history *history
}

// tenths is a short time in tenths of a second.
type tenths uint16

const tenth = 100 * time.Millisecond

func (t tenths) duration() time.Duration { return time.Duration(t) * tenth }

type placeFlags uint8

const (
	selected       placeFlags = 1 << iota // some record about it passes the selection
	commitSelected                        // its latest commit does
	caughtUp                              // at its latest commit, the queue's end was known and reached
	refused                               // its latest pull was answered with an error
)

func (p *place) is(flag placeFlags) bool { return p.flags&flag != 0 }

func (p *place) set(flag placeFlags, on bool) {
	p.flags &^= flag
	if on {
		p.flags |= flag
	}
}

// Sample is a queue's offsets at the moment of a commit. Lag read at other
// times saws up and down with the pauses between commits.
type Sample struct {
	Mark
	// Done is the committed offset. Between the checkpoints of a pull consumer it moves on with the pulls.
	Done int64
	// Lag is how far Done is behind the queue's end, or UnknownLag.
	Lag int64
}

// UnknownLag is a Sample's lag while the queue's end is unknown.
const UnknownLag = -1

// Exists reports whether p refers to a position at all.
func (p Position) Exists() bool { return p.place != nil }

// Group returns the name of the group.
func (p Position) Group() string { return p.Reading.Group.Name }

// Queue returns the queue.
func (p Position) Queue() Queue {
	return Queue{Topic: p.Reading.Set.Topic, Broker: p.Reading.Set.broker.Label, ID: p.place.id}
}

// Committed returns the latest committed offset.
func (p Position) Committed() Offset { return offsetOf(p.place.committed) }

// Pulled returns the offset at which the latest pull began.
func (p Position) Pulled() Offset { return offsetOf(p.place.pulled) }

// Latest returns the most recent commit. Its Time is 0 if none was seen.
func (p Position) Latest() Sample {
	sample := Sample{
		Mark: Mark{Frame: p.place.commitFrame, Time: p.place.committedAt, Selected: p.place.is(commitSelected)},
		Done: p.place.committed,
		Lag:  UnknownLag,
	}
	h := p.place.history
	switch {
	case h != nil:
		sample.Done = h.done
		sample.Lag = h.lag
	case p.place.is(caughtUp):
		sample.Lag = 0
	}
	return sample
}

// IsSelected reports whether some record about the position passes the selection.
func (p Position) IsSelected() bool { return p.place.is(selected) }

// Reader returns the member that sent the latest pull or commit, or nil.
func (p Position) Reader() *Member { return p.place.reader }

// ReadAt returns the time of the latest pull or commit, or 0.
func (p Position) ReadAt() capture.Time { return p.place.readAt }

// Growth returns the messages that the queue has taken, or nil.
func (p Position) Growth() *Growth {
	queue := p.Reading.Set.Queue(p.place.id)
	if queue == nil {
		return nil
	}
	return queue.Growth
}

// Consumer names the client that reads the queue: by its id, or else by its address. It is empty if there is none.
func (p Position) Consumer() string {
	if p.place.reader == nil {
		return ""
	}
	return p.place.reader.Name()
}

// commit takes a committed offset.
func (m *Model) commit(r *record.Record, p Position, offset int64) {
	queue := p.Reading.Set.Queue(p.place.id)
	moves := p.place.committedAt != 0 && offset != p.place.committed
	isBehind := queue != nil && queue.End > offset
	if moves || isBehind {
		m.historyOf(p)
	}
	mark := m.Mark(r)
	if p.place.history != nil {
		m.sample(p, mark, offset, queue)
	} else {
		p.place.rest(r.Time, queue != nil && !isBehind)
	}
	p.place.committed = offset
	p.place.committedAt = r.Time
	p.place.commitFrame = r.Number
	p.place.set(commitSelected, mark.Selected)
}

// rest takes a commit at a place without a history.
func (p *place) rest(now capture.Time, atEnd bool) {
	if atEnd && p.is(caughtUp) {
		// Each time is rounded by itself, so that short pauses add up.
		pause := int64(now)/int64(tenth) - int64(p.committedAt)/int64(tenth)
		p.restedFor = tenths(min(int64(p.restedFor)+max(pause, 0), int64(historySpan/tenth)))
	} else {
		p.restedFor = 0
	}
	p.set(caughtUp, atEnd)
}
