package describe

import (
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/internal/record/words"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// flatten returns every node of a tree as "label=value (note)", and every block.
func flatten(nodes []words.Node) (lines []string) {
	for _, n := range nodes {
		switch lines = append(lines, strings.TrimSuffix(n.Label+"="+n.Value+" ("+n.Note+")", " ()")); {
		case n.Children != nil:
			lines = append(lines, flatten(n.Children())...)
		case n.Block != nil:
			lines = append(lines, string(n.Block().Text)+string(n.Block().Binary))
		}
	}
	return lines
}

func TestTreeGivesMeaningsBesideNumbers(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.UTC
	lines := map[string][]string{}
	for _, sample := range []string{"demo", "pop"} {
		for _, r := range recordtest.Records(t, recordtest.Sample(sample)) {
			lines[sample] = append(lines[sample], flatten(Tree(r, Slow))...)
		}
	}
	for _, c := range [][2]string{
		{"demo", "sysFlag (f)=517 (compressed with zstd, transaction prepared)"},
		{"demo", "sysFlag=3 (commit, may be held)"},
		{"demo", "commitOrRollback=8 (commit)"},
		{"demo", "bornTimestamp (g)=1798219105757 (2026-12-25 17:18:25.757 UTC)"},
		{"demo", "msgId=0A14001500002A9F000000000000381C (byte 14364 of the commit log on 10.20.0.21:10911)"},
		{"demo", "topic=%RETRY%billing (retries of group billing)"},
		{"demo", "DELAY=3 (after 10s by default)"},
		{"demo", "trace_id=bf8fc3c9002ae27a644c17a3c64d14b5"},
		{"demo", "{\n  \"id\": \"order-1007\",\n  \"item\": \"café crème\",\n  \"cents\": 50851,\n  \"note\": \"\"\n}"},
		{"pop", "extraInfo=0 1798217657128 60000 2 0 broker-a 0 0 (broker-a q0 @0, popped 2026-12-25 16:54:17.128 UTC, hidden for 60.0 s)"},
	} {
		if !slices.Contains(lines[c[0]], c[1]) {
			t.Errorf("%s has no %s", c[0], c[1])
		}
	}
}

func TestBadBodyShowsTheReasonWhatWasDecodedAndItsBytes(t *testing.T) {
	deep := strings.Repeat("[", 100_000)
	for _, c := range []struct {
		frame codec.Draft
		want  []string
	}{
		{wiretest.WithBody(wiretest.Request(codec.HeartBeat, 1), `{"clientID":"a",`), []string{"{\n  \"clientID\": \"a\"\n}", `{"clientID":"a",`}},
		{wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 1, "f", "1"), "not zlib"), []string{"not zlib"}},
		{wiretest.WithBody(wiretest.Request(codec.HeartBeat, 1), deep), []string{deep[:codec.ShownAtLimit]}},
	} {
		lines := flatten(Tree(recordtest.Last(t, c.frame), Slow))
		if !strings.HasPrefix(lines[0], "body_error=") || slices.ContainsFunc(c.want, func(want string) bool { return !slices.Contains(lines, want) }) {
			t.Errorf("got %.80q, want %.80q", lines, c.want)
		}
	}
}

func TestPreviewIsTextOrHexAndMarksItsCut(t *testing.T) {
	for body, want := range map[string]string{"tea\n": "tea", "龙井龙井": "龙井…", "\xff\x00": "hex:ff00", strings.Repeat("\xff", 5): "hex:ffffffff…"} {
		if got := string(AppendPreview(nil, []byte(body), 8)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFateLeavesOutAQueueThatTheAnswerDoesNotName(t *testing.T) {
	c := wiretest.New()
	k := grpctest.Dial(c, wiretest.Client, wiretest.Broker)
	k.Call(1, "SendMessage", grpctest.Send("orders", "ID1", "body"))
	k.Answer(1, grpctest.Stored("ID1", 7))
	records := recordtest.Records(t, c.Input())
	response := records[len(records)-1]
	got := Fate(response.Request, response, 0)
	if got != "stored @7" {
		t.Error(got)
	}
}
