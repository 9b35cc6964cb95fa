package redact

import (
	"cmp"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc"
	"rmqsniff/internal/protocol/replication"
	"rmqsniff/internal/protocol/tls"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// reader makes the first pass: it reads the capture into the two temporary files.
type reader struct {
	assembler *reassembly.Assembler
	decrypter *tls.Decrypter
	frames    frameRewriter
	probe     codec.Command
	conns     map[uint64]*connection // by Serial
	result    Result
	// earlier is what was blanked in an input that is itself redacted.
	earlier record.Redaction

	outlines, redacted *scratch
	drafts             drafts
	// redactedBlocks reads redacted back.
	redactedBlocks *blockReader

	// These are used again for each packet.
	tcp     layers.TCP
	blanked []byte
	built   gopacket.SerializeBuffer

	// current is the packet that the assembler is working on, and payload is its payload.
	current outline
	payload []byte
	// lastTime is that of the newest packet. If that is not TCP, timeIsNoted is false.
	firstTime, lastTime capture.Time
	timeIsNoted         bool
}

func newReader(options Options) (*reader, error) {
	outlines, err := newScratch()
	if err != nil {
		return nil, err
	}
	redacted, err := newScratch()
	if err != nil {
		outlines.close()
		return nil, err
	}
	r := &reader{
		frames:         frameRewriter{pseudonyms: newPseudonyms()},
		conns:          map[uint64]*connection{},
		outlines:       outlines,
		redacted:       redacted,
		drafts:         drafts{file: redacted},
		redactedBlocks: &blockReader{file: redacted.file},
		built:          gopacket.NewSerializeBuffer(),
	}
	r.frames.listed = options.Map
	r.decrypter = tls.NewDecrypter(options.Keys, func(*reassembly.Link, tls.Unread) {})
	r.decrypter.Opened = r.opened
	calls := grpc.NewReader(grpc.Config{
		Frame:     r.call,
		Cancelled: func(*reassembly.Link, grpc.Cancellation) {},
		MaxBody:   options.MaxFrame,
		Edit:      r.newCallEditor,
	})
	r.assembler = reassembly.New(reassembly.Config{
		Open:      r.open,
		Placed:    r.placed,
		MaxFrame:  options.MaxFrame,
		Consumers: []func(*reassembly.Link) reassembly.Consumer{r.newForeign, r.decrypter.NewConsumer, r.newReplication, calls.Open},
	})
	return r, nil
}

func (r *reader) close() {
	r.outlines.close()
	r.redacted.close()
}

func (r *reader) conn(serial uint64) *connection {
	c := r.conns[serial]
	if c == nil {
		c = &connection{reader: r}
		r.conns[serial] = c
	}
	return c
}

func (r *reader) open(tcp *reassembly.Conn) reassembly.Stream {
	c := r.conn(tcp.Serial)
	c.tcp = tcp
	return c
}

func (r *reader) newForeign(link *reassembly.Link) reassembly.Consumer {
	return &foreign{conn: r.conn(link.Conn().Serial), tcp: link.Conn()}
}

// newReplication lets the offsets of a replication link stay. The rest is the commit log itself.
func (r *reader) newReplication(link *reassembly.Link) reassembly.Consumer {
	return replication.NewConsumer(link, func(link *reassembly.Link, m replication.Message) {
		r.conn(link.Conn().Serial).outside[m.Side].keep(m.Header)
	})
}

func (r *reader) newCallEditor(link *reassembly.Link, side reassembly.Side) grpc.Editor {
	return &callEditor{pseudonyms: r.frames.pseudonyms, conn: r.conn(link.Conn().Serial), side: side}
}

// call counts a gRPC record. Its editor has already redacted it.
func (r *reader) call(link *reassembly.Link, _ *reassembly.Frame) {
	r.conn(link.Conn().Serial).hasFrames = true
	r.result.Frames++
}

func (r *reader) opened(link *reassembly.Link, record tls.Record) {
	c := r.conn(link.Conn().Serial)
	if c.tls == nil {
		c.tls = &[2]decrypted{}
	}
	side := &c.tls[record.Side]
	side.add(record)
	afterGap := side.runs[len(side.runs)-1].content.Start
	c.frames[record.Side].barrier = afterGap
	c.calls[record.Side].barrier = afterGap
}

func (r *reader) batch(b *capture.Batch) error {
	r.result.Capture = b.Stats
	for _, secrets := range b.Secrets {
		r.decrypter.AddSecrets(secrets)
	}
	for i := range b.Segments {
		err := r.segment(&b.Segments[i])
		if err != nil {
			return scratchError(err)
		}
	}
	r.decrypter.Advance(r.lastTime)
	return nil
}

// segment notes a packet. Of those that are not TCP only the times of the first and the last
// are noted, because a diagnosis depends on how long the capture ran.
func (r *reader) segment(segment *capture.Segment) error {
	isFirst := r.lastTime == 0
	if isFirst {
		r.firstTime = segment.Time
	}
	r.lastTime = segment.Time
	r.timeIsNoted = isFirst || segment.IsTCP()
	if !segment.IsTCP() {
		r.earlier.AddNote(segment.Data)
		r.assembler.Advance(segment.Time)
		return nil
	}
	r.current = r.outlineOf(segment)
	r.payload = segment.Payload
	r.assembler.Add(segment)
	r.payload = nil
	return r.store(&r.current)
}

func (r *reader) store(o *outline) error {
	_, err := r.outlines.Write(o.append(r.outlines.AvailableBuffer()))
	return err
}

func (r *reader) placed(segment *capture.Segment, place reassembly.Place) {
	r.current.Conn = place.Conn
	r.current.Side = place.Side
	r.current.Offset = place.Offset
	if len(segment.Payload) == 0 {
		return
	}
	c := r.conn(place.Conn)
	if !c.hasFrames {
		r.current.Original = segment.Payload
	}
	if !place.Opaque {
		c.packet(place.Side, place.Offset, segment.Payload)
	}
}

// currentFrom returns the current packet's payload from a place in a stream on, or nil if it does not have that place.
func (r *reader) currentFrom(c *connection, side reassembly.Side, offset int64) []byte {
	skipped := offset - r.current.Offset
	isSameStream := r.conns[r.current.Conn] == c && r.current.Side == side
	if !isSameStream || skipped < 0 || skipped > int64(len(r.payload)) {
		return nil
	}
	return r.payload[skipped:]
}

// finish ends the reading.
func (r *reader) finish() error {
	r.assembler.Close()
	r.result.Decrypted = r.decrypter.Stats().Decrypted
	r.result.Blanked.Done = true
	r.result.Blanked.Frames = max(r.result.Blanked.Frames, r.earlier.Frames) // a blank frame may decode well
	var err error
	if r.lastTime != 0 && !r.timeIsNoted {
		err = r.store(&outline{Time: r.lastTime})
	}
	return scratchError(cmp.Or(err, r.outlines.Flush(), r.redacted.Flush()))
}
