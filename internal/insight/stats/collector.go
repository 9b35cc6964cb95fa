package stats

import (
	"cmp"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Collector is a model.Reader that counts exchanges or messages. Set its exported fields, and then call Read.
type Collector struct {
	By       []*field.Field
	Filter   *filter.Filter
	Interval time.Duration // 0 for the whole capture
	// Messages counts each message that is sent or delivered, in place of each exchange.
	Messages bool

	// Sort is the figure that matters to the user, so that its leaders are kept when memory is short.
	Sort *Figure
	// Prompt reports an interval as soon as it is over. What becomes of its open
	// requests is then counted in the interval in which that is known.
	Prompt bool
	// Relative counts intervals from the first packet, and not from round times of day.
	Relative bool
	// Report is given each period in order, but for those without requests.
	Report func(*Period)
	// Unpaired counts the responses that are in no figure, as their requests were missed.
	Unpaired int64
	// Silence is the longest time without a record, such as that between two files.
	Silence time.Duration

	periods []*Period    // those not reported yet, in order
	next    capture.Time // the start of the first interval not reported yet
	origin  capture.Time // of the capture
	latest  capture.Time // of any record
	subject field.Subject
	share   *bounded.Share
	// awaited has the deliveries that were counted and are not yet finished.
	awaited *bounded.Table[bounded.Key, delivery]
	folds   int64 // of the periods reported so far
	hurried int64 // intervals that were reported early to save memory
}

// Read makes the Collector follow a model.
func (c *Collector) Read(m *model.Model) {
	c.share = m.Memory.Share(bounded.Sole)
	m.Add(c, model.Counts)
	m.OnProgress(func() { c.progress(&m.Run) })
	if c.Messages {
		m.Require(model.Messages)
		shelf := m.NewShelf(bounded.Results, "the commit times leave them out")
		c.awaited = bounded.NewTable[bounded.Key, delivery](shelf, "deliveries that awaited their commit", model.LongestWork)
	}
}

// Step implements model.Reader.
func (c *Collector) Step(step *model.Step) {
	r := step.Record
	if r != nil {
		c.noteTime(r)
	}
	switch {
	case c.Messages:
		c.countMessages(step)
	case r != nil && r.IsRequest():
		c.begin(r)
	case step.Request != nil:
		c.end(&step.Exchange)
	case step.IsUnpaired():
		c.Unpaired++
	}
}

func (c *Collector) noteTime(r *record.Record) {
	c.origin = cmp.Or(c.origin, r.Origin)
	if c.latest != 0 {
		c.Silence = max(c.Silence, r.Time.Sub(c.latest))
	}
	c.latest = max(c.latest, r.Time)
}

// Shortages says what was given up for lack of memory.
func (c *Collector) Shortages() []bounded.Shortage {
	all := []bounded.Shortage{
		foldShortage(c.folds),
		{What: "waits for an interval's last responses", Count: c.hurried, Effect: "those count in a later interval"},
	}
	return slices.DeleteFunc(all, func(s bounded.Shortage) bool { return s.Count == 0 })
}

// countsEarly reports whether requests are counted as they come. That is for prompt
// intervals, and only if neither the filter nor the grouping needs the response.
func (c *Collector) countsEarly() bool {
	if !c.Prompt || c.Interval == 0 || !c.Filter.SharedOnly() {
		return false
	}
	return !slices.ContainsFunc(c.By, func(f *field.Field) bool { return !f.Is(field.Shared) })
}

// selects points c.subject at an exchange, and reports whether the filter lets it through.
func (c *Collector) selects(request, response *record.Record) bool {
	return c.Filter.MatchExchange(&c.subject, request, response)
}

func (c *Collector) begin(request *record.Record) {
	period := c.periodOf(request.Time)
	if request.Type == record.Request {
		period.open++
	}
	countsNow := request.Type == record.Oneway || c.countsEarly()
	if countsNow && c.selects(request, nil) {
		period.countRequest(period.find(&c.subject), request)
	}
}

// leave returns the period of an exchange that has come to its end, which no longer waits for it.
func (c *Collector) leave(e *model.Exchange) *Period {
	period := c.periodOf(e.Request.Time)
	if !e.Late && e.Request.Type == record.Request && e.Request.Time >= period.Start {
		period.open--
	}
	return period
}

// end counts what became of a request.
func (c *Collector) end(e *model.Exchange) {
	request, response := e.Request, e.Response
	period := c.leave(e)
	if !c.selects(request, response) {
		return
	}
	g := period.find(&c.subject)
	if response == nil {
		g.countOutcome(request)
	} else {
		period.countResponse(g, response)
	}
	// A filter on the response, such as latency > 1s, passed over the request when it was settled.
	countedWhenSettled := e.Late && c.selects(request, nil)
	if !c.countsEarly() && !countedWhenSettled {
		period.countRequest(g, request)
	}
}
