package http2

import (
	"bytes"
	"encoding/binary"
	"slices"

	"rmqsniff/internal/protocol/grpc/hpack"
)

// Editor makes a copy of one direction in which every byte keeps its place. It is given HTTP/2's
// own bytes, and decides on the texts among them. The content of DATA frames is left to the Handler.
type Editor interface {
	// Put gives the bytes of the copy at an offset. They replace any that were given before.
	Put(offset int64, b []byte)
	// Header returns what stands in the place of a header. Its texts are cut to the length of the old ones.
	Header(hpack.Header) hpack.Header
	// Remark changes a text by which the sender explains an error.
	Remark(text []byte)
}

// copier is what a Reader with an Editor keeps.
type copier struct {
	editor Editor
	// These are of the block of headers that is being read.
	frames       []frameHeader
	instructions []hpack.Instruction
	// isAnchor is set until the frame by which the search has ended is copied.
	isAnchor bool
}

// CopyTo has r give an Editor all that it understands. It must come before the first byte.
func (r *Reader) CopyTo(editor Editor) {
	r.copier = &copier{editor: editor}
	r.headers.decoder.Trace = func(instruction hpack.Instruction) {
		r.copier.instructions = append(r.copier.instructions, instruction)
	}
}

// End returns the offset after the last byte.
func (e *Extent) End() int64 { return e.Offset + int64(e.Size) }

// copyLatest copies the bytes that were read last.
func (r *Reader) copyLatest(b []byte) {
	if r.copier != nil {
		r.copier.editor.Put(r.extent.End()-int64(len(b)), b)
	}
}

func (r *Reader) copyFrameHeader() {
	c := r.copier
	if c == nil {
		return
	}
	r.copyLatest(r.buf)
	switch r.frame.kind {
	case headersFrame:
		c.frames = append(c.frames[:0], r.frame)
	case continuationFrame:
		c.frames = append(c.frames, r.frame)
	case dataFrame:
		if c.isAnchor { // it must stay one, even if its messages turn out to be of no use
			c.editor.Put(r.extent.End(), binary.BigEndian.AppendUint32([]byte{0}, uint32(r.frame.length-prefixSize)))
		}
	}
	c.isAnchor = false
}

// copyPayload copies that of a frame which is about the connection, or ends a stream.
func (r *Reader) copyPayload() {
	if r.copier == nil {
		return
	}
	switch r.frame.kind {
	case priorityFrame, resetFrame, settingsFrame, windowUpdateFrame:
		r.copyLatest(r.buf)
	case goAwayFrame:
		payload := bytes.Clone(r.buf)
		r.copier.editor.Remark(payload[goAwaySize:])
		r.copyLatest(payload)
	}
}

// copyHeaders writes the frames of a block again, each with its old length. Padding takes up what the new block leaves.
func (r *Reader) copyHeaders() {
	const mostPadding = 256 // with the byte that gives its length
	c := r.copier
	if c == nil {
		return
	}
	size := 0
	for _, frame := range c.frames {
		size += frame.length
	}
	block := hpack.Rewrite(c.instructions, size, c.editor.Header)
	c.instructions = c.instructions[:0]

	first := &c.frames[0]
	roomToPad := min(first.length, mostPadding)
	for size-len(block) > max(roomToPad, hpack.LeastFiller-1) {
		block = hpack.AppendFiller(block, min(size-len(block), hpack.MostFiller))
	}
	if r.headers.isFaulty && len(block) < size {
		block = append(block, hpack.Fault) // so that a reader forgets the table here too
	}
	for size-len(block) > roomToPad {
		block = append(block, hpack.Fault)
	}

	padding := size - len(block)
	first.flags &^= paddedFlag | priorityFlag
	if padding > 0 {
		first.flags |= paddedFlag
		inFirst := first.length - padding
		block = slices.Concat([]byte{byte(padding - 1)}, block[:inFirst], make([]byte, padding-1), block[inFirst:])
	}
	var frames []byte
	for _, frame := range c.frames {
		frames = append(frame.appendTo(frames), block[:frame.length]...)
		block = block[frame.length:]
	}
	r.copyLatest(frames)
}

func (h frameHeader) appendTo(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(h.length)<<8|uint32(h.kind))
	return binary.BigEndian.AppendUint32(append(dst, h.flags), h.stream)
}
