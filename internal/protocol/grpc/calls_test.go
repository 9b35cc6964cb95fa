package grpc_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

var (
	join   = grpctest.Join
	text   = grpctest.Text
	number = grpctest.Number
	nested = grpctest.Nested
	name   = grpctest.Name
	status = grpctest.Status
	body   = grpctest.Body
)

const handle = "5 1790000000000 30000 3 0 broker-a 2 7 4096"

var send = grpctest.Send("orders", "ID1", "text")

func dial() (*wiretest.Capture, *grpctest.Conn) {
	c := wiretest.New()
	return c, grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
}

// exchange returns the two records of one call.
func exchange(t *testing.T, method string, request []byte, response ...[]byte) (asked, answer *record.Record) {
	t.Helper()
	c, conn := dial()
	conn.Call(1, method, request)
	conn.Answer(1, response...)
	records := recordtest.Records(t, c.Input())
	if len(records) != 2 {
		t.Fatalf("%s: got %d records", method, len(records))
	}
	return records[0], records[1]
}

func line(r *record.Record) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s", r.Type, r.Name(), r.Status, r.Summary())), " ")
}

func expectLines(t *testing.T, c *wiretest.Capture, want ...string) {
	t.Helper()
	var got []string
	for _, r := range recordtest.Records(t, c.Input()) {
		got = append(got, line(r))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestResponsesAreJudged(t *testing.T) {
	receive := grpctest.Receive("billing", "orders", 20)
	entry := func(code int64) []byte { return nested(2, status(code, "why")) }
	for _, test := range []struct {
		method            string
		request, response []byte
		want              string
		reason            record.Reason
		stored            int64
	}{
		{"SendMessage", send, grpctest.Stored("ID1", 7), "OK ok stored @7", record.NotRefused, 1},
		{"SendMessage", send, join(status(50402, "late"), entry(50402)), "SLAVE_PERSISTENCE_TIMEOUT warning late", record.SlaveTimeout, 1},
		{"SendMessage", send, status(42900, "[TIMEOUT_CLEAN_QUEUE]broker busy"), "TOO_MANY_REQUESTS error [TIMEOUT_CLEAN_QUEUE]broker busy", record.BusyQueueTimeout, 0},
		{"SendMessage", send, status(50001, "service not available now"), "INTERNAL_SERVER_ERROR error service not available now", record.StoreNotWritable, 0},
		{"SendMessage", send, status(40100, "check signature failed."), "UNAUTHORIZED error check signature failed.", record.BadSignature, 0},
		{"SendMessage", send, join(status(30000, "some"), entry(20000), entry(41301)), "MULTIPLE_RESULTS error some", record.MessageTooLarge, 1},
		{"SendMessage", send, join(grpctest.OK, entry(40014)), "MESSAGE_PROPERTY_CONFLICT_WITH_TYPE error why", record.WrongMessageType, 0},
		{"SendMessage", send, []byte("\xff\xff"), "warning its status cannot be read", record.NotRefused, 0},
		{"ReceiveMessage", receive, status(40401, "no new message"), "MESSAGE_NOT_FOUND empty nothing new", record.NotRefused, 0},
		{"ReceiveMessage", receive, grpctest.OK, "OK empty nothing new", record.NotRefused, 0},
		{"ReceiveMessage", receive, status(40403, "none"), "CONSUMER_GROUP_NOT_FOUND error none", record.NoSuchGroup, 0},
		{"AckMessage", nil, status(40013, "late"), "INVALID_RECEIPT_HANDLE error late", record.ExpiredReceipt, 0},
	} {
		_, answer := exchange(t, test.method, test.request, test.response)
		reason := answer.Refusal().Reason
		if line(answer) != "response "+test.want || reason != test.reason || answer.StoredCount() != test.stored {
			t.Errorf("got %q, reason %d, %d stored; want %q, %d, %d", line(answer), reason, answer.StoredCount(), test.want, test.reason, test.stored)
		}
	}
}

func TestFailureOfTheCallItselfIsItsResponse(t *testing.T) {
	for want, answer := range map[string]func(*grpctest.Encoder) []byte{
		"GRPC_UNIMPLEMENTED error no 龙": func(e *grpctest.Encoder) []byte {
			return e.Headers(1, true, ":status", "200", "grpc-status", "12", "grpc-message", "no %E9%BE%99")
		},
		"GRPC_UNAVAILABLE error HTTP status 503 Service Unavailable from a gateway": func(e *grpctest.Encoder) []byte {
			return slices.Concat(e.Headers(1, false, ":status", "503"), e.Data(1, true, []byte("no healthy upstream")))
		},
		"GRPC_INTERNAL error HTTP/2 RST_STREAM INTERNAL_ERROR": func(e *grpctest.Encoder) []byte {
			return e.Reset(1, http2.ErrCodeInternal)
		},
		"GRPC_UNAVAILABLE error HTTP/2 GOAWAY PROTOCOL_ERROR": func(e *grpctest.Encoder) []byte {
			return e.GoAwayWith(0, http2.ErrCodeProtocol, "")
		},
	} {
		c, conn := dial()
		conn.Call(1, "SendMessage", send)
		conn.TCP.Server.Write(answer(conn.Server))
		expectLines(t, c, "request SendMessage 4 B", "response "+want)
	}
}

type outcomes struct {
	record.Ignore
	list []string
}

func (o *outcomes) Record(*record.Record) {}
func (o *outcomes) Settled(r *record.Record) {
	o.list = append(o.list, fmt.Sprint(r.Opaque, " ", r.Outcome))
}

func TestCancelledCallIsOneThatItsClientGaveUpOn(t *testing.T) {
	c, conn := dial()
	conn.Call(1, "SendMessage", send)
	conn.Call(3, "ReceiveMessage", grpctest.Receive("billing", "orders", 20))
	conn.Call(5, "ReceiveMessage", grpctest.Receive("billing", "orders", 5))
	c.Wait(8 * time.Second)
	conn.Cancel(1)
	conn.Cancel(3)
	conn.Cancel(5)
	conn.Answer(1, grpctest.Stored("ID1", 7))

	var got outcomes
	recordtest.Run(t, c.Input(), &got)
	if !slices.Equal(got.list, []string{"1 unanswered", "3 cancelled", "5 unanswered"}) {
		t.Errorf("got %q", got.list)
	}
	records := recordtest.Records(t, c.Input())
	if line(records[3]) != "cancel the client gave up on SendMessage after 8.00 s" || !records[6].IsStored() {
		t.Errorf("got %q, and then the late %q", line(records[3]), line(records[6]))
	}
}

func TestOtherServicesAreNotRocketMQ(t *testing.T) {
	c, conn := dial()
	conn.TCP.Client.Write(conn.Client.Request(1, "/shop.Orders/Place", body(send)))
	conn.Answer(1, grpctest.OK)

	// Its path is lost, and its messages happen to look like a Heartbeat and its answer.
	other := grpctest.Midstream(c, "10.0.1.2:40000", "10.0.0.3:50051")
	other.Client.Open(1, "/shop.Users/Get")
	other.TCP.Client.Write(other.Client.Request(3, "/shop.Users/Get", body(number(2, 1))))
	other.Answer(3, grpctest.OK)
	likeAnAck := join(name(1, "alice"), name(2, "bob"), name(3, "carol"))
	other.TCP.Client.Write(other.Client.Request(5, "/shop.Users/Get", body(likeAnAck)))
	other.TCP.Client.Write(other.Client.Request(7, "/shop.Users/Get", body(send)))
	expectLines(t, c)
}

func TestHealthCheckOnTheSameConnectionIsLeftOut(t *testing.T) {
	c, conn := dial()
	conn.TCP.Client.Write(conn.Client.Request(1, "/grpc.health.v1.Health/Check", body(nil)))
	conn.Call(3, "SendMessage", send)
	conn.Answer(1, number(1, 1))
	expectLines(t, c, "request SendMessage 4 B")
}

func TestLostPathIsToldByShapeOrNotAtAll(t *testing.T) {
	endpoints := func(field int) []byte {
		return nested(field, number(1, 1), nested(2, text(1, "proxy"), number(2, 8081)))
	}
	groupAndTopic := join(name(1, "billing"), name(2, "orders"))
	groupAndQueue := join(name(1, "billing"), nested(2, name(1, "orders")))
	for _, test := range []struct {
		want    string
		request []byte
	}{
		{"SendMessage", send},
		{"", join(name(1, "billing"), name(2, ""), nested(3, text(1, "ID1"), text(2, handle)))},
		{"SendMessage", join(send, text(9, "a later field"))},
		{"QueryRoute", join(name(1, "orders"), endpoints(2))},
		{"QueryAssignment", join(groupAndTopic, endpoints(3))},
		{"Heartbeat", number(2, 1)},
		{"ReceiveMessage", grpctest.Receive("billing", "orders", 20)},
		{"AckMessage", join(groupAndTopic, nested(3, text(1, "ID1"), text(2, handle)))},
		{"ChangeInvisibleDuration", join(groupAndTopic, text(3, handle), nested(4, number(1, 48)), text(5, "ID1"))},
		{"ForwardMessageToDeadLetterQueue", join(groupAndTopic, text(3, handle), text(4, "ID1"), number(5, 3))},
		{"EndTransaction", join(name(1, "orders"), text(2, "ID1"), text(3, "T1"), number(4, 1))},
		{"RecallMessage", join(name(1, "orders"), text(2, "djEgb3JkZXJz"))},
		{"PullMessage", join(groupAndQueue, number(4, 32), nested(5, number(1, 1)))},
		{"", groupAndQueue},
		{"", name(1, "billing")},
		{"", nil},
		{"", join(number(2, 1), text(3, "a later method"))},
	} {
		c := wiretest.New()
		conn := grpctest.Midstream(c, grpctest.Client, grpctest.Proxy)
		conn.Client.Open(1, "/before/the/capture")
		conn.TCP.Client.Write(conn.Client.Request(3, "/before/the/capture", body(test.request)))
		conn.Call(5, "SendMessage", send)
		records := recordtest.Records(t, c.Input())
		if len(records) != 2 || records[0].Op.Name != test.want {
			t.Errorf("%q: got %d records, the first a %q", test.want, len(records), records[0].Op.Name)
		}
	}
}

func TestLaterMethodIsShownByItsPathAndNumbers(t *testing.T) {
	asked, _ := exchange(t, "Later", send, grpctest.OK)
	topic := asked.Structure().Get("1").Get("1").Get("2").Str()
	if line(asked) != "request "+grpctest.Service+"Later" || topic != "orders" {
		t.Errorf("got %q about %q", line(asked), topic)
	}
}

func TestCredentialsAreMaskedWhereverTheyAre(t *testing.T) {
	const secret = "hunter2-hunter2-hunter2"
	c := wiretest.New()
	conn := grpctest.Midstream(c, grpctest.Client, grpctest.Proxy)
	conn.Client.Open(1, "/before/the/capture", "x-renamed", "")
	conn.Call(3, "SendMessage", send, "authorization", "Bearer "+secret, "x-mq-session-token", secret, "x-renamed", secret)
	conn.TCP.Server.Write(conn.Server.Response(3, grpctest.CompressedBody(status(40100, "User:"+secret+" is not found."))))
	conn.Call(5, "SendMessage", send)
	conn.TCP.Server.Write(conn.Server.Headers(5, true, ":status", "200", "grpc-status", "16", "grpc-message", "accessKey%3D"+secret))
	conn.Call(7, "Telemetry", nested(2, number(1, 1), nested(9, text(1, "secretKey"), text(2, secret))))

	records := recordtest.Records(t, c.Input())
	for _, r := range records {
		if bytes.Contains(r.Raw(), []byte("hunter2")) || r.HasSecrets != (r.Number != 3) {
			t.Errorf("record %d: got %q", r.Number, r.Raw())
		}
	}
	if len(records) != 5 || !strings.HasSuffix(line(records[1]), "* is not found.") {
		t.Errorf("got %d records, the second %q", len(records), line(records[1]))
	}
}

func TestUserPropertiesAndNamelessHeadersAreMasked(t *testing.T) {
	const uuid, date = "7c9e6679-7425-40de-944b-e07fc1f90ae7", "20260101T000000Z"
	message := join(name(1, "orders"), nested(2, text(1, "password"), text(2, "hunter2")), nested(2, text(1, "colour"), text(2, "green")),
		nested(3, text(3, "ID1")), text(4, "text"))
	c := wiretest.New()
	conn := grpctest.Midstream(c, grpctest.Client, grpctest.Proxy)
	conn.Client.Open(1, "/before/the/capture", "x-a", "", "x-b", "", "x-c", "")
	conn.Call(3, "SendMessage", nested(1, message), "x-a", uuid, "x-b", "hunter2", "x-c", date)
	conn.Call(5, "ReceiveMessage", grpctest.Receive("billing", "orders", 1))
	conn.TCP.Server.Write(conn.Server.Response(5, grpctest.Body(grpctest.OK, nested(2, message))))
	conn.Call(7, "MethodOfALaterRelease", nested(1, message))

	var all []byte
	for _, r := range recordtest.Records(t, c.Input()) {
		all = append(all, r.Raw()...)
	}
	for text, want := range map[string]int{"hunter2": 0, uuid: 0, date: 1, "green": 3} {
		if got := bytes.Count(all, []byte(text)); got != want {
			t.Errorf("%s is shown %d times, want %d", text, got, want)
		}
	}
}

func TestDeliveryAndItsAckNameTheSamePlace(t *testing.T) {
	message := grpctest.Message(2, "orders", "ID1", "text", text(2, "k1"), text(12, handle), number(13, 2), number(14, 7), number(16, 3))
	asked, answer := exchange(t, "ReceiveMessage", grpctest.Receive("billing", "orders", 1), grpctest.OK, message)
	lease, _ := answer.Lease()
	if line(answer) != "response OK ok 1 message from q2 @7, retry 2: k1" || !answer.IsDelivery() || asked.Hold != 5*time.Second {
		t.Errorf("got %q after a hold of %v", line(answer), asked.Hold)
	}

	ack, _ := exchange(t, "AckMessage", join(name(1, "billing"), name(2, "orders"), nested(3, text(2, handle))), grpctest.OK)
	want := record.Ack{Topic: "orders", Group: "billing", QueueID: 2, Offset: 7, PopTime: lease.PopTime}
	if !slices.Equal(ack.Acks(), []record.Ack{want}) || lease.Invisible != 30*time.Second {
		t.Errorf("got %+v under %+v", ack.Acks(), lease)
	}
}

func TestUserPropertyCannotPoseAsASystemOne(t *testing.T) {
	property := func(key, value string) []byte { return nested(2, text(1, key), text(2, value)) }
	message := nested(1, name(1, "orders"), property("UNIQ_KEY", "other"), property("a", "b\x02TAGS\x01c"), nested(3, text(3, "ID1")))
	asked, _ := exchange(t, "SendMessage", message, grpctest.OK)
	m := asked.Messages()[0]
	if string(m.ID()) != "ID1" || m.Tags() != nil || m.Properties.Get("a") == nil {
		t.Errorf("got %q", m.Properties)
	}
}

func TestBatchIsStoredUnderOneEntry(t *testing.T) {
	_, answer := exchange(t, "SendMessage", join(send, send, send), grpctest.Stored("BATCH", 10))
	last, _ := answer.StoredAt(2)
	if answer.StoredCount() != 3 || last.QueueOffset != 12 {
		t.Errorf("got %d stored, the last at %d", answer.StoredCount(), last.QueueOffset)
	}
}

func TestEachTelemetryCommandIsARecord(t *testing.T) {
	subscription := nested(6, name(1, "billing"), nested(2, name(1, "orders"), nested(2, number(1, 1), text(2, "b||a"))))
	settings := nested(2, number(1, 2), subscription)
	check := nested(5, grpctest.Message(1, "payments", "ID1", "text"), text(2, "T1"))
	for _, seesOpening := range []bool{true, false} {
		c := wiretest.New()
		conn := grpctest.Midstream(c, grpctest.Client, grpctest.Proxy)
		if seesOpening {
			conn.TCP.Client.Write(conn.Client.Open(1, grpctest.Service+"Telemetry"))
			conn.TCP.Server.Write(conn.Server.Headers(1, false, ":status", "200"))
		}
		conn.Call(3, "SendMessage", send)
		conn.TCP.Client.Write(conn.Client.Data(1, false, body(settings)))
		conn.TCP.Server.Write(conn.Server.Data(1, false, body(join(grpctest.OK, settings), check)))
		const summary = "oneway Telemetry settings of a push consumer: orders [b||a]"
		expectLines(t, c, "request SendMessage 4 B", summary, summary, "oneway Telemetry transaction check T1")

		records := recordtest.Records(t, c.Input())
		got := fmt.Sprint(records[1].Consumers()[0].Subscriptions, records[2].Consumers(), records[3].Journey(), records[3].Topic)
		if got != "[{orders a || b}] [] checkedpayments" {
			t.Errorf("got %s", got)
		}
	}
}

func TestMalformedCallSpoilsOnlyItself(t *testing.T) {
	for reason, bad := range map[string][]byte{
		"cut or malformed":     body([]byte("\x0a\xff")),
		"not a series":         []byte("\x07 no prefix"),
		"would not decompress": append([]byte{1}, body([]byte("no gzip"))[1:]...),
		"past the limit":       append([]byte{1}, body(bytes.Repeat(wiretest.Gzip(make([]byte, 1<<20)), 65))[1:]...),
	} {
		c, conn := dial()
		conn.TCP.Client.Write(conn.Client.Request(1, grpctest.Service+"SendMessage", bad))
		conn.Call(3, "SendMessage", send)
		records := recordtest.Records(t, c.Input())
		if len(records) != 2 || records[1].BodyError() != nil {
			t.Fatalf("%s: got %d records", reason, len(records))
		}
		err := records[0].BodyError()
		if !strings.Contains(fmt.Sprint(err), reason) || !bytes.Equal(records[0].RawBody(), bad) {
			t.Errorf("%s: got %v", reason, err)
		}
	}
}

func TestGapInsideABodyLeavesTheCallPaired(t *testing.T) {
	c, conn := dial()
	request := conn.Client.Request(1, grpctest.Service+"SendMessage", body(grpctest.Send("orders", "ID1", strings.Repeat("x", 5000))))
	conn.TCP.Client.Write(request[:1000])
	conn.TCP.Client.Lose(request[1000:2000])
	conn.TCP.Client.Write(request[2000:])
	conn.Answer(1, grpctest.Stored("ID1", 7))
	records := recordtest.Records(t, c.Input())
	answer := records[len(records)-1]
	if !answer.IsStored() || !answer.Request.Incomplete() || string(answer.Request.Messages()[0].ID()) != "ID1" {
		t.Errorf("got %q", line(answer))
	}
}
