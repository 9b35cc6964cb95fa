package pipeline

import (
	"bytes"
	"encoding/binary"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// A broker may hold a million polls, and their frames differ in little but their numbers.
// So a poll is parked: its frame is split into a skeleton, which polls share, and the runs of
// digits that fill the skeleton's blanks. It is decoded again when its response comes.

// parkedFrame is a parked request.
type parkedFrame struct {
	skeleton *skeleton
	// own holds a parkedFacts, and then the runs of digits, each followed by endOfRun.
	own string
}

// skeleton is a frame in which each run of digits is replaced by blank.
type skeleton struct {
	text     string
	protocol record.Protocol
}

const (
	blank    = '0'
	endOfRun = ' '
	// At maxSkeletons the table starts afresh. Parked requests keep their own skeletons alive.
	maxSkeletons = 1 << 15
)

// skeletons makes equal skeletons one.
type skeletons struct {
	byText    map[string]*skeleton
	text, own []byte // reused from frame to frame
}

// parkedFacts is what a record knows that its frame and its request do not say.
type parkedFacts struct {
	number, start, offset int64 // start is how long before its last byte its first was seen
	flags, credential     int64
}

const (
	parkedHasSecrets = 1 << iota
	parkedStateful
	parkedForwarded
)

func (f parkedFacts) appendTo(dst []byte) []byte {
	for _, n := range [...]int64{f.number, f.start, f.offset, f.flags, f.credential} {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// cutParkedFacts reads what appendTo wrote, and returns what follows it.
func cutParkedFacts(own []byte) (parkedFacts, []byte) {
	var f parkedFacts
	for _, field := range [...]*int64{&f.number, &f.start, &f.offset, &f.flags, &f.credential} {
		n, size := binary.Varint(own)
		*field = n
		own = own[size:]
	}
	return f, own
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// split appends a frame's skeleton to text and its runs of digits to runs.
func split(text, runs, frame []byte) (newText, newRuns []byte) {
	for len(frame) > 0 {
		start := 0
		for start < len(frame) && !isDigit(frame[start]) {
			start++
		}
		end := start
		for end < len(frame) && isDigit(frame[end]) {
			end++
		}
		text = append(text, frame[:start]...)
		if end > start {
			text = append(text, blank)
			runs = append(runs, frame[start:end]...)
			runs = append(runs, endOfRun)
		}
		frame = frame[end:]
	}
	return text, runs
}

// join appends the frame that split took apart.
func join(frame []byte, text string, runs []byte) []byte {
	for {
		before, after, found := strings.Cut(text, string(blank))
		frame = append(frame, before...)
		if !found {
			return frame
		}
		end := bytes.IndexByte(runs, endOfRun)
		frame = append(frame, runs[:end]...)
		text = after
		runs = runs[end+1:]
	}
}

// park replaces a request's record, whose cost is not counted yet, by its parked form.
func (o *openRequests) park(r *request) {
	held, table := r.held, &o.skeletons
	facts := parkedFacts{number: held.Number, start: int64(held.Time - held.Start), offset: held.Offset, credential: int64(held.Credential)}
	if held.HasSecrets {
		facts.flags |= parkedHasSecrets
	}
	if held.Stateful {
		facts.flags |= parkedStateful
	}
	if held.Forwarded {
		facts.flags |= parkedForwarded
	}
	table.text, table.own = split(table.text[:0], facts.appendTo(table.own[:0]), held.Raw())
	cost := requestCost + len(table.own)

	shared := table.byText[string(table.text)]
	if shared == nil || shared.protocol != held.Op.Protocol {
		if len(table.byText) == maxSkeletons {
			clear(table.byText)
		}
		shared = &skeleton{text: string(table.text), protocol: held.Op.Protocol}
		table.byText[shared.text] = shared
		cost += len(shared.text)
	}
	r.parked = parkedFrame{skeleton: shared, own: string(table.own)}
	r.held = nil
	r.cost = int32(cost)
	o.cost += cost
	o.releaseRecord(held)
}

// unpark gives a parked request its record again. The spare record may be in use, so it takes another.
func (p *pipeline) unpark(r *request) {
	o := &p.open
	inUse := o.takeSpare()
	held := o.takeSpare()
	o.spareRecords = append(o.spareRecords, inUse)

	o.skeletons.own = append(o.skeletons.own[:0], r.parked.own...)
	facts, runs := cutParkedFacts(o.skeletons.own)
	held.bytes = join(held.bytes[:0], r.parked.skeleton.text, runs)
	held.Request = nil
	held.Facts = record.Facts{
		Number:     facts.number,
		Time:       r.time,
		Start:      r.time - capture.Time(facts.start),
		Origin:     p.report.First,
		Host:       p.hostOf(r.stream.conn),
		Conn:       r.stream.conn,
		FromClient: r.side == r.stream.conn.ClientSide,
		Offset:     facts.offset,
		Credential: record.Credential(facts.credential),
		HasSecrets: facts.flags&parkedHasSecrets != 0,
		Stateful:   facts.flags&parkedStateful != 0,
		Forwarded:  facts.flags&parkedForwarded != 0,
	}
	held.QueueID = record.NoQueue
	decoder := held.Decoder(r.parked.skeleton.protocol)
	_ = decoder.Decode(held.bytes) // it was decoded before, and is masked already
	decoder.Identify()
	decoder.Label(p.labels)
	if p.namespaces.joiners[r.stream.conn.Server] {
		p.joinNames(&held.Record)
	}
	r.stream.inheritLabels(&held.Record)

	o.uncount(r)
	r.parked = parkedFrame{}
	r.held = held
	o.count(r)
}
