package grpc_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/protocol/grpc"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// recordings are of real SDKs and proxies. Their calls were listed by a decoder that is built on gRPC's own libraries.
var recordings = map[string]capture.Input{
	"errors":    recordtest.Sample("grpc/proxy"),
	"go":        {Name: "testdata/go.pcap.gz"},
	"node":      {Name: "testdata/node.pcap.gz"},
	"python":    {Name: "testdata/python.pcap.gz"},
	"midstream": {Name: "testdata/midstream.pcap.gz"},
}

type knownCall struct {
	Src, Method, Topic, Group string
	ClientID                  string `json:"client_id"`
	Stream, Code              int32
	Time                      float64
	LatencyMS                 *float64 `json:"latency_ms"`
	BeganBefore               bool     `json:"began_before_capture"`
	Messages                  []struct {
		Direction, ID, Topic, Tag string
		Keys                      []string
		BodyCRC32                 uint32 `json:"body_crc32"`
	}
}

type callKey struct {
	client string
	stream int32
}

func knownCalls(t *testing.T, name string) []knownCall {
	t.Helper()
	packed, err := os.ReadFile("testdata/" + name + ".calls.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	lines, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	var calls []knownCall
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var call knownCall
		err := decoder.Decode(&call)
		if err != nil {
			t.Fatal(err)
		}
		calls = append(calls, call)
	}
	return calls
}

func (c *knownCall) messages(direction string) []string {
	var list []string
	for _, m := range c.Messages {
		if m.Direction == direction {
			list = append(list, fmt.Sprint(m.ID, m.Topic, m.Keys, m.Tag, m.BodyCRC32))
		}
	}
	return list
}

func messagesOf(r *record.Record) []string {
	var list []string
	for i := range r.Messages() {
		m := &r.Messages()[i]
		body, _ := m.Body()
		list = append(list, fmt.Sprint(string(m.ID()), string(m.Topic), m.Keys(), string(m.Tags()), crc32.ChecksumIEEE(body)))
	}
	return list
}

func callsIn(t *testing.T, input capture.Input) map[callKey][]*record.Record {
	calls := map[callKey][]*record.Record{}
	for _, r := range recordtest.Records(t, input) {
		if r.IsFrame() && r.Op.Protocol == grpc.Protocol {
			key := callKey{client: r.Conn.Client.String(), stream: r.Opaque}
			calls[key] = append(calls[key], r)
		}
	}
	return calls
}

// checkNothingIsWrong holds for any part of a recording: what is shown at all is right.
func checkNothingIsWrong(t *testing.T, known []knownCall, got map[callKey][]*record.Record) {
	t.Helper()
	listed := 0
	for _, call := range known {
		records := got[callKey{client: call.Src, stream: call.Stream}]
		if len(records) > 0 {
			listed++
		}
		all := slices.Concat(call.messages("sent"), call.messages("delivered"))
		for _, r := range records {
			isMisnamed := r.Op.Name != "" && r.Op.Name != call.Method
			hasOtherClient := r.ClientID != "" && r.ClientID != call.ClientID
			hasOtherCode := r.Type == record.Response && call.Code != 0 && r.Code != call.Code && !r.Incomplete()
			if isMisnamed || hasOtherClient || hasOtherCode {
				t.Errorf("%s on stream %d: got %s from %q with %s", call.Method, call.Stream, r.Op.Name, r.ClientID, r.Title())
			}
			for _, m := range messagesOf(r) {
				if r.Type != record.Oneway && !r.Incomplete() && !slices.Contains(all, m) {
					t.Errorf("%s on stream %d: got the message %s", call.Method, call.Stream, m)
				}
			}
		}
	}
	if listed != len(got) {
		t.Errorf("%d calls are invented", len(got)-listed)
	}
}

