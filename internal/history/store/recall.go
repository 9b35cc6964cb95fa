package store

import (
	"rmqsniff/internal/record"
)

// Depth is how much of a record is rebuilt.
type Depth uint8

// The depths.
const (
	Shallow  Depth = iota // its Facts alone, which is enough for the fields that are not field.Deep
	Whole                 // with its bytes, credentials masked
	Unmasked              // with its bytes as they were
)

// Recaller rebuilds records from a History. It is for one goroutine, and what it
// returns is valid until its next call.
type Recaller struct {
	history *History
	depth   Depth
	// The halves of a poll lie far apart, so each has its own window on the spool.
	request, other slot
}

// slot is room for one rebuilt record.
type slot struct {
	record record.Record
	reader reader
	raw    []byte
}

// Recall returns a Recaller.
func (h *History) Recall(depth Depth) *Recaller {
	return &Recaller{
		history: h,
		depth:   depth,
		request: slot{reader: reader{ring: h.spool.ring}},
		other:   slot{reader: reader{ring: h.spool.ring}},
	}
}

// Record returns a record as the pipeline gave it, but with its final outcome.
func (c *Recaller) Record(number int64) (*record.Record, error) {
	stored, shared := c.history.find(number)
	if stored == nil {
		return nil, errGone
	}
	into := &c.other
	if stored.kind == record.Request {
		into = &c.request
	}
	r := &into.record
	r.Unload()
	r.Request = nil
	stored.restore(&r.Facts, number, shared)
	if r.Type == record.Response {
		c.pair(r, stored)
	}
	if c.depth == Shallow || stored.captured == 0 {
		return r, nil
	}

	into.raw = resized(into.raw, int(stored.captured))
	err := into.reader.frame(into.raw, stored.position, stored.offset)
	if err != nil {
		return nil, err
	}
	r.Load(into.raw, c.depth == Unmasked)
	return r, nil
}

// pair gives a response its request. If that is no longer held, the response's Op becomes unknown, as if the capture had missed it.
func (c *Recaller) pair(response *record.Record, stored *row) {
	_, distance := stored.outcome()
	request, err := c.Record(c.history.partner(response.Number, record.Response, distance))
	if err != nil {
		response.Op = response.Op.Protocol.UnknownOp()
		return
	}
	response.Request = request
}

// Exchange returns a request and its response, given the number of either. Any other
// record comes first and alone, as does a response whose request is not held.
func (c *Recaller) Exchange(number int64) (first, response *record.Record, err error) {
	latest := number
	head, _ := c.history.Head(number)
	if head.Type == record.Request && head.Partner != 0 {
		latest = head.Partner
	}
	r, err := c.Record(latest)
	switch {
	case err != nil:
		return nil, nil, err
	case r.Request != nil:
		return r.Request, r, nil
	case latest != number: // the request was dropped meanwhile
		return nil, nil, errGone
	}
	return r, nil, nil
}
