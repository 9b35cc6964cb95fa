package record

import (
	"iter"

	"rmqsniff/codec"
)

// A Pack is small enough to stay in the processor's cache.
const (
	packRecords = 128
	packBytes   = 192 << 10
	maxPacked   = 64 << 10 // one frame
)

// Pack holds copies of records for another goroutine, and allocates nothing once it has
// been used. Each copy has its Conn as it then stood, and of its Request only the Facts.
type Pack struct {
	slots           [packRecords]packSlot
	used            int
	bytes           []byte
	headers         codec.HeaderList
	record, request Record
}

type packSlot struct {
	facts, request Facts
	conn           Conn
	raw            []byte
	paired         bool
	// header is the number of its header in Pack.headers, or notListed.
	header int
}

const notListed = -1

// Packable reports whether r is small enough for a Pack.
func Packable(r *Record) bool { return len(r.Raw()) <= maxPacked }

// Add copies a record that is Packable into a pack that is not Full.
func (p *Pack) Add(r *Record) {
	if p.bytes == nil {
		p.bytes = make([]byte, 0, packBytes)
	}
	start := len(p.bytes)
	p.bytes = append(p.bytes, r.Raw()...)

	slot := &p.slots[p.used]
	p.used++
	slot.facts = r.Facts
	slot.conn = *r.Conn
	slot.raw = p.bytes[start:]
	slot.paired = r.Request != nil
	if slot.paired {
		slot.request = r.Request.Facts
	}
	slot.header = notListed
	decoder, canList := r.Frame.(ListDecoder)
	if canList {
		slot.header = p.headers.Len()
		decoder.AddTo(&p.headers)
	}
}

// Full reports whether another record might not fit.
func (p *Pack) Full() bool { return p.used == packRecords || len(p.bytes) > packBytes-maxPacked }

// Drain yields the records in order, each valid until the next, and empties the pack.
func (p *Pack) Drain() iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for i := range p.used {
			r := p.unpack(&p.slots[i])
			more := yield(r)
			r.DropContent()
			if !more {
				break
			}
		}
		p.used = 0
		p.bytes = p.bytes[:0]
		p.headers.Reset()
	}
}

func (p *Pack) unpack(slot *packSlot) *Record {
	r := &p.record
	r.Facts = slot.facts
	r.Conn = &slot.conn
	r.Request = nil
	if slot.paired {
		p.request.Facts = slot.request
		p.request.Conn = r.Conn
		p.request.Unload()
		r.Request = &p.request
	}
	if slot.header == notListed {
		r.Load(slot.raw, true) // it is masked already
	} else {
		r.Decoder(r.Op.Protocol).(ListDecoder).LoadFrom(&p.headers, slot.header, slot.raw)
	}
	return r
}
