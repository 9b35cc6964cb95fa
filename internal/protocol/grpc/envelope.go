package grpc

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// envelope is the bytes of a record. It has four parts:
//
//	a fixed part   what the Reader knows of the call, in the order of the fields below
//	a client id    only in a Telemetry command, whose own headers may lack it
//	the headers    and then the trailers, each as a line "name: value"
//	the body       as it was sent, but without gRPC's own compression
//
// An envelope never leaves the process that made it, so its layout can change freely.
type envelope struct {
	kind   record.Type // Request, Response or Oneway
	method uint8       // an index into methods
	flags  envelopeFlags
	stream uint32
	// wireSize counts the HTTP/2 frames that carried the record.
	wireSize uint32
	// bodySize is above the length of body if bytes are missing.
	bodySize  uint32
	errorCode uint32 // HTTP/2's, with wasReset or wentAway

	clientID []byte
	headers  []byte
	body     []byte
}

type envelopeFlags uint8

const (
	fromServer   envelopeFlags = 1 << iota
	namedByShape               // the path was lost, and the request's fields tell the method
	wasReset                   // the server ended the call with RST_STREAM
	wentAway                   // or with GOAWAY
)

// envelopeFixedSize has three bytes, four numbers, and the sizes of the client id and the headers.
const envelopeFixedSize = 3 + 6*4

var errNoEnvelope = prose.Errorf("the bytes are not those of a gRPC record")

func (e *envelope) has(flag envelopeFlags) bool { return e.flags&flag != 0 }

func (e *envelope) appendTo(dst []byte) []byte {
	dst = append(dst, byte(e.kind), e.method, byte(e.flags))
	dst = binary.BigEndian.AppendUint32(dst, e.stream)
	dst = binary.BigEndian.AppendUint32(dst, e.wireSize)
	dst = binary.BigEndian.AppendUint32(dst, e.bodySize)
	dst = binary.BigEndian.AppendUint32(dst, e.errorCode)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(e.clientID)))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(e.headers)))
	dst = append(dst, e.clientID...)
	dst = append(dst, e.headers...)
	return append(dst, e.body...)
}

// parseEnvelope reads what appendTo wrote. Any part of the body may have been cut off.
func parseEnvelope(raw []byte) (envelope, error) {
	if len(raw) < envelopeFixedSize {
		return envelope{}, errNoEnvelope
	}
	number := func(index int) uint32 { return binary.BigEndian.Uint32(raw[3+4*index:]) }
	e := envelope{
		kind:      record.Type(raw[0]),
		method:    raw[1],
		flags:     envelopeFlags(raw[2]),
		stream:    number(0),
		wireSize:  number(1),
		bodySize:  number(2),
		errorCode: number(3),
	}
	headersStart := int64(number(4))
	bodyStart := headersStart + int64(number(5))
	rest := raw[envelopeFixedSize:]
	if e.kind > record.Response || int(e.method) >= len(methods) || bodyStart > int64(len(rest)) {
		return envelope{}, errNoEnvelope
	}
	e.clientID = rest[:headersStart]
	e.headers = rest[headersStart:bodyStart]
	e.body = rest[bodyStart:]
	return e, nil
}

const afterHeaderName = ": "

// appendHeader appends a header's line. HTTP/2 forbids line breaks, and spaces in a name.
func appendHeader(dst []byte, name, value string) []byte {
	if strings.IndexByte(name, ' ') >= 0 || strings.IndexByte(name, '\n') >= 0 {
		name = strings.Join(strings.Fields(name), "_")
	}
	if strings.IndexByte(value, '\n') >= 0 {
		value = strings.ReplaceAll(value, "\n", " ")
	}
	dst = append(dst, name...)
	dst = append(dst, afterHeaderName...)
	dst = append(dst, value...)
	return append(dst, '\n')
}

// headersIn yields the name and the value of each line.
func headersIn(lines []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for len(lines) > 0 {
			end := bytes.IndexByte(lines, '\n')
			space := bytes.IndexByte(lines, ' ')
			if space < 1 || space > end {
				return
			}
			if !yield(lines[:space-1], lines[space+1:end]) {
				return
			}
			lines = lines[end+1:]
		}
	}
}

// headerIn returns the value of a header, or nil.
func headerIn(lines []byte, wanted string) []byte {
	for name, value := range headersIn(lines) {
		if string(name) == wanted {
			return value
		}
	}
	return nil
}
