package redact

import (
	"bytes"
	"encoding/binary"
	"slices"

	"golang.org/x/net/http2/hpack"

	"rmqsniff/internal/protocol/grpc"
	"rmqsniff/internal/protocol/grpc/http2"
)

// The parts of HTTP/2 that are needed here, from RFC 9113.
const (
	http2Data         = 0
	http2Headers      = 1
	http2Reset        = 3
	http2Settings     = 4
	http2WindowUpdate = 8

	lengthSize      = 3
	http2HeaderSize = 9

	endsHeaders = 0x04
	isPadded    = 0x08
	hasPriority = 0x20

	maxPadding     = 256 // with the byte that gives its length
	hpackTableSize = 4096
)

// unheardCalls redacts what a gRPC client sent to a server that never said a byte, as happens when
// it was given the wrong port. The methods stay, since they show that it is RocketMQ's own client.
// On a connection with answers they cannot: without those, every call would look unanswered.
func unheardCalls(start []byte) []byte {
	c := copier{in: start, out: blankCopy(start)}
	out := c.out
	c.keep(len(http2.Preface))
	rewriter := newHeaderRewriter()
	for beginsHTTP2Frame(c.in) {
		length := c.keepNumber(lengthSize)
		kind := c.keepNumber(int8Size)
		flags := c.keep(int8Size)
		c.keep(int32Size) // the stream
		payload := c.part(length)
		switch kind {
		case http2Reset, http2Settings, http2WindowUpdate:
			payload.keep(length)
		case http2Headers:
			rewriter.rewrite(&payload, &flags[0])
		case http2Data:
			blankMessage(&payload)
		}
	}
	return out
}

// beginsHTTP2Frame reports whether b begins with a whole frame that has a length which suits its kind.
func beginsHTTP2Frame(b []byte) bool {
	const settingSize, mostSettings = 6, 10
	if len(b) < http2HeaderSize {
		return false
	}
	length := int(bigEndian(b[:lengthSize]))
	if http2HeaderSize+length > len(b) {
		return false
	}
	switch b[lengthSize] {
	case http2Reset, http2WindowUpdate:
		return length == int32Size
	case http2Settings:
		return length%settingSize == 0 && length <= mostSettings*settingSize
	}
	return b[lengthSize] < http2WindowUpdate
}

// blankMessage keeps the length of a gRPC message. Two filler bytes are a valid protobuf field that nobody knows.
func blankMessage(data *copier) {
	const prefixSize = int8Size + int32Size
	size := len(data.in) - prefixSize
	if size < 0 || int(binary.BigEndian.Uint32(data.in[int8Size:])) != size {
		return
	}
	data.zero(int8Size) // not compressed
	data.keep(int32Size)
	if size%2 == 1 && size > 1 {
		const numberGoesOn = 0x80
		data.out[1] |= numberGoesOn
	}
}

// headerRewriter follows one side's compressed headers, and writes new ones that name only the method.
type headerRewriter struct {
	decoder *hpack.Decoder
	encoder *hpack.Encoder
	block   bytes.Buffer
}

func newHeaderRewriter() *headerRewriter {
	h := &headerRewriter{decoder: hpack.NewDecoder(hpackTableSize, nil)}
	h.encoder = hpack.NewEncoder(&h.block)
	return h
}

// rewrite leaves a block blank if it is of an unusual form, or calls anything but RocketMQ.
func (h *headerRewriter) rewrite(payload *copier, flags *byte) {
	const prioritySize = int32Size + int8Size
	out := payload.out
	if *flags&hasPriority != 0 {
		payload.skip(prioritySize)
		*flags &^= hasPriority
	}
	headers, err := h.decoder.DecodeFull(payload.in)
	path := slices.IndexFunc(headers, callsRocketMQ)
	isUsualForm := *flags&endsHeaders != 0 && *flags&isPadded == 0
	if err != nil || path < 0 || !isUsualForm {
		return
	}
	h.block.Reset()
	for _, header := range []hpack.HeaderField{
		{Name: ":method", Value: "POST"},
		{Name: ":scheme", Value: "http"},
		{Name: ":path", Value: headers[path].Value},
		{Name: "content-type", Value: "application/grpc"},
	} {
		_ = h.encoder.WriteField(header) // a bytes.Buffer takes everything
	}
	h.fill(out, flags)
}

func callsRocketMQ(header hpack.HeaderField) bool {
	return header.Name == ":path" && grpc.IsKnownPath(header.Value)
}

// fill makes the new block as long as the old one, with headers of filler and then with padding.
func (h *headerRewriter) fill(out []byte, flags *byte) {
	const fillerValue = 100
	for len(out)-h.block.Len() > maxPadding {
		h.block.Write([]byte{0, 1, filler, fillerValue}) // a literal header that is not added to the table
		h.block.Write(bytes.Repeat([]byte{filler}, fillerValue))
	}
	spare := len(out) - h.block.Len()
	if spare < 0 {
		return
	}
	clear(out)
	if spare > 0 {
		*flags |= isPadded
		out[0] = byte(spare - 1)
		out = out[1:]
	}
	copy(out, h.block.Bytes())
}
