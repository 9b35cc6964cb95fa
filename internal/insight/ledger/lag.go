package ledger

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/textfmt"
)

const (
	// A trend is read over trendSpan, or over what there is if that is at least minTrendSpan.
	trendSpan    = 30 * time.Second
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

// QueueLag is how far a group is behind in one queue.
type QueueLag struct {
	Group, Topic, Broker string // Broker is an address if no name was seen
	Queue                int32
	Client               string // its id or else its address; empty if unknown
	// SecondClient is another that reads the same queue in turns with Client, or is empty.
	SecondClient string
	// Broadcast consumers keep their offsets to themselves, so only Pulled tells how far they are.
	Broadcast bool
	// Pulled is where the latest pull began. Newest is the offset that the next message will get.
	Committed, Pulled, Newest, Lag Offset
	// AtLeast is set if no commit was seen, so that Lag has only the messages stored during the capture.
	AtLeast bool
	Trend   Trend
	Rate    float64 // the lag's change in messages a second, if HasRate

	committedAt capture.Time // 0 if unknown
	selected    bool
}

// HasRate reports whether enough commits were seen to give Rate.
func (q *QueueLag) HasRate() bool {
	measured := q.Trend == Steady || q.Trend == Rising || q.Trend == Falling || q.Trend == Stuck
	return measured && !q.Broadcast
}

// Outlook puts the trend into words, and says how much attention it deserves.
func (q *QueueLag) Outlook(now capture.Time) (string, textfmt.Tone) {
	switch {
	case q.Broadcast:
		return "broadcast", textfmt.Plain
	case q.Trend == Silent:
		return "no commit for " + textfmt.Duration(now.Sub(q.committedAt)), textfmt.Dim
	}
	return outlook(q.Trend, q.Rate)
}

func outlook(trend Trend, rate float64) (string, textfmt.Tone) {
	switch trend {
	case Unread:
		return "unread", textfmt.Bad
	case Refused:
		return "pulls refused", textfmt.Bad
	case Gone:
		return "group gone", textfmt.Bad
	case Silent:
		return "no commits", textfmt.Dim
	case Stuck:
		return movement(trend, rate), textfmt.Bad
	case Rising:
		return movement(trend, rate), textfmt.Warn
	case Falling:
		return movement(trend, rate), textfmt.Plain
	}
	return cmp.Or(string(trend), "?"), textfmt.Plain
}

func movement(trend Trend, rate float64) string { return fmt.Sprintf("%s %+.1f/s", trend, rate) }

// Lag returns the rows of EachLag.
func (c *Cluster) Lag() []QueueLag { return slices.Collect(c.EachLag()) }

// EachLag yields the queues that groups were seen to read or to leave unread, sorted by
// group, topic, broker and queue. Retry queues that never held a message are left out.
func (c *Cluster) EachLag() iter.Seq[QueueLag] {
	byName := func(a, b *GroupState) int { return cmp.Compare(a.Name, b.Name) }
	return func(yield func(QueueLag) bool) {
		var rows []QueueLag
		for _, group := range slices.SortedFunc(c.Groups(), byName) {
			rows = c.appendLag(rows[:0], group)
			slices.SortFunc(rows, compareQueues)
			for _, row := range rows {
				if row.selected && !yield(row) {
					return
				}
			}
		}
	}
}

func compareQueues(a, b QueueLag) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Queue, b.Queue))
}

