package tui

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// feed is a capture that arrives through a pipe.
type feed struct {
	*wiretest.Capture
	*wiretest.Conn
	pipe *os.File
	sent int
}

func openFeed(t *testing.T, spoolSize int64) (*feed, *driver) {
	r, w, err := os.Pipe()
	clitest.Check(t, err)
	f, stdin := &feed{Capture: wiretest.New(), pipe: w}, os.Stdin
	t.Cleanup(func() { w.Close(); os.Stdin = stdin })
	f.Conn, os.Stdin = f.Dial(wiretest.Client, wiretest.Broker), r
	f.flush()
	return f, newDriver(t, query.Start(wiretest.Open(t, capture.Input{Name: "-"}), query.Config{Name: "pipe", SpoolSize: spoolSize}), 160, 48)
}

func (f *feed) flush() {
	all := f.Bytes()
	_, _ = f.pipe.Write(all[f.sent:]) // the screen shows whether it arrived
	f.sent = len(all)
}

func (f *feed) exchange(opaque int32, body string) {
	f.Client.Send(send(opaque, "orders", fmt.Sprint("key-", opaque), body))
	f.Server.Send(wiretest.Response(codec.Success, opaque))
}

func (f *feed) one(opaque int32) {
	f.exchange(opaque, "body")
	f.flush()
}

func TestTheNewestRowIsFollowedUntilOneMovesAway(t *testing.T) {
	f, d := openFeed(t, 0)
	d.eventually("Waiting for RocketMQ traffic").shows("● live", "0 dropped")
	f.one(1)
	f.one(2)
	d.eventually("Message  key-2").press("k").eventually("Message  key-1")
	f.one(3)
	d.eventually("3 exchanges").shows("Message  key-1").press("G")
	f.one(4)
	d.eventually("Message  key-4").press("space")
	f.one(5)
	d.eventually("2 new records").shows("PAUSED", " 4 exchanges").press("space").eventually("Message  key-5")
	f.pipe.Close()
	d.eventually("ended: 10 frames").press("g").selects("key-1")
}

func TestRowsComeAndGoAsRequestsAreSettled(t *testing.T) {
	f, d := openFeed(t, 0)
	f.Client.Send(send(1, "orders", "key-1", "a"), send(2, "orders", "key-2", "b"), send(3, "orders", "key-3", "c"))
	f.flush()
	d.filter("!(status == ok)").eventually(" 3 exchanges").eventually("still waiting")
	f.Server.Send(wiretest.Response(codec.Success, 2))
	f.flush()
	d.eventually("2 of 3 exchanges").lacks("key-2").filter("unanswered || status == error").eventually("0 of 3")
	f.Server.Send(wiretest.Response(codec.SystemBusy, 3))
	f.flush()
	d.eventually("1 of 3")
	f.Idle(time.Minute)
	f.flush()
	d.eventually("2 of 3").press("g").eventually("No response: unanswered").press("3").eventually("1 error, 1 unanswered")
}

func TestTheStatusLineSaysWhenHistoryIsFull(t *testing.T) {
	f, d := openFeed(t, 8<<20)
	for i := range int32(300) {
		f.exchange(i, strings.Repeat("x", 40_000))
	}
	f.flush()
	f.pipe.Close()
	d.eventually("ended: 600 frames").settle().shows("history full: oldest ", "key-299").press("g").lacks("key-0 ").lacks("no longer held")
}

func TestAPanicInTheBackgroundEndsTheProgramWithItsCause(t *testing.T) {
	d := openBuilt(t, fiveSends(), 80, 24)
	query.NewMemo(d.session, 0, func(int) int { panic("broken") }).Want(1)
	for d.failure == nil {
		if _, command := d.Update(listen(d.session)()); command == nil {
			t.Fatal("it neither listens on nor quits")
		}
	}
	if !strings.Contains(d.failure.Error(), "internal error: broken") {
		t.Error(d.failure)
	}
}

func TestAPausedScreenGivesNoVerdictOnTheWholeCapture(t *testing.T) {
	f, d := openFeed(t, 0)
	f.one(1)
	d.eventually("1 exchange").press("5", "space")
	f.one(2)
	f.pipe.Close()
	idle(d.session)
	d.settle().shows("No finding so far").press("space").shows("No incident found")
}
