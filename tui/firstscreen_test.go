package tui

import (
	"regexp"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

func TestTheFirstScreenSaysWhatIsWrong(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 30}} {
		d := openSample(t, "demo", size[0], size[1]).shows("group shipping subscribe differently", "10.20.2.1")
		d.clickOn("5 opens it").selects("subscription-mismatch")
	}
}

func TestAResultThatIsNewsShowsWithoutItsColumn(t *testing.T) {
	openBuilt(t, fiveSends(), 80, 24).lacks("Result").press("j").selects("SYSTEM_BUSY").press("G").selects("unanswered")
}

func TestTheListOpensPastTheAnswersToEarlierRequests(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(12) {
		conn.Server.Send(wiretest.Response(codec.PullNotFound, 100+i))
	}
	for i := range int32(30) {
		conn.Client.Send(send(i, "orders", "key", "body"))
		conn.Server.Send(wiretest.Response(codec.Success, i))
	}
	openBuilt(t, c, 120, 30).lacks("not captured").press("g").selects("not captured")
}

func TestRoutesThatDifferLookDifferent(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, "10.0.0.10:9876")
	for i, address := range []string{"10.0.0.21:10911", "10.0.0.21:10911", "10.0.0.22:10911"} {
		response := wiretest.Response(codec.Success, int32(i))
		response.Body = []byte(`{"brokerDatas":[{"brokerName":"broker-a","brokerAddrs":{"0":"` + address + `"}}],` +
			`"queueDatas":[{"brokerName":"broker-a","readQueueNums":2,"writeQueueNums":2,"perm":6}]}`)
		conn.Client.Send(wiretest.Request(codec.GetRouteInfoByTopic, int32(i), "topic", "orders"))
		conn.Server.Send(response)
	}
	screen := openBuilt(t, c, 80, 24).text()
	marks := regexp.MustCompile(`#[0-9a-f]{4}`).FindAllString(screen, -1)
	if len(marks) != 3 || marks[0] != marks[1] || marks[1] == marks[2] {
		t.Error(screen)
	}
}

func TestBodiesInTheListAreColoured(t *testing.T) {
	d := openSample(t, "demo", 120, 30).press("2", "z")
	if !strings.Contains(d.marked(look{colour: green}), `"sku-1001"`) {
		t.Errorf("%q", d.View())
	}
}

func TestClusterAgreesWithTheFindings(t *testing.T) {
	openSample(t, "demo", 120, 30).filter("310").press("6").shows("hides any consumers").lacks("No consumer was seen")

	clash := capture.Input{Name: wiretest.External(t, "trials/reported/allocation-clash.pcap.gz")}
	open(t, clash, 120, 30).press("6").selects("nobody reads 2 queues", "2 queues read twice").press("enter").shows("read twice, also by")
	stalled := capture.Input{Name: wiretest.External(t, "trials/reported/slave-stalled.pcap.gz")}
	open(t, stalled, 120, 30).press("6").shows("replication-wait; copies ").lacks("no traffic seen").lacks("not seen to answer")
}
