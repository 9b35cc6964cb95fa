package diff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// Direction says in which way something changed.
type Direction string

// The directions.
const (
	Slower Direction = "slower"
	Faster Direction = "faster"
	More   Direction = "more"
	Fewer  Direction = "fewer"
	New    Direction = "new"
	Gone   Direction = "gone"
	Errors Direction = "errors"
	Config Direction = "config"
)

// Change is one difference between two captures.
type Change struct {
	Direction Direction
	Subject   string
	Summary   string // a sentence that names the subject too
	Tone      textfmt.Tone
	size      float64
}

// A change without a ratio of its own ranks like one by this factor.
const (
	presenceFactor = 8
	settingFactor  = 8
	// settingEvents is how many events a changed setting is taken to affect.
	settingEvents = 100
)

// sizeOf ranks a change by its factor and by how much traffic it affects, both on a log scale.
func sizeOf(factor float64, events int64) float64 {
	const largestFactor = 1000
	bits := min(math.Abs(math.Log2(factor)), math.Log2(largestFactor))
	return bits * math.Log2(float64(events)+2)
}

// comparison collects the changes from one profile to another.
type comparison struct {
	before, after *Profile
	changes       []Change
}

// Result is what changed.
type Result struct {
	// Changes has the largest first.
	Changes []Change
	// Notes say what the changes can be trusted for.
	Notes prose.Sentences
	// Partial is set if memory was too short to compare everything.
	Partial bool
}

// Compare says what changed from one capture to another.
func Compare(before, after *Profile) Result {
	c := comparison{before: before, after: after}
	for s, then := range before.activities {
		c.compareActivity(s, then, after.activities[s])
	}
	for s, now := range after.activities {
		if before.activities[s] == nil {
			c.compareActivity(s, nil, now)
		}
	}
	for key, then := range before.settings {
		now, known := after.settings[key]
		if known && !slices.Equal(then, now) {
			c.compareSetting(key, then, now)
		}
	}
	slices.SortFunc(c.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.size, a.size), strings.Compare(a.Summary, b.Summary))
	})
	// Several name servers may give the same route.
	changes := slices.Compact(c.changes)
	return Result{Changes: changes, Notes: c.notes(), Partial: c.dropped() > 0}
}

// dropped counts what the two sides had no memory for.
func (c *comparison) dropped() int64 { return c.before.dropped + c.after.dropped }

func (c *comparison) notes() prose.Sentences {
	var notes prose.Sentences
	places := c.placesNote()
	if !places.IsEmpty() {
		notes = append(notes, places)
	}

	shorter := min(c.before.span, c.after.span)
	if shorter < model.HeartbeatPeriod {
		notes.Add("one capture is only %s long, so small changes and those of subscriptions and routes may be missed; capture a minute or more", shorter)
	}
	dropped := c.dropped()
	if dropped > 0 {
		shortage := bounded.Shortage{What: "sightings of topics, groups and clients", Count: dropped, Effect: "changes in those are missing"}
		notes = append(notes, shortage.Text())
	}
	return notes
}

// compareActivity takes nil for a side that does not show the subject.
func (c *comparison) compareActivity(s subject, then, now *activity) {
	// A side that ran short of memory may have shown it all the same.
	droppedBefore := then == nil && c.before.dropped > 0
	droppedAfter := now == nil && c.after.dropped > 0
	if droppedBefore || droppedAfter {
		return
	}
	then = cmp.Or(then, &activity{})
	now = cmp.Or(now, &activity{})
	name := s.describe(cmp.Or(now.label, then.label))

	c.compareFailures(name, then, now)
	if then.events.total == 0 || now.events.total == 0 {
		c.comparePresence(s, name, then, now)
		return
	}
	c.compareLatency(name, then, now)
	c.compareSizes(s, then, now)
	hasOwnRate := s.countsMessages() || s.kind == requests && !now.fetches
	if hasOwnRate {
		c.compareRate(s, name, then, now)
	}
}

// describe names a subject in a sentence. label is the name of its address, if it has one.
func (s subject) describe(label string) string {
	if label != "" {
		label = " (" + label + ")"
	}
	switch {
	case s.kind == sends && s.topic == "":
		return prose.Sprintf("sends to an unknown topic")
	case s.kind == sends:
		return prose.Sprintf("sends to %s", s.topic)
	case s.kind == deliveries:
		return prose.Sprintf("deliveries from %s to group %s", s.topic, s.name)
	case s.kind == requests:
		return prose.Sprintf("%s requests", s.name)
	case s.kind == server:
		return prose.Sprintf("server %s", s.address.String()+label)
	case s.kind == client:
		return prose.Sprintf("client %s", s.address.Addr().String()+label)
	case s.kind == producerGroup:
		return prose.Sprintf("producer group %s", s.name)
	}
	return prose.Sprintf("consumer group %s", s.name)
}

func (s subject) countsMessages() bool { return s.kind == sends || s.kind == deliveries }

// rate writes how many of a subject's events there are.
func (s subject) rate(perSecond float64) string {
	if s.countsMessages() {
		return prose.Sprintf("%s messages a second", rounded(perSecond))
	}
	return prose.Sprintf("%s requests a second", rounded(perSecond))
}
