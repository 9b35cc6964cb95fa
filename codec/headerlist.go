package codec

// HeaderList holds decoded headers without their frames, for another goroutine to take. They lie
// side by side in memory, so taking one is several times quicker than decoding it again.
// The zero HeaderList is empty.
type HeaderList struct {
	headers []listedHeader
	pairs   []pair // of all headers in turn: first its extFields, then its unknown members
}

// listedHeader is what a Command knows without its frame's bytes.
type listedHeader struct {
	code, version, opaque, flag int32
	language                    string
	length, bodyLength          int32
	bodyStart                   int32
	spans                       Spans
	remark                      text
	extAt, unknownAt, pairsEnd  int32 // in HeaderList.pairs
	encoding                    Encoding
	clean                       cleanParts
}

// Len returns the number of headers.
func (l *HeaderList) Len() int { return len(l.headers) }

// Reset empties the list and keeps its memory.
func (l *HeaderList) Reset() {
	l.headers = l.headers[:0]
	l.pairs = l.pairs[:0]
}

// Add appends c's header. Headers are numbered from 0 in the order in which they are added.
func (l *HeaderList) Add(c *Command) {
	l.headers = append(l.headers, listedHeader{})
	h := &l.headers[len(l.headers)-1]
	h.code = c.Code
	h.version = c.Version
	h.opaque = c.Opaque
	h.flag = c.Flag
	h.language = c.Language
	h.length = int32(c.Length)
	h.bodyLength = int32(c.BodyLength)
	h.bodyStart = int32(c.bodyStart)
	h.spans = c.Spans
	h.remark = c.remark
	h.encoding = c.Encoding
	h.clean = c.clean

	h.extAt = int32(len(l.pairs))
	l.pairs = append(l.pairs, c.ext...)
	h.unknownAt = int32(len(l.pairs))
	l.pairs = append(l.pairs, c.unknown...)
	h.pairsEnd = int32(len(l.pairs))

	// Texts that were unescaped are in c's scratch, which stays behind.
	h.remark.forgetCopy()
	for i := h.extAt; i < h.pairsEnd; i++ {
		l.pairs[i].key.forgetCopy()
		l.pairs[i].value.forgetCopy()
	}
}

// Load is c.Decode for a copy of the frame whose header has that number.
// As with Move, the copy may lack some or all of the body.
func (l *HeaderList) Load(number int, c *Command, frame []byte) {
	h := &l.headers[number]
	c.Code = h.code
	c.Version = h.version
	c.Opaque = h.opaque
	c.Flag = h.flag
	c.Language = h.language
	c.Length = int(h.length)
	c.BodyLength = int(h.bodyLength)
	c.bodyStart = int(h.bodyStart)
	c.Spans = h.spans
	c.remark = h.remark
	c.Encoding = h.encoding
	c.clean = h.clean
	c.ext = append(c.ext[:0], l.pairs[h.extAt:h.unknownAt]...)
	c.unknown = append(c.unknown[:0], l.pairs[h.unknownAt:h.pairsEnd]...)
	c.Move(frame)
}
