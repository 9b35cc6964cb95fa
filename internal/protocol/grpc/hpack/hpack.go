// Package hpack decodes HTTP/2's compressed headers (RFC 7541) for an observer that may
// have missed some of them.
//
// A header can refer to an earlier one by counting back from the latest entry of a table.
// Entries that were added while we watched are the latest, so references to them resolve
// correctly. A reference to an older entry is not an error here: it is simply unknown.
package hpack

import (
	"golang.org/x/net/http2/hpack"

	"rmqsniff/internal/prose"
)

// Header is a name and a value. Its Name is empty if it refers to an entry that was not seen.
type Header struct{ Name, Value string }

const (
	// The table keeps as much as the sender says that its own does, within these bounds.
	// Keeping more does no harm, and keeping less makes references unknown.
	leastTableSize = 4 << 10
	mostTableSize  = 64 << 10
	entryOverhead  = 32

	// maxListSize bounds what one block may expand to, counted like the table's size.
	// A proxy accepts 8 KiB.
	maxListSize = 64 << 10
)

var (
	errCut      = prose.Errorf("a header is cut")
	errIndex    = prose.Errorf("a header has an impossible index")
	errTooLarge = prose.Errorf("the headers expand to more than 64 KiB")
)

// Decoder decodes the header blocks of one direction of a connection, in order.
type Decoder struct {
	// Trace, if set, sees each instruction that is valid. Its bytes are those of the block.
	Trace func(Instruction)

	entries       []Header // oldest first
	size          int
	announcedSize int
}

// Forget empties the table. Call it when a block may have been missed, since every
// entry in that block would have shifted the references.
func (d *Decoder) Forget() {
	d.entries = nil
	d.size = 0
}

// Size returns about how many bytes the table holds.
func (d *Decoder) Size() int { return d.size }

// The first byte of each instruction tells its kind by the highest bit that is set.
// The bits below that one begin an integer.
const (
	indexedBit     = 0x80 // a whole header from a table
	addedBit       = 0x40 // a literal value, which is added to the table
	resizeBit      = 0x20 // a new size for the table
	unindexedBit   = 0x10 // set or not: a literal value, which is not added
	huffmanTextBit = 0x80 // in the first byte of a string
)

// Decode appends the headers of a block. It leaves out those whose value is unknown.
// After an error the table is empty.
func (d *Decoder) Decode(headers []Header, block []byte) ([]Header, error) {
	r := reader{rest: block}
	listSize := 0
	for len(r.rest) > 0 && r.err == nil {
		start := r.rest
		header, isKnown := d.instruction(&r)
		if d.Trace != nil && r.err == nil {
			d.Trace(Instruction{Bytes: start[:len(start)-len(r.rest)], Header: header})
		}
		if !isKnown || r.err != nil {
			continue
		}
		headers = append(headers, header)
		listSize += header.size()
		if listSize > maxListSize {
			r.err = errTooLarge
		}
	}
	if r.err != nil {
		d.Forget()
	}
	return headers, r.err
}

// instruction carries out the next instruction, and returns its header if it has a known value.
func (d *Decoder) instruction(r *reader) (Header, bool) {
	first := r.rest[0]
	switch {
	case first&indexedBit != 0:
		index := r.integer(indexedBit)
		if index == 0 {
			r.fail(errIndex)
		}
		return d.entry(index)
	case first&addedBit != 0:
		header := d.literal(r, addedBit)
		d.add(header)
		return header, true
	case first&resizeBit != 0:
		d.announcedSize = r.integer(resizeBit)
		return Header{}, false
	}
	return d.literal(r, unindexedBit), true
}

// literal reads a value, with a name that is either spelled out or taken from a table.
func (d *Decoder) literal(r *reader, kindBit byte) Header {
	var header Header
	nameIndex := r.integer(kindBit)
	if nameIndex == 0 {
		header.Name = r.text()
	} else {
		named, _ := d.entry(nameIndex)
		header.Name = named.Name
	}
	header.Value = r.text()
	return header
}

func (d *Decoder) entry(index int) (Header, bool) {
	if index < len(staticTable) {
		return staticTable[index], true
	}
	age := index - len(staticTable)
	if age >= len(d.entries) {
		return Header{}, false
	}
	return d.entries[len(d.entries)-1-age], true
}

func (d *Decoder) add(header Header) {
	d.entries = append(d.entries, header)
	d.size += header.size()
	limit := min(max(d.announcedSize, leastTableSize), mostTableSize)
	for d.size > limit {
		d.size -= d.entries[0].size()
		d.entries[0] = Header{}
		d.entries = d.entries[1:]
	}
}

func (h Header) size() int { return len(h.Name) + len(h.Value) + entryOverhead }

// reader reads HPACK's integers and strings. It remembers its first failure.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

// integer reads a number that begins in the bits below kindBit. If those are all set,
// it goes on in the following bytes, seven bits in each.
func (r *reader) integer(kindBit byte) int {
	const moreBit, mostShift = 0x80, 21
	if len(r.rest) == 0 {
		r.fail(errCut)
		return 0
	}
	allSet := kindBit - 1
	number := int(r.rest[0] & allSet)
	r.rest = r.rest[1:]
	if number < int(allSet) {
		return number
	}
	for shift := 0; shift <= mostShift && len(r.rest) > 0; shift += 7 {
		next := r.rest[0]
		r.rest = r.rest[1:]
		number += int(next&^moreBit) << shift
		if next&moreBit == 0 {
			return number
		}
	}
	r.fail(errCut)
	return 0
}

func (r *reader) text() string {
	isHuffman := len(r.rest) > 0 && r.rest[0]&huffmanTextBit != 0
	size := r.integer(huffmanTextBit)
	if size > len(r.rest) {
		r.fail(errCut)
		return ""
	}
	content := r.rest[:size]
	r.rest = r.rest[size:]
	if !isHuffman {
		return string(content)
	}
	decoded, err := hpack.HuffmanDecodeToString(content)
	if err != nil {
		r.fail(err)
	}
	return decoded
}

// staticTable is the entries that the standard defines, by their indexes from 1.
var staticTable = readStaticTable()

// readStaticTable asks the library's decoder for each entry, since it does not export them.
func readStaticTable() []Header {
	const entries = 61
	table := make([]Header, 1, 1+entries)
	decoder := hpack.NewDecoder(0, func(field hpack.HeaderField) {
		table = append(table, Header{Name: field.Name, Value: field.Value})
	})
	for index := byte(1); index <= entries; index++ {
		decoder.Write([]byte{indexedBit | index}) // each index is valid
	}
	return table
}
