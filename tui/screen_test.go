package tui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/internal/textfmt"
)

// ourStyles is all that may reach the terminal besides text: attributes, and five of the 16 colours.
var ourStyles = regexp.MustCompile(`\x1b\[(0|((1|2|4|7|31|32|33|35|36);?)+)m`)

func (d *driver) expectSound() {
	d.t.Helper()
	screen := ourStyles.ReplaceAllString(d.View(), "")
	if strings.Contains(screen, "hunter2") {
		d.t.Fatal("a credential is on the screen")
	}
	lines := strings.Split(screen, "\n")
	if !d.area.Empty() && len(lines) != d.area.Height {
		d.t.Fatalf("%d lines on a screen of %d", len(lines), d.area.Height)
	}
	for _, l := range lines {
		if ansi.StringWidth(l) > d.area.Width || strings.ContainsFunc(l, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			d.t.Fatalf("on a screen %d wide: %q", d.area.Width, l)
		}
	}
}

// hostile has wide and controlling characters wherever the wire can put them, and records of every odd kind.
func hostile() *wiretest.Capture {
	const text = "龙井\x1b]0;x\a\x1b[2J\r\n\u202e茶👍🏽e\u0301"
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	conn.Server.Send(wiretest.Response(codec.Success, 77))
	conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.HeartBeat, 1, "Signature", "hunter2"), `{"clientID":"龙\u001b[2J","producerDataSet":[{"groupName":"组\u0007"}]}`))
	for i := range int32(4) {
		conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 2+i, "a", text, "b", text, text, text, "i",
			wiretest.Properties("KEYS", text, "UNIQ_KEY", text, text, text)), strings.Repeat(text, 90)))
		conn.Server.Send(wiretest.WithRemark(wiretest.Response(codec.SystemBusy, 2+i), strings.Repeat(text, 20)))
	}
	conn.Client.Lose(wiretest.Encode(wiretest.Request(codec.PullMessage, 8)))
	conn.Client.Send(wiretest.WithBody(wiretest.Oneway(9999, 9), "\x00\x01\xff"), wiretest.Request(codec.PullMessage, 10, "topic", text, "consumerGroup", text, "queueId", "0"))
	conn.Server.Send(wiretest.WithBody(wiretest.Response(codec.Success, 10), wiretest.Stored(wiretest.Message{Topic: text, Body: []byte{0, 1, 2}}, wiretest.Message{})))
	conn.Server.Reset()
	refused := c.Join("[fd00::1]:40000", "[fd00::21]:10911")
	refused.Syn()
	refused.Server.Reset()
	return c
}

// monkey presses keys, clicks and resizes at random, without waiting. It never saves.
func (d *driver) monkey(seed uint64, steps int) {
	keys := strings.Fields("1 2 3 4 5 6 6 1 2 [ ] { } r r m M ' 0 F L L C S B j j j k G g pgdown pgup enter enter enter esc esc tab tab shift+tab left right z x v s p e E n N t T b c space = ! y J K ? / f : 龙 backspace up")
	random := rand.New(rand.NewPCG(seed, 0))
	for range steps {
		switch random.IntN(20) {
		case 0:
			d.Update(tea.WindowSizeMsg{Width: random.IntN(30), Height: random.IntN(14)})
		case 1, 2:
			d.Update(tea.WindowSizeMsg{Width: 60 + random.IntN(120), Height: 15 + random.IntN(35)})
		case 3, 4:
			d.mouse(tea.MouseButton(random.IntN(6)), random.IntN(d.area.Width+1), random.IntN(d.area.Height+1))
		case 5:
			d.press("esc", "esc")
		default:
			d.Update(keyMsg(keys[random.IntN(len(keys))]))
		}
		d.expectSound()
	}
	d.settle()
}

func TestAnyKeysAtAnySize(t *testing.T) {
	openBuilt(t, hostile(), 80, 24).monkey(0, 150)
	if testing.Short() {
		return
	}
	openBuilt(t, hostile(), 80, 24).monkey(1, 700)
	openSample(t, "demo", 80, 24).monkey(3, 500)
}

