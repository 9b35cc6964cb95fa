package tui

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

var large = flag.String("capture", "", "a large capture for the benchmarks, in place of the demo")

func benchInput() capture.Input {
	if *large != "" {
		return capture.Input{Name: *large}
	}
	return capture.Input{Name: wiretest.Sample("demo")}
}

// BenchmarkFirstScreen is from opening the file to a screen with rows and a decoded frame.
func BenchmarkFirstScreen(b *testing.B) {
	for b.Loop() {
		d := newDriver(b, startSession(b, "large", benchInput()), 160, 48)
		for !strings.Contains(d.View(), "Frame") && !strings.Contains(d.View(), "▾") {
			d.Update(listen(d.session)())
		}
		b.StopTimer()
		d.closeBrowser()
		b.StartTimer()
	}
}

// BenchmarkFilter is from a pasted filter to its complete list, and back to the list without it.
func BenchmarkFilter(b *testing.B) {
	d := open(b, benchInput(), 160, 48)
	for _, expression := range []string{"310", "topic == orders", "latency > 100ms", "order-1007"} {
		b.Run(expression, func(b *testing.B) {
			for b.Loop() {
				d.press("/")
				d.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(expression), Paste: true})
				d.settle().press("esc")
			}
		})
	}
}

// timeKeys reports the slowest of some keys, each handled and drawn. Work that one
// starts goes on in the background during the next, as it does for a quick typist.
func timeKeys(b *testing.B, d *driver, keys string) {
	debug.SetGCPercent(heapGrowth)
	var times []time.Duration
	for b.Loop() {
		for key := range strings.FieldsSeq(keys) {
			began := time.Now()
			d.Update(keyMsg(key))
			d.View()
			times = append(times, time.Since(began))
			time.Sleep(30 * time.Millisecond) // a key that is held down repeats so fast
		}
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "median-ms/key")
	b.ReportMetric(times[len(times)-1].Seconds()*1e3, "worst-ms/key")
}

func BenchmarkKeys(b *testing.B) {
	timeKeys(b, open(b, benchInput(), 160, 48), "j j pgdown G pgup g v j v s j G s s e x enter j tab j esc x / t o p i c = tab esc c down space esc 2 j G t esc 3 j 4 j b 5 6 j enter tab j esc tab enter esc 7 enter tab tab 1 } ] ] r ] ] r esc b b b } b L j pgdown L j esc esc z right left z ? esc")
}

func BenchmarkKeysOnLargeBodies(b *testing.B) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(12) {
		body := []string{"[" + strings.Repeat(`{"item":"龙井茶","n":12345},`, 4<<20/31) + "0]", strings.Repeat("x", 4<<20), strings.Repeat("\x00\xff", 2<<20)}[i%3]
		conn.Client.Send(send(i, "orders", fmt.Sprint("key-", i), body))
		conn.Server.Send(wiretest.Response(codec.Success, i))
	}
	timeKeys(b, openBuilt(b, c, 160, 48), "j j j G g enter j j z j j j j j j pgdown G pgup g x j tab G tab x J j j J y K K esc esc 2 j j j tab z j G esc esc g 1")
}
