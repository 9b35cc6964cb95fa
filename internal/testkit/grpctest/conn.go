package grpctest

import (
	"bytes"
	"slices"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"rmqsniff/internal/testkit/wiretest"
)

// The addresses of an SDK and of its proxy.
const (
	Client = "10.0.1.1:40000"
	Proxy  = "10.0.0.3:8081"
)

// Service begins the path of each of RocketMQ's calls.
const Service = "/apache.rocketmq.v2.MessagingService/"

// Conn is an HTTP/2 connection in a capture.
type Conn struct {
	TCP            *wiretest.Conn
	Client, Server *Encoder
}

// Dial opens a connection, and sends the preface and the settings.
func Dial(capture *wiretest.Capture, client, server string) *Conn {
	c := &Conn{TCP: capture.Dial(client, server), Client: NewEncoder(), Server: NewEncoder()}
	c.Client.framer.WriteSettings()
	c.TCP.Client.Write(slices.Concat([]byte(http2.ClientPreface), c.Client.take()))
	c.Server.framer.WriteSettings()
	c.TCP.Server.Write(c.Server.take())
	return c
}

// Midstream returns a connection that was opened before the capture began.
func Midstream(capture *wiretest.Capture, client, server string) *Conn {
	return &Conn{TCP: capture.Join(client, server), Client: NewEncoder(), Server: NewEncoder()}
}

// Call sends a request to one of RocketMQ's methods. headers are names and values in turn.
func (c *Conn) Call(stream uint32, method string, request []byte, headers ...string) {
	c.TCP.Client.Write(c.Client.Request(stream, Service+method, Body(request), headers...))
}

// Answer sends a response of some protobuf messages.
func (c *Conn) Answer(stream uint32, messages ...[]byte) {
	c.TCP.Server.Write(c.Server.Response(stream, Body(messages...)))
}

// Cancel sends a client's RST_STREAM.
func (c *Conn) Cancel(stream uint32) {
	c.TCP.Client.Write(c.Client.Reset(stream, http2.ErrCodeCancel))
}

// Encoder writes the frames of one end. It writes to memory, and so cannot fail.
type Encoder struct {
	out, block bytes.Buffer
	framer     *http2.Framer
	headers    *hpack.Encoder
}

// NewEncoder returns an Encoder with an empty header table.
func NewEncoder() *Encoder {
	e := &Encoder{}
	e.framer = http2.NewFramer(&e.out, nil)
	e.headers = hpack.NewEncoder(&e.block)
	return e
}

func (e *Encoder) take() []byte {
	defer e.out.Reset()
	return bytes.Clone(e.out.Bytes())
}

// Headers returns a HEADERS frame of names and values in turn.
func (e *Encoder) Headers(stream uint32, endsStream bool, headers ...string) []byte {
	e.block.Reset()
	for pair := range slices.Chunk(headers, 2) {
		e.headers.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1]})
	}
	e.framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID:      stream,
		BlockFragment: e.block.Bytes(),
		EndStream:     endsStream,
		EndHeaders:    true,
	})
	return e.take()
}

// Data returns the DATA frames for some bytes.
func (e *Encoder) Data(stream uint32, endsStream bool, data []byte) []byte {
	const maxFrame = 16 << 10
	for len(data) > maxFrame {
		e.framer.WriteData(stream, false, data[:maxFrame])
		data = data[maxFrame:]
	}
	e.framer.WriteData(stream, endsStream, data)
	return e.take()
}

// Open returns the HEADERS frame of a request.
func (e *Encoder) Open(stream uint32, path string, headers ...string) []byte {
	usual := []string{":method", "POST", ":scheme", "http", ":path", path, "content-type", "application/grpc"}
	return e.Headers(stream, false, append(usual, headers...)...)
}

// Request returns the frames of a whole request.
func (e *Encoder) Request(stream uint32, path string, body []byte, headers ...string) []byte {
	return slices.Concat(e.Open(stream, path, headers...), e.Data(stream, true, body))
}

// Response returns the frames of a whole response, whose gRPC status is 0.
func (e *Encoder) Response(stream uint32, body []byte) []byte {
	return slices.Concat(
		e.Headers(stream, false, ":status", "200", "content-type", "application/grpc"),
		e.Data(stream, false, body),
		e.Headers(stream, true, "grpc-status", "0"),
	)
}

// Reset returns a RST_STREAM frame.
func (e *Encoder) Reset(stream uint32, code http2.ErrCode) []byte {
	e.framer.WriteRSTStream(stream, code)
	return e.take()
}

// GoAway returns a graceful GOAWAY frame.
func (e *Encoder) GoAway(lastStream uint32) []byte {
	return e.GoAwayWith(lastStream, http2.ErrCodeNo, "")
}

// GoAwayWith returns a GOAWAY frame with an error code and debug data.
func (e *Encoder) GoAwayWith(lastStream uint32, code http2.ErrCode, debug string) []byte {
	e.framer.WriteGoAway(lastStream, code, []byte(debug))
	return e.take()
}
