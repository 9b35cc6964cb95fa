package redact

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

const proxyPort = 8081

// protobufFields returns the rows of the protocol's table by their message: its name, a number, a field and a type.
func protobufFields(t testing.TB) map[string][][]string {
	table, err := os.ReadFile("../protocol/grpc/protobuf/tables/fields.tsv")
	clitest.Check(t, err)
	rows := map[string][][]string{}
	for line := range strings.Lines(string(table)) {
		cells := strings.Fields(line)
		rows[cells[0]] = append(rows[cells[0]], cells)
	}
	return rows
}

// protobuf returns a message with a marker in every string, and in fields that nobody knows.
func (p planter) protobuf(rows map[string][][]string, name string) []byte {
	rawNumber := int64(binary.LittleEndian.Uint32([]byte(shortMarker)))
	message := grpctest.Join(grpctest.Text(99, p.text()), grpctest.Number(98, rawNumber))
	for _, row := range rows[name] {
		number, _ := strconv.Atoi(row[1])
		switch {
		case rows[row[3]] != nil:
			message = append(message, grpctest.Nested(number, p.protobuf(rows, row[3]))...)
		case row[3] == "string" || row[3] == "bytes":
			message = append(message, grpctest.Text(number, p.textAt(row[2], textFields[name+"."+row[2]]))...)
		}
	}
	return message
}

func (p planter) headers() []string {
	headers := []string{strings.ToLower(marker) + shortMarker, p.text(), "x-mq-" + shortMarker, p.text(), "cookie", p.text()}
	for name, how := range callHeaders {
		if name != ":path" {
			headers = append(headers, name, p.textAt(name, how))
		}
	}
	for name := range headerForms {
		if name[0] != ':' {
			headers = append(headers, name, marker+longMarker)
		}
	}
	return headers
}

// sentToProxy returns what the one client in a file sent, as a library that is not ours decodes it.
func sentToProxy(t testing.TB, file []byte) (decoded []byte) {
	stream := bytes.TrimPrefix(bytes.Join(payloadsTo(t, file, proxyPort), nil), []byte(http2.ClientPreface))
	framer := http2.NewFramer(nil, bytes.NewReader(stream))
	decoder := hpack.NewDecoder(4096, func(field hpack.HeaderField) { decoded = fmt.Appendln(decoded, field.Name, field.Value) })
	for {
		frame, err := framer.ReadFrame()
		if errors.Is(err, io.EOF) {
			return decoded
		}
		clitest.Check(t, err)
		block, isBlock := frame.(interface{ HeaderBlockFragment() []byte })
		if isBlock {
			_, err = decoder.Write(block.HeaderBlockFragment())
			clitest.Check(t, err)
		}
	}
}

// shownBy returns a redacted file with all that can be unpacked from it.
func shownBy(t testing.TB, file []byte) []byte {
	shown := bytes.Clone(file)
	for _, r := range recordtest.Records(t, inputOf(file)) {
		shown = append(shown, r.Raw()...)
	}
	return shown
}

func TestNoMarkerIsLeftInAnyKindOfCall(t *testing.T) {
	rows := protobufFields(t)
	for seed := range uint64(6) {
		p := planter{rand.New(rand.NewPCG(seed, 0))}
		c := wiretest.New()
		c.MSS = 300 + p.IntN(2000)
		conn := grpctest.Dial(c, markedHost+":40000", grpctest.Proxy)
		methods := []string{marker}
		for _, op := range grpc.Ops() {
			methods = append(methods, op.Name)
		}
		for i, method := range methods {
			request, response := method+"Request", method+"Response"
			if method == "Telemetry" {
				request, response = "TelemetryCommand", "TelemetryCommand"
			}
			stream := uint32(2*i + 1)
			conn.Call(stream, method, p.protobuf(rows, request), p.headers()...)
			conn.Answer(stream, p.protobuf(rows, response))
		}
		conn.TCP.Client.Write(conn.Client.Request(101, "/"+marker+"/"+longMarker, grpctest.Body([]byte(marker)), p.headers()...))
		conn.Call(103, "SendMessage", []byte(marker+longMarker))
		conn.TCP.Server.Write(conn.Server.Headers(103, true, ":status", "200", "grpc-status", "13", "grpc-message", "%E6%9C%BA%E5%AF%86%20"+longMarker))

		isDamaged := seed%2 == 1
		for n := 0; isDamaged && n < 8; n++ {
			i := 3 + p.IntN(len(c.Packets)-4)
			c.Packets = slices.Delete(c.Packets, i, i+1)
		}
		expectNoMarker(t, func() []byte {
			file, _ := redacted(t, c.Input())
			if isDamaged {
				return shownBy(t, file)
			}
			expectSameShape(t, c.Input(), file)
			return append(shownBy(t, file), sentToProxy(t, file)...)
		})
	}
}

