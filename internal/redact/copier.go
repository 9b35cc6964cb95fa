package redact

import "encoding/binary"

// copier goes through binary fields, and copies to out those that may stay. out starts blank,
// so whatever is skipped or not reached stays blank. After reading past the end it does nothing more.
type copier struct {
	in, out []byte
	failed  bool
}

func (c *copier) more() bool { return !c.failed && len(c.in) > 0 }

// skip passes over a field, and returns it and its blank place in out.
func (c *copier) skip(size int) (in, out []byte) {
	if c.failed || size < 0 || size > len(c.in) {
		c.failed = true
		return nil, nil
	}
	in, out = c.in[:size], c.out[:size]
	c.in = c.in[size:]
	c.out = c.out[size:]
	return in, out
}

// keep copies a field, and returns the copy, which the caller may still change.
func (c *copier) keep(size int) []byte {
	in, out := c.skip(size)
	copy(out, in)
	return out
}

// zero sets a field to zeros.
func (c *copier) zero(size int) {
	_, out := c.skip(size)
	clear(out)
}

// keepNumber copies an unsigned number of up to four bytes, and returns it.
func (c *copier) keepNumber(size int) int { return int(bigEndian(c.keep(size))) }

// keepSized copies a length of that many bytes, and the field that it measures. It returns that field's copy.
func (c *copier) keepSized(lengthSize int) []byte { return c.keep(c.keepNumber(lengthSize)) }

// part passes over a field, and returns a copier of its own for it.
func (c *copier) part(size int) copier {
	in, out := c.skip(size)
	return copier{in: in, out: out, failed: c.failed}
}

func bigEndian(b []byte) uint32 {
	var word [4]byte
	copy(word[len(word)-len(b):], b)
	return binary.BigEndian.Uint32(word[:])
}

// The sizes of binary numbers.
const (
	int8Size  = 1
	int16Size = 2
	int32Size = 4
	int64Size = 8
)
