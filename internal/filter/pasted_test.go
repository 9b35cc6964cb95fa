package filter

import (
	"slices"
	"strings"
	"testing"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// selected returns the topics of the sends that match.
func selected(t *testing.T, f *Filter, topics ...string) (found []string) {
	t.Helper()
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i, topic := range topics {
		conn.Client.Send(wiretest.WithBody(wiretest.TypicalSend(i, topic, 0), "to "+topic+"。"))
	}
	for _, r := range recordtest.Records(t, c.Input()) {
		if r.IsFrame() && f.Match(&field.Subject{Record: r}) {
			found = append(found, r.Topic)
		}
	}
	return found
}

func TestPastedFilterSelectsWhatTheCleanOneDoes(t *testing.T) {
	for _, text := range []string{
		`'topic == orders'`, `"topic == orders"`, "`topic == orders`", "“topic == orders”", "‘topic = orders’", "「topic ＝＝ orders」",
		"topic == orders。", "topic == orders 。\n", "topic == orders；", "topic == orders;", "“topic == orders”。", "“topic == orders。”", "(topic == orders).",
		`"topic == "orders""`, `"topic == \"orders\""`, `'topic == '\''orders'\'''`, `'topic == "orders"'.`, `'send && orders'`, `'topic in {orders}'`,
		`-Y 'topic == orders'`, ` -Y topic==orders`, `"orders" || "refunds"`, `'orders' && topic == 'orders'`, `message.body == "to orders。"`,
	} {
		if got := selected(t, compile(t, text), "stock", "orders"); !slices.Equal(got, []string{"orders"}) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestTextInQuotesIsStillSearchedFor(t *testing.T) {
	for _, text := range []string{
		`"310"`, `"send"`, `"topic=orders"`, `"topic in use"`, `"rock and roll"`, `"a > b"`, `"done。"`, `("topic == a")`, "。", `"`, `remark matches a\;`,
	} {
		if got := Unwrap(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
	if got := Equal("message.body", "好。"); got != `message.body == "好。"` {
		t.Errorf("got %s", got)
	}
}

func TestFrameContainsSearchesTheBytes(t *testing.T) {
	for _, text := range []string{
		`frame contains "orders"`, `Frame contains “to orders。”`, `tcp contains orders`, `tcp.payload contains '"b":"orders"'`,
		`frame matches "to or[a-z]+"`, `frame contains 74:6f:20:6f`, `frame not contains stock`, `frame contains extFields && frame > 1`,
	} {
		if got := selected(t, compile(t, text), "stock", "orders"); !slices.Equal(got, []string{"orders"}) {
			t.Errorf("%s: got %q", text, got)
		}
	}
	for text, want := range map[string]string{
		"frame contains": "expected a value", `frame matches "("`: "not a regular expression",
		"port contains orders": "is a number", "frame.number contains a": "is a number",
	} {
		if got := mistake(t, text).Message; !strings.Contains(got.String(), want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestNameWithoutItsNamespaceIsToldTheFullName(t *testing.T) {
	for text, want := range map[string]string{
		"topic == parcels":         "topic == shop%parcels?",
		"topic in {stock parcels}": "topic == shop%parcels?",
		"header.topic == parcels":  "header.topic == shop%parcels?",
		"topic == other%parcels":   "topic == shop%parcels?",
		"topic == %RETRY%billing":  "topic == %RETRY%shop%billing?",
		"topic == shop%orders":     "topic == orders?",
		"topic == billing":         "",
		"topic == shop%parcels":    "",
		"topic == cels":            "",
	} {
		f := compile(t, text)
		found := selected(t, f, "shop%parcels", "%RETRY%shop%billing", "orders")
		got := strings.Join(prose.Strings(f.Notes()), "; ")
		if !strings.HasSuffix(got, want) || want == "" && got != "" || want != "" && len(found) > 0 {
			t.Errorf("%s: selected %q and said %q, want %q", text, found, got, want)
		}
	}
}