func TestANameHasOnePseudonymInBothProtocols(t *testing.T) {
	const id, client = "019688E6F8410060CD0B4103B900000000", "checkout@24781@0@oud71yd0"
	c := wiretest.New()
	conn := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
	for stream := uint32(1); stream < 40; stream += 2 {
		requestID := fmt.Sprintf("6c397e44-4e7f-3dc6-b2bc-%012d", stream)
		conn.Call(stream, "SendMessage", grpctest.Send("orders", id, "hello"), "x-mq-client-id", client, "x-mq-request-id", requestID)
	}
	send := wiretest.Request(codec.SendMessageV2, 1, "b", "orders", "i", wiretest.Properties("UNIQ_KEY", id))
	c.Dial(wiretest.Client, wiretest.Broker).Client.Send(send)

	file, result := redacted(t, c.Input())
	records := recordtest.Records(t, inputOf(file))
	if len(records) != 21 {
		t.Fatalf("there are %d records", len(records))
	}
	for _, r := range records {
		got := []string{r.Topic, string(r.Messages()[0].ID()), cmp.Or(r.ClientID, result.Pseudonyms[client])}
		want := []string{result.Pseudonyms["orders"], result.Pseudonyms[id], result.Pseudonyms[client]}
		if !slices.Equal(got, want) || slices.Contains(want, "") {
			t.Errorf("record %d has %q, want %q", r.Number, got, want)
		}
	}
}

func TestHeadersThatLeaveNoRoomOrSpanFramesStillDecode(t *testing.T) {
	c := wiretest.New()
	conn := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
	// These letters have the shortest codes, so their pseudonym needs more bytes.
	conn.Call(1, "Heartbeat", nil, "x-mq-client-id", strings.Repeat("aceiost", 9))
	block := conn.Client.Open(3, grpctest.Service+"Heartbeat", "authorization", strings.Repeat(marker, 200))[9:]
	var frames bytes.Buffer
	framer := http2.NewFramer(&frames, nil)
	clitest.Check(t, errors.Join(
		framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 3, BlockFragment: block[:20], PadLength: 3, Priority: http2.PriorityParam{Weight: 9}}),
		framer.WriteContinuation(3, true, block[20:]),
		framer.WriteDataPadded(3, true, grpctest.Body(grpctest.Name(1, marker)), make([]byte, 7)),
	))
	conn.TCP.Client.Write(frames.Bytes())

	expectNoMarker(t, func() []byte {
		file, _ := redacted(t, c.Input())
		expectSameShape(t, c.Input(), file)
		decoded := sentToProxy(t, file)
		if bytes.Count(decoded, []byte("/Heartbeat\n")) != 2 || bytes.Contains(decoded, []byte("aceiost")) {
			t.Errorf("the headers are %s", decoded)
		}
		return append(shownBy(t, file), decoded...)
	})
}

func TestCompressedCallsAndBodiesAreRedactedToo(t *testing.T) {
	const bodyEncoding, gzipEncoding = 5, 2
	body := strings.Repeat(marker, 30)
	packedBody := grpctest.Nested(1,
		grpctest.Name(1, marker),
		grpctest.Nested(3, grpctest.Text(3, "id"), grpctest.Number(bodyEncoding, gzipEncoding)),
		grpctest.Nested(4, wiretest.Gzip([]byte(body))),
	)
	packedCall := grpctest.CompressedBody(grpctest.Send(marker, "id", body))

	c := wiretest.New()
	conn := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
	conn.Call(1, "SendMessage", packedBody)
	conn.TCP.Client.Write(conn.Client.Request(3, grpctest.Service+"SendMessage", packedCall, "grpc-encoding", "gzip"))

	file, result := redacted(t, c.Input())
	expectSameShape(t, c.Input(), file)
	for _, r := range recordtest.Records(t, inputOf(file)) {
		got, err := r.Messages()[0].Body()
		if err != nil || len(bytes.Trim(got, "x")) > 0 || r.Topic != result.Pseudonyms[marker] {
			t.Errorf("record %d has the topic %s and the body %q: %v", r.Number, r.Topic, got, err)
		}
	}
}

