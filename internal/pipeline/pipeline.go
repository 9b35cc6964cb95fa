// Package pipeline is the one way from packets to records. It runs capture, reassembly
// and the protocols, masks credentials, pairs requests with responses, numbers the
// records and hands them to a sink. Every command reads its records; none decodes for itself.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"runtime"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/names"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/pipeline/bothends"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/protocol/tls"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// Options adjust a run.
type Options struct {
	// ShowSecrets leaves credentials as they are. Otherwise they are overwritten in
	// the frame's bytes before any Sink sees it, so that no output can leak them.
	ShowSecrets bool
	MaxFrame    int
	Memory      *bounded.Pool
	// Names, if set, has the names that the user gave. The run adds to it, and closes it.
	Names *names.Book
	// Keys, if set, is a key log with which TLS is read.
	Keys *tls.KeyFile
	// Bodies, if set, knows the character set and the protobuf types of messages' bodies.
	Bodies *payload.Decoder
	// Host names where the capture was made, unless the source names its hosts.
	Host string
	// Captured, if set, sees every packet. Placed sees those of TCP connections, with
	// their place. Both come before the records that the packet completes, and are not masked.
	Captured func(*capture.Segment)
	Placed   func(*capture.Segment, reassembly.Place)
	// Servers, if set, is given the test for RocketMQ's addresses. That is for the pipeline's goroutine alone.
	Servers func(isRocketMQs func(netip.AddrPort) bool)
	// Enough, if set, is asked before each packet whether to stop.
	Enough func() bool
	// Duration, unless it is 0, stops the run after that much capture time.
	Duration time.Duration
}

// errEnough ends a run at the user's own limit.
var errEnough = errors.New("enough")

// pipeline holds the state of one run.
type pipeline struct {
	options   Options
	sink      record.Sink
	report    record.Report
	assembler *reassembly.Assembler
	decrypter *tls.Decrypter
	servers   servers
	relays    relays
	open      openRequests
	labels    record.Names
	book      *names.Book
	farEnd    bothends.Table // what a second capture saw at the server
	conns     int64          // how many connections have been given a number

	// ahead has the headers of each batch, where the reading goroutine had time to decode them.
	ahead [capture.Slots]lookahead
	// decoded is the part of it that is about the current segment.
	decoded decodedFrames

	// hosts says which host times each connection, where other hosts capture.
	hosts bounded.Cache[capture.Flow, string]

	namespaces namespaces

	sinkErr error
	secrets []codec.Span  // reused from frame to frame
	event   record.Record // reused from event to event
	replica record.Replica
}

// Run reads the source to its end, or until ctx is done, and closes it. Whatever
// was read reaches the sink, even when there is an error.
func Run(ctx context.Context, source *capture.Source, options Options, sink record.Sink) (record.Report, error) {
	if source.IsRemote() { // its caller stops it, after which the hosts still have their drops to tell
		options.Duration = 0
	}
	p := newPipeline(options, sink)
	defer p.book.Close()
	if runtime.GOMAXPROCS(0) > 1 {
		source.Prepare = func(batch *capture.Batch) { p.ahead[batch.Slot].fill(batch) }
	}
	err := source.Run(ctx, p.addBatch)
	if p.sinkErr != nil {
		return p.report, p.sinkErr
	}
	stoppedEarly := err == errEnough
	if stoppedEarly {
		err = nil
	}
	p.finish(stoppedEarly)
	return p.report, errors.Join(err, sink.Progress(&p.report))
}

func newPipeline(options Options, sink record.Sink) *pipeline {
	options.Memory = options.Memory.OrDefault()
	p := &pipeline{
		options: options,
		sink:    sink,
		labels:  record.Names{},
		book:    cmp.Or(options.Names, &names.Book{}),
		open:    newOpenRequests(options.Memory.Share(bounded.Pipeline)),
		servers: newServers(),
		hosts:   bounded.Cache[capture.Flow, string]{Size: maxHostFlows},
		relays:  relays{hosts: bounded.Cache[netip.Addr, *relayHost]{Size: maxRelayHosts}},
	}
	if options.Servers != nil {
		options.Servers(p.servers.knows)
	}
	p.report.Memory = options.Memory
	p.decrypter = tls.NewDecrypter(options.Keys, reportUnread)
	p.assembler = reassembly.New(reassembly.Config{
		Open:      p.newStream,
		Consumers: p.consumers(),
		Placed:    options.Placed,
		MaxFrame:  options.MaxFrame,
		Memory:    options.Memory.Bytes(bounded.Connections),
	})
	return p
}

