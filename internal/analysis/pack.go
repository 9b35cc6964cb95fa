package analysis

import "iter"

// A Pack is small enough to stay in the processor's cache.
const (
	packRecords = 128
	packBytes   = 192 << 10
	maxPacked   = 64 << 10 // one frame
)

// Pack holds copies of records for another goroutine, and allocates nothing once it has
// been used. Each has its Conn as it then stood, and its Request without a body.
type Pack struct {
	slots [packRecords]struct {
		record, request Record
		conn            Conn
	}
	used  int
	bytes []byte
}

// Packable reports whether r is small enough for an empty Pack.
func Packable(r *Record) bool { return packedSize(r) <= maxPacked }

func packedSize(r *Record) int {
	if r.Request != nil {
		return len(r.Raw()) + len(r.Request.header())
	}
	return len(r.Raw())
}

func (r *Record) header() []byte { return r.Raw()[:len(r.Raw())-len(r.Body)] }

// Add copies a record that is Packable into a pack that is not Full.
func (p *Pack) Add(r *Record) {
	slot := &p.slots[p.used]
	p.used++
	slot.conn = *r.Conn
	p.fill(&slot.record, r, r.Raw(), &slot.conn)
	if r.Request != nil {
		p.fill(&slot.request, r.Request, r.Request.header(), &slot.conn)
		slot.record.Request = &slot.request
	}
}

func (p *Pack) fill(to, from *Record, raw []byte, conn *Conn) {
	if p.bytes == nil {
		p.bytes = make([]byte, 0, packBytes)
	}
	p.bytes = append(p.bytes, raw...)
	to.CopyOf(&from.Command, p.bytes[len(p.bytes)-len(raw):])
	to.Facts, to.Request, to.decoded = from.Facts, nil, false
	to.Conn = conn
}

// Full reports whether another record might not fit.
func (p *Pack) Full() bool { return p.used == packRecords || len(p.bytes) > packBytes-maxPacked }

// Drain yields the records in order, each valid until the next, and empties the pack.
func (p *Pack) Drain() iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for i := range p.slots[:p.used] {
			r := &p.slots[i].record
			more := yield(r)
			if r.dropContent(); !more {
				break
			}
		}
		p.used, p.bytes = 0, p.bytes[:0]
	}
}
