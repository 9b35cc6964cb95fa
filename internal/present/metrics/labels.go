package metrics

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/textfmt"
)

const (
	// A counter has at most maxSeries, for Prometheus's sake, and fewer if memory is short. The rest counts as other.
	maxSeries = 5000
	other     = "other"
	// seriesCost is the memory for one series in each of the counters, with its share of a scrape.
	seriesCost = 8 << 10
	// maxValueSize is the longest name that RocketMQ allows.
	maxValueSize = 255

	// A series is weighed by its events. Polls and commits go on without any message, and so count least.
	chatterWeight = 1
	eventWeight   = 16
	failureWeight = 256
	// Weights are halved after each halfLife, so that what was busy last week gives way.
	halfLife = 10 * time.Minute
	// A newcomer must weigh twice as much as the series that it replaces, and minLead more.
	minLead = 4 * eventWeight
	// lightestBatch is how many of the lightest series one search finds.
	lightestBatch = 128
)

// labelValue makes text from the wire valid UTF-8, short and free of control characters.
func labelValue(text string) string {
	return textfmt.Head(textfmt.Escape(textfmt.Head(text, maxValueSize)), maxValueSize)
}

// space rations the series of the counters.
type space struct {
	registry prometheus.Registerer
	limit    int // for each counter
	now      capture.Time
	// live is set if Prometheus watches the counters rise. Otherwise only their final values matter.
	live bool
	// folded counts the times that something was counted as other.
	folded int64
}

func newSpace(registry prometheus.Registerer, memory *bounded.Pool) *space {
	return &space{registry: registry, limit: min(maxSeries, memory.Bytes(bounded.Results)/seriesCost)}
}

// key is the values of a counter's labels. Those from the wire come last.
type key [3]string

// counter is a metric that keeps its heaviest series apart, and adds up the rest as other.
type counter struct {
	space *space
	vec   *prometheus.CounterVec
	// labels is how many labels it has, of which the first fixed do not come from the wire.
	labels, fixed int
	series        map[key]*series
	// waiting has the weights of the keys that count as other.
	waiting  map[key]int64
	lightest []key // the next to be replaced, lightest first
	halved   capture.Time
}

type series struct {
	prometheus.Counter
	total, weight int64
}

// newCounter takes the labels that have a fixed set of values, and then those from the wire.
func (s *space) newCounter(name, help string, fixed, fromWire []string) *counter {
	labels := slices.Concat(fixed, fromWire)
	c := &counter{
		space:   s,
		vec:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels),
		labels:  len(labels),
		fixed:   len(fixed),
		series:  map[key]*series{},
		waiting: map[key]int64{},
	}
	s.registry.MustRegister(c.vec)
	return c
}

// add counts n for one event of that weight.
func (c *counter) add(k key, n, weight int64) {
	for i := c.fixed; i < c.labels; i++ {
		k[i] = labelValue(k[i])
	}
	kept := c.series[k]
	if kept == nil && k != c.asOther(k) {
		kept = c.admit(k, weight)
	}
	if kept == nil {
		c.space.folded++
		c.addToOther(k, n)
		return
	}
	kept.weight += weight
	kept.total += n
	kept.Add(float64(n))
}

func (c *counter) asOther(k key) key {
	for i := c.fixed; i < c.labels; i++ {
		k[i] = other
	}
	return k
}

func (c *counter) addToOther(k key, n int64) {
	k = c.asOther(k)
	c.vec.WithLabelValues(k[:c.labels]...).Add(float64(n))
}

// admit gives a key a series if there is room, or once it outweighs another. Otherwise it returns nil.
func (c *counter) admit(k key, weight int64) *series {
	earlier := c.waiting[k]
	if len(c.series) >= c.space.limit && !c.replaceLighterThan(earlier+weight) {
		c.waiting[k] = earlier + weight
		return nil
	}
	delete(c.waiting, k)
	added := &series{Counter: c.vec.WithLabelValues(k[:c.labels]...), weight: earlier}
	c.series[k] = added
	return added
}

func (c *counter) replaceLighterThan(weight int64) bool {
	c.age()
	if len(c.lightest) == 0 {
		byWeight := func(a, b key) int { return cmp.Compare(c.series[a].weight, c.series[b].weight) }
		sorted := slices.SortedFunc(maps.Keys(c.series), byWeight)
		c.lightest = slices.Clone(sorted[:min(len(sorted), lightestBatch)])
	}
	k := c.lightest[0]
	light := c.series[k]
	if weight < 2*light.weight+minLead {
		if len(c.lightest) > 1 && light.weight > c.series[c.lightest[1]].weight { // it has grown since the search
			c.lightest = c.lightest[1:]
		}
		return false
	}
	c.lightest = c.lightest[1:]
	delete(c.series, k)
	c.vec.DeleteLabelValues(k[:c.labels]...)
	if !c.space.live { // live, Prometheus has had these counts, and would take them for new ones
		c.addToOther(k, light.total)
	}
	return true
}

// age halves all weights when that is due, or when too many keys wait.
func (c *counter) age() {
	halvings := c.space.now.Sub(c.halved).Abs() / halfLife
	if c.halved == 0 {
		halvings = 0
		c.halved = c.space.now
	}
	if halvings == 0 && len(c.waiting) < 2*c.space.limit {
		return
	}
	halvings = max(halvings, 1)
	c.halved = c.space.now
	c.lightest = nil
	for _, kept := range c.series {
		kept.weight >>= halvings
	}
	for k, weight := range c.waiting {
		c.waiting[k] = weight >> halvings
		if c.waiting[k] == 0 {
			delete(c.waiting, k)
		}
	}
}
