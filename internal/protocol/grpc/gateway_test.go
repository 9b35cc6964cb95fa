package grpc_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"golang.org/x/net/http2"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// sendResults counts the answers to sends by what they say, and the records that are no frames by their type.
func sendResults(t *testing.T, input capture.Input) map[string]int {
	results := map[string]int{}
	for _, r := range recordtest.Records(t, input) {
		inHTTP := r.Refusal().HTTP
		switch {
		case !r.IsFrame():
			results[r.Type.String()]++
		case r.Type != record.Response || r.Op.Action != record.Send:
		case r.AsksToRepeat():
			results["repeat "+r.Status.String()]++
		case inHTTP != nil:
			results[fmt.Sprint(r.Status, " ", inHTTP.Status, " ", inHTTP.Gateway)]++
		default:
			results[r.Status.String()]++
		}
	}
	return results
}

// The figures are those of tshark's HTTP/2 decoder.
func TestAnswersOfNginx(t *testing.T) {
	for file, want := range map[string]map[string]int{
		"nginx-413":    {"ok": 3, "error 413 nginx/1.22.1": 1, "error 400 nginx/1.22.1": 2},
		"nginx-goaway": {"ok": 30, "repeat warning": 4},
	} {
		got := sendResults(t, capture.Input{Name: "testdata/" + file + ".pcap.gz"})
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}

func TestGatewaysRefusalIsNotRocketMQs(t *testing.T) {
	for _, test := range []struct {
		headers []string
		want    *record.HTTPFailure
		reason  record.Reason
	}{
		{[]string{":status", "403"}, &record.HTTPFailure{ByGateway: true, Status: 403}, record.OtherRefusal},
		{[]string{":status", "504", "server", "nginx"}, &record.HTTPFailure{ByGateway: true, Gateway: "nginx", Status: 504}, record.OtherRefusal},
		{[]string{":status", "200", "server", "envoy", "grpc-status", "14"}, &record.HTTPFailure{ByGateway: true, Gateway: "envoy"}, record.OtherRefusal},
		{[]string{":status", "200", "server", "nginx", "grpc-status", "16"}, nil, record.AccessDenied},
		{[]string{":status", "431", "grpc-status", "13"}, nil, record.ServerError},
	} {
		c, conn := dial()
		conn.Call(1, "SendMessage", send)
		conn.TCP.Server.Write(conn.Server.Headers(1, true, test.headers...))
		got := recordtest.Records(t, c.Input())[1].Refusal()
		isSame := got.HTTP == test.want || got.HTTP != nil && test.want != nil && *got.HTTP == *test.want
		if !isSame || got.Reason != test.reason {
			t.Errorf("%q: got reason %d and %v", test.headers, got.Reason, got.HTTP)
		}
	}
}

func TestProxysRefusalMayComeBeforeTheRequestIsComplete(t *testing.T) {
	c, conn := dial()
	whole := body(send)
	conn.TCP.Client.Write(slices.Concat(conn.Client.Open(1, grpctest.Service+"SendMessage"), conn.Client.Data(1, false, whole[:8])))
	conn.TCP.Server.Write(conn.Server.Headers(1, true, ":status", "200", "grpc-status", "8", "grpc-message", "gRPC message exceeds maximum size"))
	conn.TCP.Client.Write(conn.Client.Data(1, true, whole[8:]))
	records := recordtest.Records(t, c.Input())
	if len(records) != 2 || records[1].Request == nil || records[1].Refusal().Reason != record.MessageTooLarge {
		t.Errorf("got %d records, the last %q", len(records), line(records[len(records)-1]))
	}
}

const retired = "response GRPC_UNAVAILABLE warning the server retires the connection (GOAWAY), so gRPC repeats the call on another"

func TestCallThatCrossesAGracefulGoAwayIsRepeated(t *testing.T) {
	c, conn := dial()
	conn.Call(1, "SendMessage", send)
	conn.TCP.Server.Write(conn.Server.GoAway(1))
	conn.Call(3, "SendMessage", send)
	conn.Cancel(3)
	conn.Answer(1, grpctest.Stored("ID1", 7))
	conn.TCP.Close()
	expectLines(t, c, "request SendMessage 4 B", "request SendMessage 4 B", retired, "response OK ok stored @7")
}

func TestGoAwayWithAnErrorFailsTheCallsThatAreLeftOpen(t *testing.T) {
	c, conn := dial()
	conn.Call(1, "SendMessage", send)
	conn.Call(3, "SendMessage", send)
	conn.TCP.Server.Write(conn.Server.GoAwayWith(3, http2.ErrCodeEnhanceYourCalm, "too_many_pings"))
	conn.Answer(1, grpctest.Stored("ID1", 7))
	conn.TCP.Close()
	expectLines(t, c, "request SendMessage 4 B", "request SendMessage 4 B", "response OK ok stored @7",
		"response GRPC_RESOURCE_EXHAUSTED error HTTP/2 GOAWAY ENHANCE_YOUR_CALM: too_many_pings")
}

// manyOpenCalls begins every call before any has its body, as a client does while flow control holds it back.
// Every other call is refused.
func manyOpenCalls(count uint32) *wiretest.Capture {
	c, conn := dial()
	for i := range count {
		conn.TCP.Client.Write(conn.Client.Open(2*i+1, grpctest.Service+"SendMessage"))
	}
	for i := range count {
		conn.TCP.Client.Write(conn.Client.Data(2*i+1, true, body(send)))
	}
	for i := uint32(0); i < count; i += 2 {
		conn.Answer(2*i+1, grpctest.Stored("ID1", 7))
		conn.TCP.Server.Write(conn.Server.Headers(2*i+3, true, ":status", "200", "grpc-status", "13"))
	}
	return c
}

func TestEachOfVeryManyOpenCallsIsCountedOnce(t *testing.T) {
	got := map[string]int{}
	for _, r := range recordtest.Records(t, manyOpenCalls(10_000).Input()) {
		got[line(r)]++
	}
	want := map[string]int{"request SendMessage 4 B": 10_000, "response OK ok stored @7": 5000, "response GRPC_INTERNAL error": 5000}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSDKsAreNamedWithTheirReleases(t *testing.T) {
	for name, want := range map[string]string{"node": "NODE_JS 1.0.8", "python": "PYTHON 5.1.2", "go": "GO 5.0.1"} {
		for _, r := range recordtest.Records(t, recordings[name]) {
			got := r.SenderLanguage() + " " + r.Release()
			if r.IsRequest() && r.FromClient && got != want {
				t.Fatalf("record %d: got %q, want %q", r.Number, got, want)
			}
		}
	}
	for written, want := range map[string]string{"v5.1.3": "5.1.3", "5.0.8-SNAPSHOT": "5.0.8", "5.1.0.0": "5.1.0", "5.1": "", "5.1.9999": "", "null": ""} {
		c, conn := dial()
		conn.Call(1, "SendMessage", send, "x-mq-client-version", written)
		got := recordtest.Records(t, c.Input())[0].Release()
		if got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestBornTimeInWholeSecondsIsKeptApart(t *testing.T) {
	for name, isWhole := range map[string]bool{"python": true, "node": false} {
		for _, r := range recordtest.Records(t, recordings[name]) {
			sending := r.Sending()
			isSend := r.IsRequest() && r.Op.Action == record.Send
			if isSend && (sending.BornSecond != 0) != isWhole || isSend && (sending.BornTime == 0) != isWhole {
				t.Errorf("%s, record %d: got %d and %d", name, r.Number, sending.BornTime, sending.BornSecond)
			}
		}
	}
}
