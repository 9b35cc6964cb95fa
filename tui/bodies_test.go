package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// sending returns a capture in which each body is sent and stored.
func sending(bodies ...string) *wiretest.Capture {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i, body := range bodies {
		conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessage, int32(i), "topic", "orders"), body))
		conn.Server.Send(wiretest.Response(codec.Success, int32(i)))
	}
	return c
}

const annsOrder = `{"user": {"first name": "Ann", "id": 1234567890123456789}, "price": 9.5}`

func TestBodyIsATreeThatFoldsAndFilters(t *testing.T) {
	d := openBuilt(t, sending(annsOrder, `{"user": {"first name": "Bo"}, "price": 10.25}`, `{"price": 9.75}`), 120, 40)
	d.press("2", "tab", "j").shows("▾ user  2 fields", `first name  "Ann"`, "1234567890123456789")
	d.press("enter").shows("▸ user").lacks("first name  ").press("enter")
	d.press("o").shows("as it was sent", `     {"user": {"first name": "Ann"`).press("o")
	d.press("j", "j", "j", "j", "C").shows("added the column body.price")
	d.press("k", "k", "=").shows(`"body.user.first name" == Ann`, "1 of 3 messages")
	d.press("esc", "S", "body.pr", "tab", "enter").selects("10.25").press("j").selects("9.75")
}

func TestLongBodyIsCutUntilItIsZoomed(t *testing.T) {
	d := openBuilt(t, sending("["+strings.Repeat("7,", 100_000)+"7]"), 120, 48)
	d.press("2", "tab").shows("▾ [0..9999]", "enter or z shows all").press("z").lacks("enter or z").shows("[30]")
}

func TestFilterBarCompletesPathsAndNamesAMissingOne(t *testing.T) {
	d := openBuilt(t, sending(annsOrder, "\xc1\xfa\xbe\xae"), 120, 30)
	d.press("/", "body.user.i", "tab").shows("/ body.user.id").press("esc")
	d.filter("body.prize > 1").shows("did you mean body.price?")
	d.filter("Ann").shows("1 of 2 exchanges", "some bodies are not UTF-8")
}

func TestSavingInABodyWritesItsOwnBytes(t *testing.T) {
	const body = "\x08\x96\x01"
	path := filepath.Join(t.TempDir(), "order.json")
	d := openBuilt(t, sending(body), 120, 30)
	d.press("w").shows("Save all packets").press("esc")
	d.press("2", "tab", "j", "w").shows("Save this body to: body.pb").press("ctrl+u", path, "enter").shows("saved a body of 3 B")
	saved, err := os.ReadFile(path)
	clitest.Check(t, err)
	if string(saved) != body {
		t.Errorf("the file has %q", saved)
	}
	d.press("w", "ctrl+u", sending(body).File(t), "enter").shows("holds a capture")
}

func TestComparisonPutsTheDifferencesFirst(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessage, 1, "topic", "orders", "Signature", "abcd"), `{"id":7}`))
	conn.Server.Send(wiretest.Response(codec.Success, 1))
	conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessage, 2, "topic", "orders", "Signature", "efgh", "unitMode", "true"), `{"id":"7"}`))
	conn.Server.Send(wiretest.WithRemark(wiretest.Response(codec.NoPermission, 2), "denied"))

	for _, view := range []string{"1", "2"} {
		d := openBuilt(t, c, 120, 48).press(view, "d").shows("mark two rows")
		screen := strings.Join(strings.Fields(d.press("m", "j", "m", "d").text()), " ")
		rest := screen
		for _, want := range []string{`message body.id 7 != "7"`, "name SUCCESS != NO_PERMISSION", "header.unitMode (none) != true", "remark (none) != denied",
			"Signature **** ? ****", "opaque 1 ~ 2", "type request = request"} {
			_, after, found := strings.Cut(rest, want)
			if !found {
				t.Fatalf("%q is missing or out of order:\n%s", want, d.text())
			}
			rest = after
		}
		d.press("esc").shows("d compare")
	}
}