func TestAnyKeysWhileTheHistoryOverflows(t *testing.T) {
	skipIfShort(t)
	f, d := openFeed(t, 8<<20)
	for i := range int32(1000) {
		f.exchange(i, strings.Repeat("x", 30_000))
	}
	go func() {
		defer f.pipe.Close()
		for part := range slices.Chunk(f.Bytes()[f.sent:], 64<<10) {
			_, _ = f.pipe.Write(part) // the screen shows whether it arrived
			time.Sleep(time.Millisecond)
		}
	}()
	for seed := uint64(0); !d.session.Status().Ended; seed++ {
		d.monkey(seed, 50)
	}
	d.settle()
	if frames := d.session.Status().Frames; frames != 2000 {
		t.Errorf("%d frames were read", frames)
	}

	// The spool holds about a quarter of what was sent, so most records must have gone.
	first, last := d.session.Bounds()
	if first < 1000 || last != 2000 {
		t.Fatalf("the history holds records %d to %d, so it did not overflow", first, last)
	}
	d.Update(tea.WindowSizeMsg{Width: 160, Height: 48})
	d = d.reset().shows("history full: oldest " + textfmt.Commas(first-1) + " gone")
	d.press("g").selects(fmt.Sprint(" ", first, " ")).lacks("left the history")
	d.press("G").selects("key-999")
}

func TestChineseTextLinesUp(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i, topic := range []string{"orders", "订单", "a" + strings.Repeat("订单", 20)} {
		conn.Client.Send(send(int32(i), topic, "k", "b"))
		conn.Server.Send(wiretest.Response(codec.Success, int32(i)))
	}
	columns := map[int]int{}
	for _, l := range strings.Split(openBuilt(t, c, 120, 30).text(), "\n")[6:9] {
		before, _, _ := strings.Cut(l, " ms")
		columns[ansi.StringWidth(before)]++
	}
	if len(columns) != 1 {
		t.Errorf("the latencies end in columns %v", columns)
	}
}

func TestWithoutColourTheCursorAndTheErrorsStillShow(t *testing.T) {
	d := openBuilt(t, fiveSends(), 80, 24)
	d.terminal.NoColour = true
	if screen := d.shows(" ✗ ", " ! ").View(); regexp.MustCompile(`[\[;]3\d[;m]`).MatchString(screen) || !strings.Contains(screen, "\x1b[7m▸") {
		t.Errorf("%q", screen)
	}
}

// reset shows the session in a new browser, whatever the keys so far have opened.
func (d *driver) reset() *driver {
	d.browse(d.session)
	d.refresh()
	return d.settle()
}

func TestEveryKeyInAFooterIsInTheHelp(t *testing.T) {
	skipIfShort(t)
	d := openSample(t, "demo", 200, 90)
	for _, tab := range "1234567" {
		footer := d.press(string(tab)).line(89)
		help := d.press("?").text()
		for hint := range strings.SplitSeq(strings.TrimSpace(footer), "  ") {
			name, _, _ := strings.Cut(hint, " ")
			if !regexp.MustCompile(`  (\S+ )*` + regexp.QuoteMeta(name) + ` `).MatchString(help) {
				t.Errorf("the help of view %c lacks %s", tab, hint)
			}
		}
		d.press("esc")
	}
}

func TestViewChangesNothingAndStartsNothing(t *testing.T) {
	eachScene(t, 120, 30, func(t *testing.T, _ string, d *driver) {
		// Two draws at once would show the race detector any write.
		var screens [2]string
		var draws sync.WaitGroup
		for i := range screens {
			draws.Go(func() { screens[i] = d.View() })
		}
		draws.Wait()
		if screens[0] != screens[1] {
			t.Errorf("one draw gave:\n%s\nand the other:\n%s", screens[0], screens[1])
		}
		if d.session != nil && (d.session.Busy() || len(d.session.Changed) > 0) {
			t.Error("drawing started work")
		}
	})
}
