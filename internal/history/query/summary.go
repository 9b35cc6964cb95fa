package query

import (
	"math"
	"slices"
	"strings"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/record"
)

// Grouping asks for statistics.
type Grouping struct {
	Scope
	By string // the names of fields, separated by commas
}

// Summary answers a Grouping.
type Summary struct {
	By []string
	// Groups begins with that of all exchanges, which has no Key. The largest follow first.
	Groups []Group
	// Axis is that of each Shape.
	Axis Axis
	// Incomplete says that some groups' figures may be too low, because part of them was counted under Other.
	Incomplete bool
}

// Group is the figures of some exchanges.
type Group struct {
	stats.Row
	Shape
	// Filter selects them. It is empty for all, and for Other.
	Filter string
	// Span is the time over which they were counted.
	Span time.Duration
}

// TimelineSlots is the number of equal parts of the capture that a Shape counts.
const TimelineSlots = 120

// LatencyBounds are where the buckets of a histogram end. One more bucket takes the rest.
var LatencyBounds = [...]time.Duration{
	100 * time.Microsecond, 300 * time.Microsecond,
	time.Millisecond, 3 * time.Millisecond,
	10 * time.Millisecond, 30 * time.Millisecond,
	100 * time.Millisecond, 300 * time.Millisecond,
	time.Second, 3 * time.Second,
	10 * time.Second,
}

// Shape is how a group's exchanges are spread over time, and by how long they took.
type Shape struct {
	// Requests counts those of each slot of time, and Slowest has their longest latency in microseconds.
	Requests, Slowest [TimelineSlots]int32
	Latencies, Holds  [len(LatencyBounds) + 1]int32
}

func (shape *Shape) add(slot int, response *record.Record) {
	shape.Requests[slot]++
	if response == nil {
		return
	}
	elapsed, _ := response.Elapsed()
	bucket, _ := slices.BinarySearch(LatencyBounds[:], elapsed+1)
	if response.Poll {
		shape.Holds[bucket]++
	} else {
		shape.Latencies[bucket]++
		shape.Slowest[slot] = max(shape.Slowest[slot], int32(min(elapsed.Microseconds(), math.MaxInt32)))
	}
}

// maxGroupBytes bounds the table of groups. Their shapes take a few times as much again.
const maxGroupBytes = 8 << 20

// Summarise starts to count, and keeps the figures up to date.
func (s *Session) Summarise(q Grouping) *Job[Summary] {
	var by []*field.Field
	for name := range strings.SplitSeq(q.By, ",") {
		by = append(by, field.Named(name))
	}
	return repeat(s, q.Scope, func(int64) pass[Summary] {
		c := &counter{by: by, groups: stats.NewGroups(by, min(s.memory.Bytes(bounded.Results), maxGroupBytes)), shapes: map[*stats.Group]*Shape{}}
		c.groups.Folded = c.fold
		c.axis = q.axis(s, TimelineSlots)
		return pass[Summary]{
			visit:  s.newMatcher(q.Filter, Exchanges, by...).visitor(c.add),
			result: c.summary,
		}
	})
}

type counter struct {
	by         []*field.Field
	groups     *stats.Groups
	shapes     map[*stats.Group]*Shape
	all, other Shape
	axis       Axis
}

func (c *counter) add(_ Key, s *field.Subject) {
	if !s.IsRequest() {
		return
	}
	slot := c.axis.SlotOf(s.Time)
	c.shapeOf(c.groups.Add(s)).add(slot, s.Partner)
	c.all.add(slot, s.Partner)
}

func (c *counter) shapeOf(g *stats.Group) *Shape {
	if g.Other {
		return &c.other
	}
	if c.shapes[g] == nil {
		c.shapes[g] = &Shape{}
	}
	return c.shapes[g]
}

// fold moves the shape of a group that there is no more room for into that of the others.
func (c *counter) fold(g *stats.Group) {
	shape := c.shapes[g]
	if shape == nil {
		return
	}
	delete(c.shapes, g)
	for slot := range TimelineSlots {
		c.other.Requests[slot] += shape.Requests[slot]
		c.other.Slowest[slot] = max(c.other.Slowest[slot], shape.Slowest[slot])
	}
	for bucket := range shape.Latencies {
		c.other.Latencies[bucket] += shape.Latencies[bucket]
		c.other.Holds[bucket] += shape.Holds[bucket]
	}
}

func (c *counter) summary() Summary {
	summary := Summary{Axis: c.axis}
	for _, f := range c.by {
		summary.By = append(summary.By, f.Name)
	}
	span := c.axis.To.Sub(c.axis.From)
	var total stats.Group
	var groups []Group
	for _, g := range c.groups.Sorted(stats.FigureNamed("count"), 0) {
		groups = append(groups, Group{Row: g.Row(), Shape: *c.shapeOf(g), Filter: c.filterFor(g), Span: span})
		total.Merge(g)
		summary.Incomplete = summary.Incomplete || g.Incomplete
	}
	summary.Groups = append([]Group{{Row: total.Row(), Shape: c.all, Span: span}}, groups...)
	return summary
}

func (c *counter) filterFor(g *stats.Group) string {
	expression := ""
	if g.Other {
		return expression
	}
	for i, key := range g.Key {
		expression = filter.And(expression, selector(c.by[i], key.Text))
	}
	return expression
}

// selector returns a filter for the exchanges that statistics count under that value.
func selector(f *field.Field, value string) string {
	code, isUnnamed := strings.CutPrefix(value, record.UnnamedCode)
	switch {
	case value == "":
		return "!" + f.Name
	case isUnnamed && f.Name == "request_name":
		return code
	case isUnnamed && f.Name == "result":
		return "type == response && code == " + code
	}
	return filter.Equal(f.Name, value)
}
