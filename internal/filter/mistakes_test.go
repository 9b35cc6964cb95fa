package filter

import (
	"errors"
	"strings"
	"testing"
	"unicode"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func mistake(t *testing.T, text string) *Error {
	t.Helper()
	_, err := Compile(text, shanghai)
	found, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("%.80s gave the error %v", text, err)
	}
	return found
}

func TestMistakeIsMarkedAndExplained(t *testing.T) {
	for _, c := range [][3]string{
		{"send && topc == orders", "topc", "did you mean topic?"},
		{"consumerGroup == billing", "consumerGroup", "did you mean header.consumerGroup?"},
		{"header.queuId == 1", "header.queuId", "did you mean header.queueId?"},
		{"message.kyes", "message.kyes", "did you mean message.keys?"},
		{"status == eror", "eror", "did you mean error?"},
		{"status == failed", "failed", "one of: ok, empty, warning, error"},
		{"status contains x", "x", "no value of status"},
		{"request_name == 310", "310", "the number is request_code"},
		{"code == SUCESS", "SUCESS", "did you mean SUCCESS?"},
		{"310,sned", "sned", "did you mean send?"},
		{"latency > fast", "fast", "a length of time"},
		{"latency > 100", "100", "needs a unit"},
		{"latency < 0", "0", "never below 0"},
		{"queue_id == -1", "-1", "never below 0"},
		{"length > 1,000", ",", "a number takes no comma"},
		{"header.queueId == abc", "abc", "whole number"},
		{"port == 99999", "99999", "0 to 65535"},
		{"ip == broker-a", "broker-a", "names are not resolved"},
		{"poll == maybe", "maybe", "true or false"},
		{`topic == ""`, `""`, "!topic"},
		{"topic > a", ">", "no order"},
		{"header == x", "==", "is JSON"},
		{"time > noon", "noon", "expected a time"},
		{"time > 2026-12-25 12:00:00 EST", "2026-12-25 12:00:00 EST", "not the zone being shown"},
		{"time in 12:00..2026-12-25", "12:00..2026-12-25", "both ends"},
		{"frame in {20..10}", "20..10", "range is empty"},
		{"frame in {}", "{", "set is empty"},
		{"frame in {1 2", "{", "not closed"},
		{"frame in [1, 2]", "[1", "expected a set"},
		{`group matches "("`, `"("`, "not a regular expression"},
		{`topic == "orders`, `"orders`, "not closed"},
		{"(send", "(", "not closed"},
		{"send)", ")", "closes nothing"},
		{"send &&", "", "ends where"},
		{"&& send", "&&", "expected a field"},
		{"topic orders", "orders", "expected an operator"},
		{"remark == no route", "route", "needs quotes"},
		{"send topic == orders", "topic", "expected && or ||"},
		{"tcp port 10911", "tcp", "capture filter"},
		{"host 10.0.0.1", "host", "capture filter"},
	} {
		if e := mistake(t, c[0]); e.Text[e.Start:e.End] != c[1] || !strings.Contains(e.Error(), c[2]) {
			t.Errorf("%s: at %q, %s; want at %q, %s", c[0], e.Text[e.Start:e.End], e.Message, c[1], c[2])
		}
	}
}

func TestCaretAllowsForWideAndEscapedCharacters(t *testing.T) {
	expression, mark := mistake(t, "龙井 &&\ttopc == a").Caret()
	if expression != `龙井 &&\ttopc == a` || mark != "         ^~~~" {
		t.Errorf("got\n%s\n%s", expression, mark)
	}
}

func TestNestingAndLengthAreLimited(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("(", depth) + "send" + strings.Repeat(")", depth) }
	compile(t, nested(maxNesting-1))
	compile(t, strings.Repeat("310 || ", 5000)+"send")
	for text, want := range map[string]string{
		nested(maxNesting): "nested more than 100", strings.Repeat("!", 60_000) + "send": "nested more than 100", nested(maxLength): "longer than 64 KiB",
	} {
		e := mistake(t, text)
		if expression, _ := e.Caret(); !strings.Contains(e.Error(), want) || len(expression) > 400 {
			t.Errorf("got %q over %d bytes, want %q", e.Message, len(expression), want)
		}
	}
}

func TestHintSaysHowADoubtfulFilterWasRead(t *testing.T) {
	for text, want := range map[string]string{
		"errors": "status == error?", "send_mesage_v2": "SEND_MESSAGE_V2?", "topic:orders": "topic == orders?", "1042": `"1042" in quotes`,
		"'topc == orders'": "searched for as text", "‘send’": "searched for as text", "topic == Orders": "letter case", "topic == ord*": "takes * as it stands",
		"host == 10.0.0.1": "is ip", "header.topc == a": "no known header", "ext.AccessKey == a": "--show-secrets", "body contains a": "message.body",
		"topic == orders && header.queueId == 1": "", "order-1042": "",
	} {
		if got := strings.Join(prose.Strings(compile(t, text).Hints()), "; "); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		"10,310,send", "topic == orders && !(latency > 100 ms || status in {error, warning})", `remark not matches "^\x41\"" or 龙井`,
		"time in {2026-03-01 04:00..2026-03-02 04:00:01.5 +08:00}", "ip == [fd00::1]:10911 ｜｜ src in 10.0.0.0/8", "body.a.b >= 0x10", "key ＝ “a b”", "header.batch == true",
	} {
		f.Add(seed)
	}
	send := wiretest.WithBody(wiretest.Request(310, 1, "b", "orders", "e", "1", "m", "0", "i", wiretest.Properties("KEYS", "a b")), "龙井")
	records := recordtest.Records(f, recordtest.Conversation(send, wiretest.Response(0, 1, "queueOffset", "7"), wiretest.WithBody(wiretest.Request(34, 2), `{"a":[{"b":1}]}`)).Input())
	f.Fuzz(func(t *testing.T, text string) {
		if tokens, err := lex(Quote(text)); err != nil || len(tokens) != 2 || tokens[0].text != text {
			t.Errorf("%q, quoted, reads as %v, %v", text, tokens, err)
		}
		compiled, err := Compile(text, shanghai)
		if e, ok := errors.AsType[*Error](err); ok {
			if expression, mark := e.Caret(); strings.ContainsFunc(expression, unicode.IsControl) || !strings.Contains(mark, "^") {
				t.Errorf("the mistake is shown as %q over %q", expression, mark)
			}
			return
		}
		opposite, err := Compile("!("+text+")", shanghai)
		for _, r := range records {
			s := &field.Subject{Record: r, Partner: records[1]}
			if matched := compiled.Match(s); err == nil && opposite.Match(s) == matched {
				t.Errorf("%q and its negation agree on record %d", text, r.Number)
			}
		}
	})
}