// checkCallsAreWhole checks the calls that begin after that time.
func checkCallsAreWhole(t *testing.T, known []knownCall, got map[callKey][]*record.Record, after capture.Time) {
	t.Helper()
	checkNothingIsWrong(t, known, got)
	for _, call := range known {
		if call.BeganBefore || call.Method == "Telemetry" || call.Time*1e9 < float64(after)+1e6 {
			continue
		}
		records := got[callKey{client: call.Src, stream: call.Stream}]
		if len(records) == 0 || len(records) > 2 || len(records) == 1 && call.LatencyMS != nil {
			t.Errorf("%s on stream %d of %s: got %d records", call.Method, call.Stream, call.Src, len(records))
			continue
		}
		request := records[0]
		hasNoShape := call.Method == "NotifyClientTermination" && after != 0
		if request.Op.Name == "" && hasNoShape {
			continue
		}
		have := fmt.Sprint(request.Op.Name, request.Topic, request.Group, messagesOf(request))
		want := fmt.Sprint(call.Method, call.Topic, call.Group, call.messages("sent"))
		if len(records) == 2 {
			have += fmt.Sprint(messagesOf(records[1]), records[1].Request != nil)
			want += fmt.Sprint(call.messages("delivered"), true)
		}
		if have != want {
			t.Errorf("stream %d of %s:\ngot  %s\nwant %s", call.Stream, call.Src, have, want)
		}
	}
}

func TestRecordedCallsAreRead(t *testing.T) {
	for name, input := range recordings {
		t.Run(name, func(t *testing.T) {
			got := callsIn(t, input)
			checkCallsAreWhole(t, knownCalls(t, name), got, 0)
			for _, records := range got {
				for _, r := range records {
					if r.BodyError() != nil || r.ClientID == "" && name != "midstream" {
						t.Errorf("record %d from %q: %v", r.Number, r.ClientID, r.BodyError())
					}
				}
			}
		})
	}
}

// payload is the data of one packet.
type payload struct {
	time         capture.Time
	client       string
	server       string
	isFromClient bool
	data         []byte
}

// payloadsOf returns what was sent to and from a recording's proxy, without what TCP repeated.
func payloadsOf(t testing.TB, input capture.Input) []payload {
	const proxyPort = 8081
	var payloads []payload
	next := map[[2]netip.AddrPort]uint32{}
	for _, s := range wiretest.Segments(t, wiretest.Open(t, input)) {
		direction := [2]netip.AddrPort{s.Src, s.Dst}
		expected, isKnown := next[direction]
		isOfProxy := s.Src.Port() == proxyPort || s.Dst.Port() == proxyPort
		if len(s.Payload) == 0 || !isOfProxy || isKnown && s.Seq != expected {
			continue
		}
		next[direction] = s.Seq + uint32(len(s.Payload))
		p := payload{time: s.Time, client: s.Dst.String(), server: s.Src.String(), data: s.Payload}
		if s.Dst.Port() == proxyPort {
			p.isFromClient = true
			p.client, p.server = p.server, p.client
		}
		payloads = append(payloads, p)
	}
	return payloads
}

// replay makes a capture without handshakes, in which send decides what becomes of each payload.
func replay(payloads []payload, segmentSize int, send func(from *wiretest.End, data []byte)) capture.Input {
	c := wiretest.New()
	c.MSS = segmentSize
	c.Step = 0
	conns := map[string]*wiretest.Conn{}
	for _, p := range payloads {
		c.Now = p.time
		if conns[p.client] == nil {
			conns[p.client] = c.Join(p.client, p.server)
		}
		from := conns[p.client].Server
		if p.isFromClient {
			from = conns[p.client].Client
		}
		send(from, p.data)
	}
	return c.Input()
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("reads each recording many times")
	}
}

func TestCallsAreReadInAnySegments(t *testing.T) {
	skipIfShort(t)
	for name, input := range recordings {
		for _, size := range []int{13, 9000} {
			t.Run(fmt.Sprint(name, size), func(t *testing.T) {
				cut := replay(payloadsOf(t, input), size, (*wiretest.End).Write)
				checkCallsAreWhole(t, knownCalls(t, name), callsIn(t, cut), 0)
			})
		}
	}
}

