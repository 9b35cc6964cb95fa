package tui

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
)

func TestTheClusterCountsTheMessagesOfTheRecording(t *testing.T) {
	var sent, delivered int
	for _, f := range wiretest.Frames(t, "demo") {
		for _, m := range f.Messages {
			switch {
			case m.Topic != "orders":
			case f.Type == "response":
				delivered++
			default:
				sent++
			}
		}
	}
	d := openSample(t, "demo", 120, 30).press("6")
	if !regexp.MustCompile(fmt.Sprintf(`\n...orders +%d +%d `, sent, delivered)).MatchString(d.text()) {
		t.Errorf("want %d in and %d out for orders:\n%s", sent, delivered, d.text())
	}
}

func TestEnterLeadsFromAGroupToMembersQueuesAndFrames(t *testing.T) {
	d := openSample(t, "demo", 120, 30).press("6", "f", "shipping", "enter")
	overview := d.text()
	d.press("enter").shows("Members of shipping", "2 members", "orders [paid]", "orders [shipped]")
	d.press("enter").shows("1 queue").selects("orders", "broker-a")
	d.press("enter").shows("group == shipping", "queue_id == 0", "PULL_MESSAGE").lacks("billing")
	if d.press("q", "q", "q").text() != overview {
		t.Errorf("going back led to:\n%s", d.text())
	}
}

func TestLagObeysTheFilter(t *testing.T) {
	d := openSample(t, "demo", 120, 30).press("6").filter("topic == stock").shows("1 group").lacks("shipping")
	d.press("enter", "tab").shows("2 queues").lacks("%RETRY%")
}

func TestAQueueThatNobodyReadsShowsAtOnce(t *testing.T) {
	path := wiretest.External(t, "trials/reported/read-queues-short.pcap.gz")
	d := open(t, capture.Input{Name: path}, 80, 24).press("6").selects("✗", "refund-worker", "nobody reads")
	d.press("1", "p", "p", "p").shows(" lag ").lacks("not seen")
}

func TestLaddersOfAConnectionAndOfAGroup(t *testing.T) {
	d := openSample(t, "demo", 160, 48).filter("group == shipping && poll").press("L").shows("/ conn == 4", "10.20.3.1", "broker-a").lacks("10.20.3.2 ")
	d.selects("├──", "─>│", "PULL_MESSAGE").shows("│<┄", "┄┤", "PullMessageRequestHeader")

	d.press("L").shows("/ group == shipping")
	if heading := d.line(5); !strings.Contains(heading, "10.20.3.1") || !strings.Contains(heading, "10.20.3.2") {
		t.Errorf("each member needs a lane:\n%s", d.text())
	}
	d.press("esc", "esc").shows("/ group == shipping && poll", "exchanges")
}

func TestOneKeyFollowsAConnection(t *testing.T) {
	d := openSample(t, "demo", 160, 48).filter("latency > 1s").press("F").shows("/ conn == 12", " 311 ").lacks("PULL_MESSAGE").selects("315")
	d.press("esc").shows("1 of 385")
}
