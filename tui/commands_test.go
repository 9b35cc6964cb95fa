package tui

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

func send(opaque int32, topic, key, body string) codec.Draft {
	return wiretest.WithBody(wiretest.Request(codec.SendMessageV2, opaque, "b", topic, "i", wiretest.Properties("KEYS", key, "UNIQ_KEY", "ID"+key)), body)
}

func poll(opaque int32) codec.Draft {
	return wiretest.Request(codec.PullMessage, opaque, "consumerGroup", "billing", "topic", "orders", "queueId", "0", "sysFlag", "2", "suspendTimeoutMillis", "15000")
}

// fiveSends are records 1 to 9: quick, busy, slow, large and quick, and never answered.
func fiveSends() *wiretest.Capture {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i, s := range []struct {
		topic, body string
		wait        time.Duration
		code        int32
	}{{"orders", "one", 0, codec.Success}, {"orders", "two", 0, codec.SystemBusy}, {"stock", "three", 2 * time.Second, codec.Success},
		{"stock", strings.Repeat("line\n", 500) + "the end", 0, codec.Success}} {
		conn.Client.Send(send(int32(i), s.topic, fmt.Sprint("key-", i), s.body))
		c.Wait(s.wait)
		conn.Server.Send(wiretest.Response(s.code, int32(i)))
		c.Wait(10 * time.Second)
	}
	conn.Client.Send(send(9, "orders", "key-lost", "five"))
	c.Idle(time.Minute)
	return c
}

func TestACodeFilterKeepsTheResponses(t *testing.T) {
	requests, frames := 0, 0
	for _, f := range wiretest.Frames(t, "demo") {
		if f.Type != "response" && f.Code == codec.SendMessageV2 {
			requests, frames = requests+1, frames+1
		} else if f.RequestCode == codec.SendMessageV2 {
			frames++
		}
	}
	d := openSample(t, "demo", 160, 48).press("/", "31").shows("0 of ").press("0").shows(fmt.Sprint(" ", requests, " of "), "SUCCESS")
	d.press("enter", "v").shows(fmt.Sprint(" ", frames, " of ", len(wiretest.Frames(t, "demo")), " frames"))
}

func TestSortingBringsTheWorstFirst(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48)
	d.press("s").selects("key-lost", "unanswered").press("j").selects("key-2", "2.00 s")
	d.press("s").selects("key-3").shows("Size▾")
	d.press("j", "k", "s").selects("key-3").press("k").selects("key-2")
}

func TestJumps(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48)
	d.press("e").selects("SYSTEM_BUSY").press("e").selects("unanswered").press("e").selects("SYSTEM_BUSY").shows("went round")
	d.press("E").selects("unanswered")
	d.press("f", "stock", "enter").selects("key-2").press("n").selects("key-3").press("N").selects("key-2")
	d.press("f", "nowhere", "enter").shows("no row matches nowhere").selects("key-2")
	d.press(":", "4", "enter").selects("key-1")
	d.press(":", "00:00:25", "enter").selects("key-3").press(":", "+5s", "enter").selects("key-1")
	d.press(":", "99", "enter").shows("the records are 1 to 9").press("ctrl+u", "soon", "enter").shows("expected a number").press("esc")
	d.filter("topic == stock").press("e").selects("key-2").shows("this is a warning")
	d.press(":", "1", "enter").shows("record 1 is not among these rows")
}

func TestTimeFormats(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("j", "j").selects("00:00:20.0")
	d.press("T").selects(" 20.00").press("T").selects(" 10.00")
}

func TestTheSelectionOutlastsAFilterThatHidesIt(t *testing.T) {
	openBuilt(t, fiveSends(), 160, 48).press("j").filter("topic == stock").selects("key-2").press("esc").selects("key-1")
}

func TestFoldsHoldForTheNextRecord(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("enter", "j", "j").shows("▾ Message  key-0", "UNIQ_KEY")
	d.press("enter").shows("▸ Message  key-0").lacks("UNIQ_KEY").press("J").shows("▸ Message  key-1")
	d.press("right", "j", "j", "left", "left").shows("▸ body")
}

func TestALongBodyIsCutUntilZoomed(t *testing.T) {
	d := openBuilt(t, fiveSends(), 80, 24).press("j", "j", "j", "enter", "pgdown", "pgdown").shows("shows all 2.51 kB").lacks("the end")
	d.press("z", "G", "pgup").lacks("Latency").press("pgdown").shows("the end").press("esc").shows("Latency")
}

func TestAFieldBecomesAFilter(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("enter", "jjjjj")
	d.press("=").shows("/ message.topic == orders", "3 of 5").press("esc").shows(" 5 exchanges")
	d.press("enter", "!").shows("/ !(message.topic == orders)", "2 of 5")
	d.press("enter", "tab", "=").shows("&& latency >= 2000.", "1 of 5")
}

func TestHexMarksTheSelectedField(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("x", "enter", "jjj")
	if got := strings.ReplaceAll(d.marked(look{colour: cyan, reverse: true}), " ", ""); got != "6f6e65one" {
		t.Errorf("marked %q", got)
	}
}

func TestCopyGoesThroughTheTerminal(t *testing.T) {
	c := wiretest.New()
	c.Dial(wiretest.Client, wiretest.Broker).Client.Send(send(1, "orders", "k", "rm -rf\x1b[201~ 龙井\nnext line"))
	d := openBuilt(t, c, 80, 24).press("enter", "jjjj", "y").shows("copied")
	if want := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(`rm -rf\x1b[201~ 龙井`+"\nnext line")) + "\a"; d.output.String() != want {
		t.Errorf("wrote %q, want %q", d.output.String(), want)
	}
}

func TestMouse(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).clickOn("SYSTEM_BUSY").selects("key-1")
	d.mouse(tea.MouseButtonWheelDown, 5, 8).selects("key-lost").mouse(tea.MouseButtonWheelUp, 5, 8).selects("key-1")
	d.clickOn("▸ Frame").shows("▾ Frame", "esc list").clickOn("3 Connections").shows("1 connection")
	d.clickOn("producer").shows("/ conn == 1").clickOn("/ conn").shows("enter done")
}

func TestKeysThatArriveTogetherActOneByOne(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("jj/stock").shows("2 of 5")
	d.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("3"), Alt: true})
	d.settle().shows("1 connection").lacks("/ stock")
	d.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("quit == 1q"), Paste: true})
	d.settle().shows("/ quit == 1q")
}
