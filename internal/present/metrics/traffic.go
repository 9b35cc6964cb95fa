//prose:verbatim metrics are the same in every language

package metrics

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// The buckets have edges at a broker's 200 ms limit on queued sends, at the clients'
// 3 s timeout, and just past the usual holds of 15, 20 and 30 s.
var (
	latencyBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .2, .5, 1, 3, 10, 30}
	heldBuckets    = []float64{.01, .1, 1, 5, 10, 16, 21, 31, 60}
)

// traffic counts exchanges, messages and what happens to connections.
type traffic struct {
	filter  *filter.Filter
	subject field.Subject

	space                                       *space
	requests, failures, messages, bytes, events *counter
	latency, held                               *prometheus.HistogramVec
	unpaired                                    int64
}

func newTraffic(s *space, selection *filter.Filter) *traffic {
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		options := prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}
		vec := prometheus.NewHistogramVec(options, []string{"request_name"})
		s.registry.MustRegister(vec)
		return vec
	}
	return &traffic{
		filter: selection,
		space:  s,
		requests: s.newCounter("rmqsniff_requests_total", "Requests, each counted once, when it is known what became of it.",
			[]string{"request_name", "status"}, []string{"topic"}),
		failures: s.newCounter("rmqsniff_failures_total", "Responses with the status error, by the name of their code.",
			[]string{"request_name", "result"}, []string{"topic"}),
		messages: s.newCounter("rmqsniff_messages_total", "Messages that were sent to a broker, or delivered to a consumer.",
			[]string{"direction"}, []string{"topic", "group"}),
		bytes: s.newCounter("rmqsniff_message_bytes_total", "Bytes of the frames that carried those messages.",
			[]string{"direction"}, []string{"topic", "group"}),
		events: s.newCounter("rmqsniff_connection_events_total", "Records that are not frames, such as refused and reset connections.",
			[]string{"type"}, []string{"server"}),
		latency: histogram("rmqsniff_latency_seconds", "Time from a request to its response, without long polls.", latencyBuckets),
		held:    histogram("rmqsniff_held_seconds", "Time from a long poll to its response.", heldBuckets),
	}
}

// Step implements model.Reader.
func (t *traffic) Step(step *model.Step) {
	r := cmp.Or(step.Record, step.Request)
	t.space.now = max(t.space.now, r.Time)
	switch {
	case step.IsUnpaired():
		t.unpaired++
		if t.matches(r, nil) {
			t.carried(record.Delivered, r, step.Flow().Delivered)
		}
	case step.Request != nil:
		if t.matches(step.Request, step.Response) {
			t.exchange(&step.Exchange)
		}
	case r.Type == record.Request:
		// A request that has to wait may lose its body, so its messages are counted now if the filter allows.
		if r.Op.Action == record.Send && t.filter.SharedOnly() && t.matches(r, nil) {
			t.sent(r)
		}
	case t.matches(r, nil):
		t.events.add(key{r.Type.String(), r.Conn.Server.String()}, 1, eventWeight)
	}
}

func (t *traffic) exchange(e *model.Exchange) {
	switch {
	case e.Response != nil:
		t.answered(e)
	case e.Request.Type == record.Oneway:
		t.ended(e.Request, e.Request.Type.String(), false)
	default:
		t.ended(e.Request, e.Request.Outcome.String(), e.Request.HasFailed())
	}
}

func (t *traffic) matches(r, response *record.Record) bool {
	return t.filter.MatchExchange(&t.subject, r, response)
}

func (t *traffic) answered(e *model.Exchange) {
	r := e.Response
	failed := r.Status == record.Error
	if e.Ends() {
		t.ended(r.Request, r.Status.String(), failed)
	}
	times := t.latency
	if r.Poll {
		times = t.held
	}
	elapsed, _ := r.Elapsed()
	times.WithLabelValues(nameOrUnknown(r.Op.Name)).Observe(elapsed.Seconds())
	if failed {
		t.failures.add(key{nameOrUnknown(r.Op.Name), nameOrUnknown(r.Name()), r.Topic}, 1, eventWeight)
	}
	t.carried(record.Delivered, r, e.Flow().Delivered)
}

// ended counts a request by what became of it.
func (t *traffic) ended(request *record.Record, status string, failed bool) {
	weight := int64(chatterWeight)
	if failed {
		weight = failureWeight
	} else if request.Op.Action == record.Send {
		weight = eventWeight
	}
	t.requests.add(key{nameOrUnknown(request.Op.Name), status, request.Topic}, 1, weight)
	countedOnArrival := request.Type == record.Request && t.filter.SharedOnly()
	if request.Op.Action == record.Send && !countedOnArrival {
		t.sent(request)
	}
}

// A message that passes through a proxy or a sidecar is counted on one hop only.
func (t *traffic) sent(r *record.Record) {
	if !r.Repeats() {
		t.carried(record.Sent, r, int64(len(r.Messages())))
	}
}

func (t *traffic) carried(journey record.Journey, r *record.Record, messages int64) {
	if messages == 0 {
		return
	}
	k := key{journey.String(), r.Topic, r.Group}
	t.messages.add(k, messages, eventWeight)
	t.bytes.add(k, int64(r.Length), eventWeight)
}

// nameOrUnknown gives all codes without a name one label value, because there may be any number of them.
func nameOrUnknown(name string) string { return cmp.Or(name, "unknown") }