func TestADigestSuitsTheBlankBodyIfItSuitedTheOld(t *testing.T) {
	shortCRC := "0"
	for n := 0; crc32.ChecksumIEEE([]byte(shortCRC)) >= 1<<24; n++ {
		shortCRC = strconv.Itoa(n)
	}
	for _, test := range []struct {
		body, digest string
		holds        bool
	}{
		{body: marker, digest: fmt.Sprintf("%X", md5.Sum([]byte(marker))), holds: true},
		{body: marker, digest: fmt.Sprintf("%X", crc32.ChecksumIEEE([]byte(marker))), holds: true},
		{body: shortCRC, digest: fmt.Sprintf("%X", crc32.ChecksumIEEE([]byte(shortCRC))), holds: true},
		{body: marker, digest: "ABCDEF12"},
	} {
		c := wiretest.New()
		conn := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
		conn.Call(1, "ReceiveMessage", grpctest.Receive("billing", "orders", 5))
		conn.Answer(1, grpctest.OK, grpctest.Message(2, "orders", "id", test.body, grpctest.Nested(4, grpctest.Text(2, test.digest))))
		file, _ := redacted(t, c.Input())
		response := recordtest.Records(t, inputOf(file))[1]
		if response.Messages()[0].CRCOK() != test.holds || response.BodyError() != nil || bytes.Contains(file, []byte(test.digest)) {
			t.Errorf("the digest %s is still there, or the new one is wrong", test.digest)
		}
	}
}

func TestACallThatWasNeverHeardStays(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	call := grpctest.NewEncoder().Request(1, grpctest.Service+"QueryRoute", grpctest.Body(grpctest.Name(1, marker)))
	conn.Client.Write(append([]byte(http2.ClientPreface), call...))
	conn.Server.Fin()
	file, _ := redacted(t, c.Input())
	expectNoMarkerIn(t, c)
	isCall := func(r *record.Record) bool { return r.Op.Name == "QueryRoute" && r.BodyError() == nil }
	if !slices.ContainsFunc(recordtest.Records(t, inputOf(file)), isCall) {
		t.Error("the call is gone")
	}
}

func TestAnotherServicesGRPCIsBlankedWhole(t *testing.T) {
	c := wiretest.New()
	conn := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
	conn.TCP.Client.Write(conn.Client.Request(1, "/bank.Cards/Charge", grpctest.Body(grpctest.Number(1, 7391))))
	file, result := redacted(t, c.Input())
	sent := bytes.TrimPrefix(bytes.Join(payloadsTo(t, file, proxyPort), nil), []byte(http2.ClientPreface))
	if len(sent) == 0 || len(bytes.Trim(sent, "x")) > 0 || result.Blanked.OtherConnections != 1 {
		t.Errorf("%q is left, and %d connections were blanked", sent, result.Blanked.OtherConnections)
	}
}

// FuzzCalls lets both ends say anything on a connection that is known to be RocketMQ's.
func FuzzCalls(f *testing.F) {
	p := planter{rand.New(rand.NewPCG(1, 0))}
	rows := protobufFields(f)
	for _, method := range []string{"SendMessage", "ReceiveMessage"} {
		request := grpctest.NewEncoder().Request(3, grpctest.Service+method, grpctest.Body(p.protobuf(rows, method+"Request")), p.headers()...)
		f.Add(request, grpctest.NewEncoder().Response(3, grpctest.Body(p.protobuf(rows, method+"Response"))), uint8(0))
		f.Add(request, grpctest.NewEncoder().GoAway(1), uint8(99))
	}
	f.Fuzz(func(t *testing.T, fromClient, fromServer []byte, lost uint8) {
		c := wiretest.New()
		conn := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
		conn.Call(1, "Heartbeat", nil)
		conn.TCP.Client.Write(fromClient)
		conn.TCP.Client.Lose(make([]byte, lost))
		conn.TCP.Client.Write(fromClient)
		conn.TCP.Server.Write(fromServer)
		_, result := redacted(t, c.Input())
		if result.Frames == 0 {
			t.Error("the first call is gone")
		}
	})
}