// appendLag appends a group's rows in no order, whether they are selected or not.
func (c *Cluster) appendLag(rows []QueueLag, group *GroupState) []QueueLag {
	isUnread := map[Position]bool{}
	for _, unread := range c.Unread(group, UnreadAfter) {
		isUnread[unread.Position] = true
		rows = append(rows, c.unreadRow(group, &unread))
	}
	for _, reading := range group.Readings {
		abandoned := c.Abandoned(group, reading.Set)
		for p := range reading.Positions() {
			if !p.isWorthARow() || isUnread[p] {
				continue
			}
			row := c.lagOf(p)
			if abandoned && row.Trend == Silent {
				row.Trend = Gone
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *Cluster) unreadRow(group *GroupState, unread *UnreadQueue) QueueLag {
	row := QueueLag{
		Group:    group.Name,
		Topic:    unread.Topic,
		Broker:   unread.Broker,
		Queue:    unread.ID,
		Newest:   known(unread.Set.Queue(unread.ID).End),
		selected: c.match == nil || group.hasSelected(unread.Topic),
	}
	if unread.Position.Exists() {
		row = c.lagOf(unread.Position)
	}
	if !unread.Uncommitted {
		row.Client = ""
	}
	row.Lag = known(unread.Waiting)
	row.AtLeast = !row.Committed.Known
	row.Trend = Unread
	row.Rate = 0
	return row
}

// hasSelected reports whether the selection takes in the group's reading of a topic.
// A queue that the group never touches has no record of its own to decide that.
func (g *GroupState) hasSelected(topic string) bool {
	reads := false
	for _, reading := range g.Readings {
		if reading.Set.Topic != topic {
			continue
		}
		reads = true
		if slices.ContainsFunc(reading.places, func(p *place) bool { return p.is(selected) }) {
			return true
		}
	}
	return !reads && g.Seen.Selected
}

func (p Position) isWorthARow() bool {
	if p.place.readAt == 0 && p.place.committedAt == 0 {
		return false
	}
	isEmpty := p.place.committed <= 0 && p.newest().Value == 0
	return !isEmpty || !strings.HasPrefix(p.Reading.Set.Topic, codec.RetryPrefix)
}

// newest returns the queue's end. A commit may be more recent than the last word on that.
func (p Position) newest() Offset {
	queue := p.Reading.Set.Queue(p.place.id)
	if queue == nil {
		return Offset{}
	}
	return Offset{Value: max(queue.End, p.place.committed), Known: true}
}

// Lag returns how far the latest commit is behind the queue's end.
func (p Position) Lag() Offset {
	committed := p.Committed()
	newest := p.newest()
	if !committed.Known || !newest.Known {
		return Offset{}
	}
	return Offset{Value: newest.Value - committed.Value, Known: true}
}

// lagOf describes one position.
func (c *Cluster) lagOf(p Position) QueueLag {
	row := QueueLag{
		Group:       p.Group(),
		Topic:       p.Reading.Set.Topic,
		Broker:      p.Reading.Set.Broker,
		Queue:       p.place.id,
		Client:      p.Consumer(),
		Broadcast:   p.Reading.Group.Broadcasts,
		Committed:   p.Committed(),
		Pulled:      offsetOf(p.place.pulled),
		Newest:      p.newest(),
		Lag:         p.Lag(),
		committedAt: p.place.committedAt,
		selected:    p.IsSelected(),
	}
	if row.Lag.Known {
		row.Trend, row.Rate = p.trend(c.Clock.Now)
	}
	if p.place.is(refused) && c.Clock.Now.Sub(p.place.readAt) <= commitOverdue {
		row.Trend = Refused
	}
	row.SecondClient = p.secondReader(c.Clock.Now)
	return row
}

func (p Position) trend(now capture.Time) (Trend, float64) {
	latest := p.Latest()
	h := p.place.history
	switch {
	case now.Sub(latest.Time) > commitOverdue:
		return Silent, 0
	case h == nil && p.place.restedFor.duration() >= minTrendSpan:
		return Steady, 0
	case h == nil || len(h.samples) == 0 || latest.Time.Sub(h.samples[0].time) < minTrendSpan:
		return NoTrend, 0
	}
	then, wholeSpan := p.Before(trendSpan)
	if !wholeSpan {
		then = h.samples[0].unpack()
	}
	change := latest.Lag - then.Lag
	rate := float64(change) / latest.Time.Sub(then.Time).Seconds()
	if wholeSpan && then.Lag > 0 && then.Done == latest.Done {
		return Stuck, rate
	}
	return trendOf(change), rate
}

func trendOf(change int64) Trend {
	switch {
	case change >= trendNoise:
		return Rising
	case change <= -trendNoise:
		return Falling
	}
	return Steady
}
