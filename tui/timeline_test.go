package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

// steadySends is a send a second for 100 s, which takes 5 ms. Those of key-20 and key-70 are slow, and that of key-40 is refused.
func steadySends() *wiretest.Capture {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(100) {
		latency := 5 * time.Millisecond
		code := int32(codec.Success)
		switch i {
		case 20:
			latency = 400 * time.Millisecond
		case 70:
			latency = 900 * time.Millisecond
		case 40:
			code = codec.SystemBusy
		}
		conn.Client.Send(send(i, "orders", fmt.Sprint("key-", i), "body"))
		c.Wait(latency)
		conn.Server.Send(wiretest.Response(code, i))
		c.Wait(time.Second - latency)
	}
	return c
}

// column returns in which cell of a line of the screen a sign stands, or -1.
func (d *driver) column(row int, sign string) int {
	before, _, found := strings.Cut(d.line(row), sign)
	if !found {
		return -1
	}
	return len([]rune(before))
}

func TestTheTimelineLeadsToPeaksAndErrors(t *testing.T) {
	const bars, axis = 3, 4
	d := openBuilt(t, steadySends(), 120, 30).shows("latency", "max 900 ms")
	d.press("}").shows("key-20 ").press("}").shows("key-70 ")
	if d.column(axis, "▲") != d.column(bars, "█") {
		t.Errorf("the selected row is not under the highest bar:\n%s", d.text())
	}
	d.press("}").shows("key-20 ").press("]").shows("key-21 ").press("[", "[").shows("key-19 ")

	refusal := d.column(axis, "✗")
	d.mouse(tea.MouseButtonLeft, refusal, axis).selects("SYSTEM_BUSY")
	d.press("g", "p").shows("errors", "max 1").press("{").selects("SYSTEM_BUSY")
	d.filter("status == ok").shows("none").press("}").shows("no peak of errors")
}

func TestARangeNarrowsEveryViewUntilEsc(t *testing.T) {
	d := openBuilt(t, steadySends(), 120, 30).press("}", "r").shows("end range").press("esc").lacks("end range")
	d.press("r", "}", "r").shows(" 51 exchanges", "00:00:20 to 00:01:10")
	d.press("2").shows(" 51 messages").press("3").selects(" 51 ").press("4").selects("total", " 51 ")
	d.press("6").shows("Topics").press("1").shows(" 51 exchanges").press("esc").shows(" 100 exchanges").lacks(" to 00:01:10")
}

func TestFindingsAreMarkedOnTheTimelineAndObeyARange(t *testing.T) {
	d := openSample(t, "demo", 160, 48).shows("◆", " slow-response ")
	d.press("G", "r", "k", "r", "5").shows("outside this range").lacks("slow-response")
}
