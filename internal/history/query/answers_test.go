package query

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

func TestCodesAreThoseOfTheRecording(t *testing.T) {
	want := map[int32]int64{}
	for _, f := range wiretest.Frames(t, "demo") {
		if f.Type != "response" {
			want[f.Code]++
		}
	}
	got := map[int32]int64{}
	for _, code := range answer(t, readSample(t, "demo").Codes(Scope{})) {
		got[code.Number] = code.Count
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValuesComeByFrequency(t *testing.T) {
	got := answer(t, read(t, fourSends()).Values(field.Named("topic")))
	if !slices.Equal(got, []string{"orders", "stock"}) {
		t.Errorf("got %q", got)
	}
}

func TestAConnectionCountsItsExchanges(t *testing.T) {
	list := answer(t, read(t, fourSends()).Connections(Scope{}))
	if len(list) != 1 {
		t.Fatalf("got %d connections", len(list))
	}
	c := list[0]
	if c.Requests != 4 || c.Errors != 1 || c.Unanswered != 1 || int(c.Slowest.Seconds()) != 2 || c.Role().String() != "producer" {
		t.Errorf("got %+v", c)
	}
}

func TestEachGroupsFilterFindsAsManyRequestsAsItCounts(t *testing.T) {
	s := readSample(t, "admin-5")
	for _, by := range []string{"request_name", "topic,request_name", "group", "client_ip", "server", "result", "client_id", "broker"} {
		for _, g := range answer(t, s.Summarise(Grouping{By: by})).Groups {
			var requests int64
			for _, key := range answer(t, s.List(Listing{Scope: where(t, g.Filter)})).Keys {
				head, _ := s.Head(key.Number())
				if head.Type == record.Request || head.Type == record.Oneway {
					requests++
				}
			}
			// A heartbeat is counted under the first of its groups, and found by each.
			mayFindMore := strings.HasPrefix(g.Filter, "group")
			if requests < g.Count || requests > g.Count && !mayFindMore {
				t.Errorf("%q finds %d requests, want %d", g.Filter, requests, g.Count)
			}
		}
	}
}

func TestASaveIsFinishedThoughTheSessionIsClosed(t *testing.T) {
	s := read(t, fourSends())
	path := filepath.Join(t.TempDir(), "errors.pcapng")
	job := s.SavePackets(Listing{Scope: where(t, "status == error")}, path)
	s.Close()
	if result := job.Result(); !result.Done() || result.Value.Err != nil {
		t.Fatalf("got %+v", result)
	}
	if frames := read(t, capture.Input{Name: path}).Status().Frames; frames != 2 {
		t.Errorf("the file holds %d frames, want the 2 of the refused send", frames)
	}
}

func TestATimelineHasTheSlowestAndTheErrors(t *testing.T) {
	s := read(t, fourSends())
	timeline := answer(t, s.Chart(Charting{List: s.List(Listing{}), Slots: 62}))
	first := timeline.Slots[0]
	if first.Rows != 3 || first.Errors != 1 || first.FirstError != keyOf(3) || first.Slowest != keyOf(5) || int(first.Latency.Seconds()) != 2 {
		t.Errorf("the first second has %+v", first)
	}
	unanswered, _ := s.Head(7)
	if slot := timeline.Slots[timeline.Axis.SlotOf(unanswered.Time)]; slot.FirstError != keyOf(7) {
		t.Errorf("the second of the unanswered send has %+v", slot)
	}
}
