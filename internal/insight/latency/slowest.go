package latency

import (
	"cmp"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Parts is the time of one exchange, by where it was spent.
type Parts struct {
	model.Split
	// InClient is from a send's born time until its first byte. It is valid if HasClient.
	InClient  time.Duration
	HasClient bool
}

// Total returns the time that the application waited.
func (p Parts) Total() time.Duration { return p.InClient + p.Split.Total() }

// IsExact reports whether a capture from each end gave the parts. Otherwise they are estimates.
func (p Parts) IsExact() bool { return p.Basis == model.BothEnds }

// Exchange is a request that was answered.
type Exchange struct {
	Ends
	Parts
	Frame           int64 // the request's number
	Time, Origin    capture.Time
	Request, Topic  string
	Summary         string // of the request
	Retransmissions int32
}

func newExchange(response *record.Record, parts Parts) Exchange {
	request := response.Request
	return Exchange{
		Ends:            endsOf(response.Conn),
		Parts:           parts,
		Frame:           request.Number,
		Time:            request.Time,
		Origin:          request.Origin,
		Request:         request.RequestTitle(),
		Topic:           request.Topic,
		Summary:         request.Summary(),
		Retransmissions: request.Retransmissions,
	}
}

// exchangeBytes is what a kept Exchange takes.
const exchangeBytes = 400

// ranking holds the slowest exchanges so far, slowest first.
type ranking []Exchange

func slowestFirst(a, b Exchange) int {
	return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(a.Frame, b.Frame))
}

// admits reports whether an exchange of that length would be among the top ones.
func (r ranking) admits(total time.Duration, top int) bool {
	return len(r) < top || top > 0 && total > r[top-1].Total()
}

func (r ranking) with(exchange Exchange, top int) ranking {
	i, _ := slices.BinarySearchFunc(r, exchange, slowestFirst)
	r = slices.Insert(r, i, exchange)
	return r[:min(len(r), top)]
}
