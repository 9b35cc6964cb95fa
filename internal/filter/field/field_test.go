package field

import (
	"slices"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestNamesAreFoundAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"TOPIC": "topic", "RocketMQ.Code": "code", "queueId": "queue_id", "ip.addr": "ip", "tcp.stream": "conn", "key": "message.keys", "messages.tags": "message.tags",
		"crc_ok": "message.crc_ok", "body": "body", "extFields.b": "ext.b", "message.properties.TAGS": "property.TAGS", "header.custom": "header.custom",
	} {
		f, err := Lookup(typed)
		if err != nil || f.Name != want {
			t.Errorf("%s: got %v, %v; want %s", typed, f, err, want)
		}
	}
	for _, f := range All() {
		if Named(f.Name).Name != f.Name || f.Help == "" {
			t.Errorf("%s is hidden by another field, or has no help", f.Name)
		}
	}
	for _, typed := range []string{"", "ext.", "orders"} {
		_, err := Lookup(typed)
		if err == nil {
			t.Errorf("%q is a field", typed)
		}
	}
}

func expectJSON(t *testing.T, s *Subject, wanted map[string]string) {
	t.Helper()
	for name, want := range wanted {
		f, got := Named(name), ""
		values := s.Shown(f)
		if len(values) > 0 {
			got = string(f.AppendJSON(nil, values))
		}
		if got != want {
			t.Errorf("%s of record %d is %s, want %s", name, s.Number, got, want)
		}
	}
}

func TestValuesAreThoseOfTheRecording(t *testing.T) {
	records := recordtest.Records(t, recordtest.Sample("demo"))
	expectJSON(t, &Subject{Record: records[1]}, map[string]string{
		"time": `"2026-12-25T17:18:14.383806Z"`, "client": `"10.20.2.1:33286"`, "ip": `["10.20.2.1","10.20.0.10"]`, "request_frame": "1", "topic": `"orders"`,
		"latency": "10.239", "held": "", "poll": "", "body.brokerDatas.brokerAddrs.0": `["10.20.0.21:10911"]`, "body.nothing": "", "messages": "",
	})
	expectJSON(t, &Subject{Record: records[188]}, map[string]string{
		"latency": "", "held": "596.739", "latency_ms": "596.739", "poll": "true", "group": `"billing"`, "queue_id": "1", "message.crc_ok": "true",
		"message.offset_id": `"0A14001500002A9F000000000000381C"`, "message.born_host": `"10.20.1.1:36452"`, "message.born_time": `"2026-12-25T17:18:25.757000Z"`,
	})
	batch := &Subject{Record: records[102]}
	expectJSON(t, batch, map[string]string{
		"encoding": `"rocketmq"`, "body_length": "489", "keys": `["sku-1000","sku-1001","sku-1002"]`, "message.body_length": "[65,58,63]", "status": "", "body": "",
	})
	batch.Partner, batch.Message, batch.Index = records[105], &batch.Messages()[2], 2
	expectJSON(t, batch, map[string]string{"keys": `["sku-1002"]`, "queue_offset": "2", "body_length": "63", "status": `"ok"`, "frame": "103"})
	half := &Subject{Record: records[114], Partner: records[116], Message: &records[114].Messages()[0]}
	expectJSON(t, half, map[string]string{"compression": `"zstd"`, "message.body_length": "6008", "queue_offset": ""})
}

func TestHeaderIsTypedAsABrokerReadsIt(t *testing.T) {
	properties := wiretest.Properties("A", "1", "A", "2")
	records := recordtest.Records(t, recordtest.Conversation(
		wiretest.Request(codec.SendMessageV2, 1, "b", "7", "e", "3", "h", "x", "m", "1", "zz", "4"),
		wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 2, "i", properties), "\xff\x00"),
		wiretest.WithBody(wiretest.Request(codec.HeartBeat, 3), `{"clientID":"a",`),
		wiretest.Request(9999, 4),
	).Input())
	expectJSON(t, &Subject{Record: records[0]}, map[string]string{
		"header": `{"topic":"7","queueId":3,"flag":"x","batch":false,"zz":"4"}`, "ext": `{"b":"7","e":"3","h":"x","m":"1","zz":"4"}`, "header.batch": `"false"`,
	})
	expectJSON(t, &Subject{Record: records[1]}, map[string]string{"message.properties": `{"A":"2"}`, "property.a": `"2"`, "message.body": "", "message.body_base64": `"/wA="`})
	expectJSON(t, &Subject{Record: records[2]}, map[string]string{"body": `{"clientID":"a"}`, "body_text": `"{\"clientID\":\"a\","`})
	expectJSON(t, &Subject{Record: records[3]}, map[string]string{"code": "9999", "request_code": "9999", "name": ""})
}

func TestTraitsHoldOnTheSamples(t *testing.T) {
	text := func(s Subject, f *Field) string { return string(f.AppendJoined(nil, s.Get(f))) }
	for _, sample := range []string{"admin-5", "pop", "binary-header"} {
		for _, r := range recordtest.Records(t, recordtest.Sample(sample)) {
			for _, f := range recordFields {
				value := text(Subject{Record: r}, f)
				if f.Is(Answer) && r.Asked() == r && value != "" {
					t.Fatalf("%s: request %d has the %s %s", sample, r.Number, f.Name, value)
				}
				if f.Values != nil && value != "" && !slices.Contains(f.Values, value) {
					t.Fatalf("%s: a filter would refuse the %s %s of record %d", sample, f.Name, value, r.Number)
				}
			}
		}
	}
}

func TestFilterKnowsEveryCompression(t *testing.T) {
	compression := Named("message.compression")
	for _, magic := range []string{"\x78\x9c", "\x1f\x8b", "\x04\x22\x4d\x18", "\x28\xb5\x2f\xfd"} {
		var content codec.Content
		err := content.Add(codec.Message{}, codec.Payload{Bytes: []byte(magic), Compressed: true})
		format := content.Messages[0].Compression()
		if err != nil || !slices.Contains(compression.Values, format) {
			t.Errorf("a filter would refuse %s (%v)", format, err)
		}
	}
}
