package tui

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/locale"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestColumnsStayPutWhileOneScrolls(t *testing.T) {
	skipIfShort(t)
	for tab, headingRow := range map[string]int{"1": 5, "2": 4} {
		d := openSample(t, "demo", 120, 30).press(tab)
		heading := d.line(headingRow)
		for _, key := range strings.Fields("pgdown pgdown pgdown G pgup e } g") {
			if got := d.press(key).line(headingRow); got != heading {
				t.Fatalf("after %s the heading went from\n%s\nto\n%s", key, heading, got)
			}
		}
	}
	openSample(t, "demo", 120, 30).shows("Client", "Server", "Topic", "GET_ROUTEINFO_BY_TOPIC", "NOTIFY_CONSUMER_IDS_CHANGED")
}

func TestAnyFieldCanBeAColumn(t *testing.T) {
	d := openBuilt(t, fiveSends(), 120, 30).press("C", "ctrl+u", "no,message.ke", "tab", ",nosuch", "enter").shows("✗ ")
	d.press("ctrl+u", "no,message.keys,opaque", "enter").selects(" 1 ", "key-0").lacks("Latency")
	d.press("S", "opaque", "enter").shows("opaque▾").selects("key-lost", " 9")
	d.press("C", "ctrl+u", "enter").shows("Latency")

	d.press("j", "enter", "enter", "j", "C").shows("added the column header.topic").press("esc").shows(" header.topic ")
	d.press("enter", "C").shows("took away").press("esc", "j").lacks("header.topic")
}

func TestTheListIsEnlargedAndScrolledSideways(t *testing.T) {
	d := openSample(t, "demo", 80, 24).press(":", "315", "enter").shows("Response 316").lacks("→ stored in q0 @16")
	d.press("z").lacks("Response 316").shows("→ stored in q0 @16").press("z")
	d.press("right", "right", "right", "right", "right", "right", "right", "right").selects("order-1028 65 B → stored in q0 @16").lacks("Client")
}

func TestASendShowsItsHeaderAndItsBodyAtOnce(t *testing.T) {
	d := openSample(t, "demo", 120, 30).press(":", "315", "enter")
	d.shows("producerGroup checkout", "queueId 0", `id     "order-1028"`)
	d.press("enter", "enter").shows("producerGroup (a)")
}

func TestAThirdMarkReplacesTheOldest(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("m", "j", "m", "j", "j", "m").selects("*")
	d.press("g").lacks("▸ *").press("d").shows("key-1", "key-3")
}

func TestAWaitingRequestTurnsIntoAWarningAndAPollDoesNot(t *testing.T) {
	f, d := openFeed(t, 0)
	f.Client.Send(poll(1), send(2, "orders", "key-2", "b"))
	f.Idle(300 * time.Millisecond)
	f.flush()
	d.eventually("> 300 ms").shows("held 300 ms", "waiting").lacks("▸!")
	f.Idle(2 * time.Second)
	f.flush()
	d.eventually("> 2.30 s").selects("!", "SEND_MESSAGE").press("k").selects("held 2.30 s").lacks("▸!")
}

func TestWhatIsSlowCanBeSet(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("j", "j").selects("!", "2.00 s")
	d.config.Slow = 3 * time.Second
	d.reset().press("j", "j").selects("2.00 s").lacks("▸!")
}

func TestSendsDeliveriesAndHousekeepingLookDifferent(t *testing.T) {
	d := openSample(t, "demo", 160, 48).press(":", "316", "enter")
	if !strings.Contains(d.marked(look{colour: green}), "↑ SEND_MESSAGE_V2") || !strings.Contains(d.marked(look{colour: magenta}), "↓ PULL_MESSAGE") {
		t.Errorf("%q", d.View())
	}
	d.terminal.NoColour = true
	d.shows("↑ SEND_MESSAGE_V2", "↓ PULL_MESSAGE", "· UPDATE_CONSUMER_OFFSET")
}

func TestAnotherCharacterSetGetsASCIIBorders(t *testing.T) {
	skipIfShort(t)
	foreign := regexp.MustCompile(`[^\x00-\x7f\p{Han}，。]`)
	eachScene(t, 120, 30, func(t *testing.T, _ string, d *driver) {
		d.terminal.Charset = locale.GBK
		d.expectSound()
		if sign := foreign.FindString(d.text()); sign != "" || strings.Contains(d.text(), "??") {
			t.Errorf("the screen has %q, or a sign that was not replaced:\n%s", sign, d.text())
		}
	})
}