func TestCallsAreReadFromAnyStart(t *testing.T) {
	skipIfShort(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"errors", "go", "node", "python", "midstream"} {
		payloads := payloadsOf(t, recordings[name])
		known := knownCalls(t, name)
		for range 8 {
			rest := slices.Clone(payloads[random.IntN(len(payloads)*3/4):])
			rest[0].data = rest[0].data[random.IntN(len(rest[0].data)):]
			t.Run(fmt.Sprint(name, len(payloads)-len(rest)), func(t *testing.T) {
				got := callsIn(t, replay(rest, 300, (*wiretest.End).Write))
				checkCallsAreWhole(t, known, got, rest[0].time)
			})
		}
	}
}

func TestGapsLoseCallsAndInventNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	loseSome := func(from *wiretest.End, data []byte) {
		if random.IntN(15) > 0 {
			from.Write(data)
			return
		}
		start := random.IntN(2) * random.IntN(len(data))
		end := len(data) - random.IntN(2)*random.IntN(len(data)-start)
		from.Write(data[:start])
		from.Lose(data[start:end])
		from.Write(data[end:])
	}
	for _, name := range []string{"errors", "go", "node", "python", "midstream"} {
		payloads := payloadsOf(t, recordings[name])
		known := knownCalls(t, name)
		for round := range 6 {
			t.Run(fmt.Sprint(name, round), func(t *testing.T) {
				got := callsIn(t, replay(payloads, 1448, loseSome))
				checkNothingIsWrong(t, known, got)
				if len(got) < len(known)*3/4 {
					t.Errorf("only %d of %d calls are left", len(got), len(known))
				}
			})
		}
	}
}

func TestWrongBytesSpoilOnlySomeCalls(t *testing.T) {
	skipIfShort(t)
	random := rand.New(rand.NewPCG(5, 6))
	changeSome := func(from *wiretest.End, data []byte) {
		if random.IntN(8) == 0 {
			data = bytes.Clone(data)
			data[random.IntN(min(len(data), 600))] = byte(random.IntN(256))
		}
		from.Write(data)
	}
	for _, name := range []string{"errors", "node", "midstream"} {
		payloads := payloadsOf(t, recordings[name])
		known := len(knownCalls(t, name))
		shown := 0
		const rounds = 4
		for range rounds {
			got := callsIn(t, replay(payloads, 1448, changeSome))
			shown += len(got)
			for _, records := range got {
				for _, r := range records {
					askEverything(t, r)
				}
			}
		}
		// A wrong length in a frame's header can swallow the rest of its connection.
		if shown < rounds*known/2 {
			t.Errorf("%s: only %d of %d calls are left", name, shown, rounds*known)
		}
	}
}

func TestRecordedCredentialsAreMasked(t *testing.T) {
	signed := 0
	for _, records := range callsIn(t, recordings["errors"]) {
		raw := string(records[0].Raw())
		if strings.Contains(raw, "Signature=") || strings.Contains(raw, "Credential=") {
			t.Errorf("got %q", raw)
		}
		if strings.Contains(raw, "authorization: MQv2-HMAC-SHA1 ***") {
			signed++
		}
	}
	if signed < 50 {
		t.Errorf("only %d calls are signed", signed)
	}
}

func TestMessageIsStoredOnceAcrossTheProxy(t *testing.T) {
	var stored, delivered int64
	for _, r := range recordtest.Records(t, recordings["errors"]) {
		if r.Relayed || strings.Contains(r.Topic, "HeartBeatSyncer") {
			continue
		}
		stored += r.StoredCount()
		if r.IsDelivery() {
			delivered += int64(len(r.Messages()))
		}
	}
	if stored != 5 || delivered != 2 { // the calls that the proxy answered with 20000
		t.Errorf("got %d stored and %d delivered", stored, delivered)
	}
}
