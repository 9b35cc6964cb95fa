package store

import (
	"bytes"
	"context"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// saveSelection saves some records of a history, as the browser does, and returns what is read from the result.
func saveSelection(t *testing.T, c *wiretest.Capture, chooses func(*record.Record) bool) record.Report {
	t.Helper()
	h, records := remember(t, c.Source(t), 0)
	selection := h.Select()
	for _, r := range records {
		if chooses(r) {
			selection.Add(r)
		}
	}
	var file bytes.Buffer
	w := capture.NewWriter(&file, capture.Pcapng)
	clitest.Check(t, selection.Write(w))
	clitest.Check(t, w.Finish())
	report, err := pipeline.Run(context.Background(), wiretest.Open(t, capture.Input{Reader: &file}), pipeline.Options{}, &originals{})
	clitest.Check(t, err)
	return report
}

func TestSelectionSaysWhatItHasInFull(t *testing.T) {
	c := wiretest.New()
	for i, group := range []string{"billing", "shipping"} {
		conn := c.Dial([]string{"10.0.1.1:40000", "10.0.1.2:40000"}[i], wiretest.Broker)
		conn.Client.Send(wiretest.Request(codec.PullMessage, 1, "consumerGroup", group, "topic", "orders"))
		conn.Client.Send(wiretest.Request(codec.PullMessage, 2, "consumerGroup", group, "topic", "stock"))
	}
	got := saveSelection(t, c, func(r *record.Record) bool { return r.Group == "billing" || r.Topic == "stock" }).Capture.Whole
	want := capture.Whole{Source: true, Groups: []string{"billing"}, Hosts: []netip.Addr{netip.MustParseAddr("10.0.1.1")}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSelectionKeepsTheHandshakeThatEndedAnOutage(t *testing.T) {
	c := wiretest.New()
	refused := c.Join("10.0.1.1:40000", wiretest.Broker)
	refused.Syn()
	refused.Server.Reset()
	c.Idle(5 * time.Second)
	c.Dial("10.0.1.1:40001", wiretest.Broker).Client.Send(send(1, "orders"))
	c.Dial("10.0.1.1:40002", wiretest.Broker).Client.Send(send(1, "orders"))

	report := saveSelection(t, c, func(r *record.Record) bool { return r.Type.IsFailedConnect() })
	const refusal, handshake = 2, 3
	if report.Capture.TCP != refusal+handshake || report.Frames != 0 {
		t.Errorf("got %d packets and %d frames", report.Capture.TCP, report.Frames)
	}
}