func TestEveryTableSortsSearchesAndIsSaved(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	cases := []struct {
		keys            []string
		sought, heading string
	}{
		{keys: []string{"3"}, sought: "shipping", heading: "no,client,"},
		{keys: []string{"4"}, sought: "HEART_BEAT", heading: "request_name,count,"},
		{keys: []string{"5"}, sought: "slow-response", heading: "severity,rule,"},
		{keys: []string{"6"}, sought: "shipping", heading: "group,in,out,p99_ms,"},
		{keys: []string{"2", "t"}, sought: "delivered", heading: "time,after_ms,"},
	}
	for _, c := range cases {
		d := openSample(t, "demo", 160, 48).press(c.keys...)
		d.press("f", strings.ToLower(c.sought), "enter").selects(c.sought)
		column, _, _ := strings.Cut(c.heading, ",")
		sorted := d.press("S", column, "enter").text()
		if d.press("S", column, "enter").text() == sorted {
			t.Errorf("after %v, reversing changed nothing:\n%s", c.keys, sorted)
		}

		d.saveAs("table.csv").shows(" rows to table.csv")
		written, err := os.ReadFile("table.csv")
		clitest.Check(t, err)
		if !strings.HasPrefix(string(written), "\ufeff"+c.heading) || !strings.Contains(string(written), c.sought) {
			t.Errorf("after %v it wrote:\n%s", c.keys, written)
		}
		clitest.Check(t, os.Remove("table.csv"))
	}
}

func TestAListIsSavedAsItsColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	d := openBuilt(t, fiveSends(), 160, 48).press("C", "ctrl+u", "no,message.keys,result", "enter").filter("topic == stock")
	d.press("S", "no", "enter").saveAs("rows.csv").shows("saved 2 rows")
	written, err := os.ReadFile("rows.csv")
	clitest.Check(t, err)
	if want := "\ufeffno,message.keys,result\n5,key-2,SUCCESS\n7,key-3,SUCCESS\n"; string(written) != want {
		t.Errorf("wrote:\n%s\nwant:\n%s", written, want)
	}
}

func TestStatsGroupByTypedFields(t *testing.T) {
	d := openBuilt(t, fiveSends(), 160, 48).press("4", "B", "topc", "enter").shows("did you mean topic")
	d.press("ctrl+u", "topic, result", "enter").shows("Requests by topic and result", "4 rows")
	d.press("f", "busy", "enter", "enter").shows("1 of 5").selects("key-1")
}

func TestTheEnlargedListNamesItsRowWhateverTheColumns(t *testing.T) {
	openBuilt(t, fiveSends(), 120, 30).press("C", "ctrl+u", "time,topic", "enter", "j", "z").shows("Row 3 ")
}

func TestStatsSayWhenTheirFiguresMayBeTooLow(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(1000) {
		conn.Client.Send(send(i, fmt.Sprint("topic-", i), "key", "body"))
		conn.Server.Send(wiretest.Response(codec.Success, i))
	}
	session := query.Start(c.Source(t), query.Config{Pipeline: pipeline.Options{Memory: bounded.NewPool(1 << 20)}})
	idle(session)
	newDriver(t, session, 120, 30).press("4").lacks("too low").press("b").shows("figures may be too low")
}

func TestANameServerIsNotCalledAfterTheBrokerThatRegistersThere(t *testing.T) {
	const nameServer = "10.0.0.10:9876"
	c := wiretest.New()
	conn := c.Dial("10.0.0.21:40000", nameServer)
	conn.Client.Send(wiretest.Request(codec.RegisterBroker, 1, "brokerName", "broker-a", "brokerAddr", "10.0.0.21:10911"))
	conn.Server.Send(wiretest.Response(codec.Success, 1))
	d := openBuilt(t, c, 160, 48).selects("→ name server")
	const ladderHeading = 5
	if heading := d.press("L").line(ladderHeading); !strings.Contains(heading, nameServer) {
		t.Errorf("the lanes are %q", heading)
	}
	d.press("3").selects(nameServer).lacks("broker-a")
}
