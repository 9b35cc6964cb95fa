package filter

import (
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

var shanghai = time.FixedZone("CST", 8*3600)

func compile(t testing.TB, text string) *Filter {
	t.Helper()
	f, err := Compile(text, shanghai)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return f
}

type frame = wiretest.Frame

func asks(f frame, codes ...int32) bool {
	if f.Type == "response" {
		return slices.Contains(codes, f.RequestCode)
	}
	return slices.Contains(codes, f.Code)
}

func carries(f frame, test func(wiretest.FrameMessage) bool) bool {
	return slices.ContainsFunc(f.Messages, test)
}

// Each row has the spellings of one question, and its answer from RocketMQ's own decoding.
func TestFiltersSelectTheFramesOfTheRecording(t *testing.T) {
	records, frames := recordtest.Records(t, recordtest.Sample("demo")), wiretest.Frames(t, "demo")
	moment := time.Date(2026, 12, 25, 17, 18, 35, 0, time.UTC)
	for _, c := range []struct {
		want      func(frame) bool
		spellings []string
	}{
		{func(frame) bool { return true }, []string{"", " \u3000", "rocketmq", "frame >= 1", "release == 5.3.3 && language == java"}},
		{func(f frame) bool { return asks(f, 310) }, []string{"310", " 310\u00a0", "\ufeff310\u200e", "３１０", "SEND_MESSAGE_V2", "send_message_v2", "Request_Code = 310",
			"rocketmq.request_code eq 310", "requestCode＝＝３１０", "request_code == 0x136", "request_name == 'send_message_v2'", "request_name matches v2$"}},
		{func(f frame) bool { return asks(f, 10, 310, 320) }, []string{"send", "SEND", "10,310,320", "10, 310，320", "310、320", "310 320", "310 || 320", "310 OR 320",
			"request_code in {10 310 320}", "request_code in (10, 310, 320)", "request_code in 300..320", "request_code in {300 .. 320}", "family == send",
			"request_name == send", "not not send", "（send）"}},
		{func(f frame) bool { return !asks(f, 310, 320) }, []string{"!send", "！send", "not (310 or 320)", "request_code not in {310 320}",
			"request_code != 310 ＆＆ request_code ≠ 320", "request_code <> 310 and request_code ne 320"}},
		{func(f frame) bool { return asks(f, 105) || asks(f, 34) && f.Type == "response" }, []string{"route || heartbeat && type == response", "heartbeat && status || route"}},
		{func(f frame) bool { return f.Code == 17 }, []string{"code == 17", "code == topic_not_exist", "result == TOPIC_NOT_EXIST", "name == topic_not_exist",
			`remark contains "No topic route"`, "remark contains “No topic route”", "remark contains ‘No topic’", "remark contains 「No topic」",
			`remark matches "^No\s+topic"`, "no topic route info", `"NO TOPIC ROUTE"`, "route && status != ok"}},
		{func(f frame) bool { return f.LatencyMS > 1000 && f.RequestCode != 11 }, []string{"latency > 1s", "latency>1000ms", "latency ＞ 1 s", "latency ≥ 1 second",
			"latency gt 1秒", "latency in {1s..1m}", "latency == 1567.216ms", "latency_ms > 1000 && !poll", "latency_ms > 1000 && poll == false"}},
		{func(f frame) bool { return f.LatencyMS > 1000 && f.RequestCode == 11 }, []string{"held > 1s", "poll && latency_ms > 1s"}},
		{func(f frame) bool { return f.Length > 1024 }, []string{"length > 1KiB", "length > 1.024 kB", "frame.len >= 1025"}},
		{func(f frame) bool {
			return strings.HasPrefix(f.Src, "10.20.1.") || strings.HasPrefix(f.Dst, "10.20.1.")
		}, []string{"ip == 10.20.1.0/24",
			"ip.addr in {10.20.1.1 10.20.1.2}", "ip in 10.20.1.0/24", "10.20.1.1 || 10.20.1.2", "client_ip matches '^10\\.20\\.1\\.'"}},
		{func(f frame) bool { return f.Src == "10.20.0.10:9876" }, []string{"src == 10.20.0.10", "ip.src == 10.20.0.10：9876", "src == /10.20.0.10:9876",
			"tcp.srcport == 9876", "tcp.port == 9876 && type == Response"}},
		{func(f frame) bool { return f.Ext["b"] == "stock" }, []string{"ext.b == stock", "header.topic == stock && send"}},
		{func(f frame) bool { return f.Ext["queueId"] == "1" || f.Ext["e"] == "1" }, []string{"header.queueId == 1", "HEADER.QUEUEID > 0"}},
		{func(f frame) bool {
			return carries(f, func(m wiretest.FrameMessage) bool { return m.Keys == "order-1007" })
		}, []string{"order-1007", "ORDER-1007",
			"message.keys == order-1007", "key = order-1007", "property.KEYS == order-1007", `message.body contains '"order-1007"'`,
			"trace_id == bf8fc3c9002ae27a644c17a3c64d14b5"}},
		{func(f frame) bool {
			return carries(f, func(m wiretest.FrameMessage) bool { return m.Keys == "sku-1001" })
		}, []string{"keys == sku-1001"}},
		{func(f frame) bool {
			return carries(f, func(m wiretest.FrameMessage) bool { return m.Topic == "%RETRY%billing" })
		}, []string{
			"%RETRY%billing && messages", "topic == %RETRY%billing && message.id", "reconsume_times > 0"}},
		{func(f frame) bool {
			return carries(f, func(m wiretest.FrameMessage) bool { return m.Keys == "invoice-1000" })
		}, []string{
			"龙井 && compression == ZSTD", "message.body contains 龙井 && message.body_length > 5kB"}},
		{func(f frame) bool { return !f.Time.Before(moment) }, []string{"time >= 01:18:35", "time >= 2026-12-26 01:18:35", `time >= "2026/12/26 01:18:35,000"`,
			"time >= 2026-12-25T17:18:35Z", "time >= 2026-12-25 17:18:35.000 UTC", `time >= "2026-12-26 01:18:35 CST"`, "time >= 2026-12-25 12:18:35 -0500",
			"time >= 1798219115", "time >= 1798219115000", "time in {01:18:35..01:19}", "time in 2026-12-26 01:18:35..2026-12-26 01:19"}},
		{func(f frame) bool { return f.Time.Truncate(time.Second).Equal(moment) }, []string{"time == 01:18:35"}},
	} {
		if !slices.ContainsFunc(frames, c.want) {
			t.Errorf("the recording has no frame for %s", c.spellings[0])
		}
		for _, text := range c.spellings {
			f := compile(t, text)
			for i, r := range records {
				if want := c.want(frames[i]); f.Match(&field.Subject{Record: r}) != want {
					t.Errorf("%s: frame %d matches: %t", text, r.Number, !want)
					break
				}
			}
		}
	}
}

func TestNegativeTestNeedsTheField(t *testing.T) {
	s := &field.Subject{Record: recordtest.Records(t, recordtest.Conversation(wiretest.Request(34, 1)).Input())[0]}
	for text, want := range map[string]bool{"topic != orders": false, "!(topic == orders)": true, "!topic": true, "topic not contains x": false, "port != 10911": false} {
		if compile(t, text).Match(s) != want {
			t.Errorf("%s matches: %t", text, !want)
		}
	}
}

func TestHiddenRecordsNeedTheirTypeOrNumberNamed(t *testing.T) {
	c := wiretest.New()
	conn := c.Join(wiretest.Client, "10.9.9.9:8080")
	conn.Syn()
	conn.Server.Reset()
	s := &field.Subject{Record: recordtest.Records(t, c.Input())[0]}
	for text, want := range map[string]bool{"": false, "port == 8080": false, "type == refused": true, "frame == 1": true} {
		if compile(t, text).Match(s) != want {
			t.Errorf("%q matches: %t", text, !want)
		}
	}
}

func TestMessageFromAClockThatIsAheadHasANegativeAge(t *testing.T) {
	born := wiretest.Start.Add(time.Minute).Std().UnixMilli()
	delivery := wiretest.Stored(wiretest.Message{Topic: "orders", BornTime: born, StoreTime: born})
	c := recordtest.Conversation(
		wiretest.Request(codec.PullMessage, 1, "topic", "orders", "consumerGroup", "billing"),
		wiretest.WithBody(wiretest.Response(codec.Success, 1), delivery),
	)
	s := &field.Subject{Record: recordtest.Records(t, c.Input())[1]}
	for text, want := range map[string]bool{
		"message.age < 0":         true,
		"message.age < -2m":       false,
		"message.age_ms <= -1000": true,
		"message.wait < -30s":     true,
	} {
		if compile(t, text).Match(s) != want {
			t.Errorf("%s matches: %t", text, !want)
		}
	}
}
