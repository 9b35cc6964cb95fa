package diagnosis

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/model"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

func feed(t *testing.T, c *wiretest.Capture, sink record.Sink) {
	t.Helper()
	_, err := pipeline.Run(context.Background(), wiretest.Open(t, c.Input()), pipeline.Options{}, sink)
	if err != nil {
		t.Fatal(err)
	}
}

func report(t *testing.T, c *wiretest.Capture, asJSON bool) string {
	t.Helper()
	m := model.New(model.Options{})
	d := doctor.New(m, rules.All(), doctor.Options{})
	feed(t, c, m)
	var text strings.Builder
	p := Printer{Out: bufio.NewWriter(&text), JSON: asJSON}
	p.Report(d.Report())
	p.Out.Flush()
	return text.String()
}

// refusals is a capture in which a send to each topic gets that answer.
func refusals(code int32, remark string, topics ...string) *wiretest.Capture {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i, topic := range topics {
		conn.Client.Send(wiretest.Request(codec.SendMessage, int32(i), "topic", topic))
		conn.Server.Send(wiretest.WithRemark(wiretest.Response(code, int32(i)), remark))
	}
	return c
}

func TestNamesFromTheWireStayText(t *testing.T) {
	const topic = "it's \"odd\"\x1b[2J\n龙井"
	c := refusals(codec.MessageIllegal, "\x1b]0;title\x07", topic)
	text := report(t, c, false)
	if strings.ContainsAny(text, "\x1b\x07") || !strings.Contains(text, `-Y 'topic == "it'\''s`) {
		t.Errorf("got %q", text)
	}
	var got struct{ Subject struct{ Topic string } }
	err := json.Unmarshal([]byte(report(t, c, true)), &got)
	if err != nil || got.Subject.Topic != topic {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCommandIsNeverWrapped(t *testing.T) {
	topic := strings.Repeat("long-", 20)
	text := report(t, refusals(codec.NoPermission, "the topic[x] sending message is forbidden", topic), false)
	if !strings.Contains(text, "   mqadmin topicRoute -t "+topic+"\n") {
		t.Error(text)
	}
}

func TestCaptureWithoutFramesIsNotDeclaredHealthy(t *testing.T) {
	c := wiretest.New()
	c.Idle(0)
	text := report(t, c, false)
	if !strings.Contains(text, "No readable RocketMQ traffic") || strings.Contains(text, "No incident") {
		t.Error(text)
	}
}

func TestManyFindingsOfOneKindAreOneEntry(t *testing.T) {
	var topics []string
	for i := range 800 {
		topics = append(topics, fmt.Sprint("topic-", i))
	}
	c := refusals(codec.MessageIllegal, "", topics...)
	text := report(t, c, false)
	if strings.Count(text, "message-rejected") != 1 || !strings.Contains(text, "There are 800 findings") || strings.Count(text, "\n") > 100 {
		t.Error(text)
	}
	if lines := strings.Count(report(t, c, true), "\n"); lines != len(topics) {
		t.Errorf("JSON has %d findings", lines)
	}
}

func TestVerdictComesFirstAndSaysWhatCouldNotBeChecked(t *testing.T) {
	text := report(t, refusals(codec.Success, "", "orders"), false)
	for _, words := range []string{"Checked, no problem: connects, answers, accepts, stores.", "Not visible from here: delivers,", "1 message was stored.", "Capture on a broker"} {
		if !strings.Contains(text, words) || !strings.HasPrefix(text, "No incident found, in a capture too short") {
			t.Errorf("want %q in:\n%s", words, text)
		}
	}
}

func TestFindingsOfALiveRunAreFoldedToo(t *testing.T) {
	m := model.New(model.Options{})
	d := doctor.New(m, rules.All(), doctor.Options{})
	feed(t, refusals(codec.MessageIllegal, "too large", "a", "b", "c", "d", "e"), m)
	var text strings.Builder
	p := Printer{Out: bufio.NewWriter(&text)}
	p.Findings(d.Findings(), 0)
	p.Out.Flush()
	if strings.Count(text.String(), "message-rejected") != 1 || !strings.Contains(text.String(), "There are 5 findings") {
		t.Error(text.String())
	}
}