func (p *pipeline) addBatch(batch *capture.Batch) error {
	p.report.Capture = batch.Stats
	p.report.Idle = batch.Idle
	p.book.Learn(batch.Names)
	p.farEnd.Add(batch.Sightings)
	for _, secrets := range batch.Secrets {
		p.decrypter.AddSecrets(secrets)
	}
	err := p.addSegments(batch)
	if err != nil {
		return err
	}
	for _, flow := range batch.Lost {
		p.assembler.Abandon(flow)
	}
	if batch.Now > p.report.Now {
		p.advance(batch.Now)
		p.assembler.Advance(batch.Now)
	}
	p.decrypter.Advance(p.report.Now)
	p.report.Reassembly = p.assembler.Stats()
	p.open.share.Set(p.assembler.Memory() + p.open.cost)
	p.open.limit = p.open.share.Limit()
	p.sinkErr = p.sink.Progress(&p.report)
	if p.sinkErr == nil && p.hasEnough(p.report.Now) {
		return errEnough
	}
	return p.sinkErr
}

func (p *pipeline) addSegments(batch *capture.Batch) error {
	if len(batch.Segments) == 0 {
		return nil
	}
	ahead := &p.ahead[batch.Slot]
	defer ahead.reset()
	for i := range batch.Segments {
		segment := &batch.Segments[i]
		if p.hasEnough(segment.Time) {
			p.uncount(batch.Segments[i:])
			return errEnough
		}
		p.decoded = ahead.framesIn(i)
		p.addSegment(segment)
		p.decoded = decodedFrames{}
	}
	return nil
}

// uncount takes TCP's packets that were read ahead, and lie beyond the user's limit, out of the report.
func (p *pipeline) uncount(unused []capture.Segment) {
	for i := range unused {
		if unused[i].IsTCP() {
			p.report.Capture.Packets--
			p.report.Capture.TCP--
		}
	}
}

// hasEnough reports whether the user's limits forbid a packet with that time.
func (p *pipeline) hasEnough(next capture.Time) bool {
	options := &p.options
	if options.Enough != nil && options.Enough() {
		return true
	}
	timed := options.Duration > 0 && p.report.First != 0
	return timed && next.Sub(p.report.First) > options.Duration
}

func (p *pipeline) addSegment(segment *capture.Segment) {
	if p.report.First == 0 {
		p.report.First = segment.Time
	}
	if p.options.Captured != nil {
		p.options.Captured(segment)
	}
	if !segment.Copy {
		p.advance(segment.Time)
	}
	if segment.IsTCP() {
		p.noteHost(segment)
		p.assembler.Add(segment)
	} else {
		p.report.Redaction.AddNote(segment.Data)
		p.assembler.Advance(segment.Time)
	}
}

// advance moves capture time on, and ends the wait for responses that are overdue.
func (p *pipeline) advance(now capture.Time) {
	p.report.Now = now
	for {
		next := p.open.dueFirst()
		if next == nil || next.deadline > now {
			return
		}
		p.expire(next)
	}
}

// finish ends all connections and completes the report.
func (p *pipeline) finish(stoppedEarly bool) {
	before := p.assembler.Stats()
	p.assembler.Close()
	p.report.Reassembly = p.assembler.Stats()
	if stoppedEarly { // what our own stop cut short is no damage
		before.OneSided = p.report.Reassembly.OneSided
		before.Protocols = p.report.Reassembly.Protocols
		p.report.Reassembly = before
	}
	p.report.HasKeys = p.decrypter.HasKeys()
	p.report.Notes = p.closingNotes()
	p.report.Final = true
	p.report.Idle = true
}

// closingNotes says why addresses and processes have no names, and why TLS was not read.
func (p *pipeline) closingNotes() []prose.Text { return append(p.book.Warnings(), p.tlsNotes()...) }

// emit numbers a record and hands it over.
func (p *pipeline) emit(r *record.Record) {
	if r.Conn.Number == 0 {
		p.conns++
		r.Conn.Number = p.conns
	}
	p.report.Records++
	r.Number = p.report.Records
	r.Origin = p.report.First
	r.Host = p.hostOf(r.Conn)
	r.Conn.LastRecord = r.Number
	p.sink.Record(r)
}
