package diff

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// A smaller change is not worth a line, however sure it is.
const (
	leastRateFactor    = 1.5
	leastSizeFactor    = 1.5
	leastLatencyFactor = 2
	leastFailures      = 3
)

// rounded writes a number with two or three significant digits.
func rounded(x float64) string {
	switch {
	case x >= 10:
		return textfmt.Commas(int64(math.Round(x)))
	case x >= 1:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'g', 2, 64)
}

func (c *comparison) comparePresence(s subject, name string, then, now *activity) {
	if s.kind == deliveries && !c.bothShow(subject{kind: consumerGroup, name: s.name}) {
		return // the group's own line says it
	}
	const leastRequests = 20 // fewer of one kind are an errand, such as a client's start
	if s.kind == requests && then.events.total+now.events.total < leastRequests {
		return
	}
	change := Change{Subject: name}
	switch {
	case then.events.wouldShowIn(c.before.span, c.after.span):
		rate, _ := then.events.rate(c.before.span)
		change.Direction = Gone
		change.Summary = prose.Sprintf("%s: %s before, and none now", name, s.rate(rate))
		change.Tone = textfmt.Warn
	case now.events.wouldShowIn(c.after.span, c.before.span):
		rate, _ := now.events.rate(c.after.span)
		change.Direction = New
		change.Summary = prose.Sprintf("%s: none before, and %s now", name, s.rate(rate))
	default:
		return
	}
	change.size = sizeOf(presenceFactor, then.events.total+now.events.total)
	c.changes = append(c.changes, change)
}

func (c *comparison) bothShow(s subject) bool {
	return c.before.activities[s] != nil && c.after.activities[s] != nil
}

func (c *comparison) compareRate(s subject, name string, then, now *activity) {
	old, oldVariance := then.events.rate(c.before.span)
	current, variance := now.events.rate(c.after.span)
	factor := max(old/current, current/old)
	if factor < leastRateFactor || standardErrors(current-old, oldVariance+variance) < sureErrors {
		return
	}
	change := Change{
		Direction: More,
		Subject:   name,
		Summary:   prose.Sprintf("%s: from %s to %s", name, rounded(old), s.rate(current)),
		size:      sizeOf(factor, max(then.events.total, now.events.total)),
	}
	if current < old {
		change.Direction = Fewer
	}
	c.changes = append(c.changes, change)
}

func (c *comparison) compareSizes(s subject, then, now *activity) {
	const leastSends = 10
	if then.sizes.count < leastSends || now.sizes.count < leastSends {
		return
	}
	old, oldVariance := then.sizes.mean()
	current, variance := now.sizes.mean()
	factor := (max(old, current) + 1) / (min(old, current) + 1)
	if factor < leastSizeFactor || standardErrors(current-old, oldVariance+variance) < sureErrors {
		return
	}
	name := prose.Sprintf("size of the messages to %s", s.topic)
	change := Change{
		Direction: More,
		Subject:   name,
		Summary:   prose.Sprintf("%s: from %s to %s on average, as sent", name, prose.Size(old), prose.Size(current)),
		size:      sizeOf(factor, int64(now.sizes.count)),
	}
	if current < old {
		change.Direction = Fewer
	}
	c.changes = append(c.changes, change)
}

// latencyTest compares one percentile.
type latencyTest struct {
	percent    int
	name       prose.Format
	leastCount int64
	leastShift time.Duration
}

// The further out in the tail, the more a change needs to count.
var latencyTests = []latencyTest{
	{percent: 50, name: "the median", leastCount: 5, leastShift: 5 * time.Millisecond},
	{percent: 95, name: "p95", leastCount: 40, leastShift: 50 * time.Millisecond},
	{percent: 99, name: "p99", leastCount: 200, leastShift: 100 * time.Millisecond},
}

func (t latencyTest) exceeds(a, b time.Duration) bool {
	return a >= leastLatencyFactor*b && a-b >= t.leastShift
}

// surelySlower reports whether a percentile of slow is above that of fast by more than chance.
func surelySlower(slow, fast *stats.Times) bool {
	for _, test := range latencyTests {
		if min(slow.Count, fast.Count) < test.leastCount {
			return false
		}
		low, _ := percentileRange(slow, test.percent)
		_, high := percentileRange(fast, test.percent)
		if test.exceeds(low, high) {
			return true
		}
	}
	return false
}

func (c *comparison) compareLatency(name string, then, now *activity) {
	change := Change{Subject: name, Direction: Slower, Tone: textfmt.Warn}
	summary := prose.Format("%s: %s times slower, as %s went from %s to %s")
	slow, fast := &now.latency, &then.latency
	if !surelySlower(slow, fast) {
		change = Change{Subject: name, Direction: Faster}
		summary = "%s: %s times faster, as %s went from %s to %s"
		slow, fast = fast, slow
		if !surelySlower(slow, fast) {
			return
		}
	}
	// The change is told by the most common percentile that shows it.
	for _, test := range latencyTests {
		long, short := slow.Percentile(test.percent), fast.Percentile(test.percent)
		if !test.exceeds(long, short) {
			continue
		}
		factor := float64(long) / float64(max(short, time.Microsecond))
		old := then.latency.Percentile(test.percent)
		current := now.latency.Percentile(test.percent)
		change.Summary = prose.Sprintf(summary, name, rounded(factor), test.name, old, current)
		// A change in the median is taken to affect all exchanges, and one in p99 a fiftieth of them.
		affected := 2 * slow.Count * int64(100-test.percent) / 100
		change.size = sizeOf(factor, affected)
		c.changes = append(c.changes, change)
		return
	}
}

func (c *comparison) compareFailures(name string, then, now *activity) {
	results := slices.Concat(slices.Collect(maps.Keys(then.failures)), slices.Collect(maps.Keys(now.failures)))
	slices.Sort(results)
	for _, result := range slices.Compact(results) {
		old, current := then.failures[result], now.failures[result]
		if max(old, current) < leastFailures || now.exchanges == 0 {
			continue
		}
		if then.exchanges > 0 && !sharesDiffer(old, then.exchanges, current, now.exchanges) {
			continue
		}
		oldShare := float64(old) / float64(max(1, then.exchanges))
		share := float64(current) / float64(now.exchanges)
		if max(oldShare, share) < leastRateFactor*min(oldShare, share) {
			continue
		}
		// A rise from nothing gives an infinite factor, which sizeOf takes as the largest.
		factor := max(oldShare, share) / min(oldShare, share)
		change := Change{
			Direction: Errors,
			Subject:   name,
			Summary: prose.Sprintf("%s: %s for %s now, and for %s before",
				name, result, shareText(current, now.exchanges), shareText(old, then.exchanges)),
			size: sizeOf(factor, max(old, current)),
		}
		if share > oldShare {
			change.Tone = textfmt.Bad
		}
		c.changes = append(c.changes, change)
	}
}

func shareText(part, whole int64) string {
	if part == 0 {
		return prose.Sprintf("{#no failure}none")
	}
	percent := 100 * float64(part) / float64(whole)
	return prose.Sprintf("%d of %d (%s %%)", part, whole, rounded(percent))
}
