package protobuf_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/textfmt"
)

var (
	text   = grpctest.Text
	number = grpctest.Number
	nested = grpctest.Nested
	join   = grpctest.Join
)

func treeOf(typeName string, b []byte) (string, error) {
	var tree protobuf.Tree
	tree.Add(protobuf.Named(typeName).Read(b))
	value, err := tree.Result()
	return string(textfmt.AppendValue(nil, value)), err
}

var receive = join(
	nested(1, text(2, "billing")),
	nested(2, nested(1, text(2, "orders")), number(2, -1), text(5, "\x01\x02")),
	number(4, 32),
	number(6, 1),
	nested(7, number(1, 20), number(2, 500_000_000)),
)

func TestFieldsAreFoundByName(t *testing.T) {
	request := protobuf.Named("ReceiveMessageRequest").Read(receive)
	queue := request.Get("message_queue")
	if string(queue.Get("topic").Get("name").Text()) != "orders" || queue.Get("id").Int() != -1 {
		t.Errorf("got the queue %q", queue.Bytes)
	}
	hold := request.Get("long_polling_timeout").Duration()
	if hold != 20500*time.Millisecond || request.Get("auto_renew").Int() != 1 {
		t.Errorf("got the hold %v", hold)
	}
	if request.Get("attempt_id").Exists() || request.Get("no_such_field").Get("name").Exists() {
		t.Error("an absent field exists")
	}
}

func TestTreeNamesFieldsAndNumbersUnknownOnes(t *testing.T) {
	for _, test := range []struct {
		typeName string
		bytes    []byte
		want     string
	}{
		{"ReceiveMessageRequest", receive, `{"group":{"name":"billing"},"message_queue":{"topic":{"name":"orders"},"id":-1,` +
			`"accept_message_types":["NORMAL","FIFO"]},"batch_size":32,"auto_renew":true,"long_polling_timeout":"20.5s"}`},
		{"Message", join(nested(2, text(1, "a"), text(2, "b")), nested(3, text(2, "k"), nested(7, number(1, 86400))), text(4, "body")),
			`{"user_properties":{"a":"b"},"system_properties":{"keys":["k"],"born_timestamp":"1970-01-02T00:00:00Z"},"body":"(4 bytes)"}`},
		{"Status", join(number(1, 12345), number(2, 7), number(9, 1), number(9, 2), nested(10, text(1, "x")), text(11, "\xff")),
			`{"code":12345,"2":7,"9":[1,2],"10":{"1":"x"},"11":"0xff"}`},
	} {
		got, err := treeOf(test.typeName, test.bytes)
		if got != test.want || err != nil {
			t.Errorf("got  %s, %v\nwant %s", got, err, test.want)
		}
	}
}

func TestCutMessageKeepsWhatCameBeforeButNoHalfName(t *testing.T) {
	cut := receive[:bytes.Index(receive, []byte("ders"))]
	request := protobuf.Named("ReceiveMessageRequest").Read(cut)
	group := request.Get("group").Get("name").Text()
	topic := request.Get("message_queue").Get("topic").Get("name").Text()
	_, err := treeOf("ReceiveMessageRequest", cut)
	if string(group) != "billing" || topic != nil || err == nil {
		t.Errorf("got %q, %q and %v", group, topic, err)
	}
}

func TestFitLooksAtEveryDepth(t *testing.T) {
	for name, test := range map[string]struct {
		bytes []byte
		want  protobuf.Fit
	}{
		"all known":      {receive, protobuf.Exact},
		"a later field":  {nested(1, text(9, "x")), protobuf.WithExtras},
		"another type":   {nested(1, number(2, 1)), protobuf.NoFit},
		"a bad string":   {nested(1, text(2, "\xff")), protobuf.NoFit},
		"a wrong length": {receive[:len(receive)-1], protobuf.NoFit},
	} {
		got := protobuf.Named("ReceiveMessageRequest").Read(test.bytes).Fit()
		if got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestTreeStopsAtItsLimits(t *testing.T) {
	_, err := treeOf("Status", bytes.Repeat(number(9, 1), 200_001))
	if !errors.Is(err, codec.ErrLimit) {
		t.Errorf("got %v", err)
	}
	deep := number(1, 1)
	for range 3000 {
		deep = nested(9, deep)
	}
	got, err := treeOf("Status", deep)
	if len(got) > 1000 || err != nil {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

func FuzzTree(f *testing.F) {
	f.Add(receive)
	f.Add(grpctest.Send("orders", "id", "body"))
	f.Fuzz(func(t *testing.T, b []byte) {
		for _, name := range []string{"ReceiveMessageRequest", "SendMessageRequest", "TelemetryCommand"} {
			got, err := treeOf(name, b)
			if !json.Valid([]byte(got)) {
				t.Errorf("%s: %s is not JSON", name, got)
			}
			fits := protobuf.Named(name).Read(b).Fit() == protobuf.Exact
			if fits && err != nil && !errors.Is(err, codec.ErrLimit) {
				t.Errorf("%s fits exactly, and has the fault %v", name, err)
			}
		}
	})
}
