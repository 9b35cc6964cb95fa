package page

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/timeline"
)

func TestLightTrafficIsNotRoundedToNone(t *testing.T) {
	for requests, want := range map[int64]string{0: "none", 3: "up to 3 in one bar", 80: "up to 10 a second"} {
		strips := newStrips(timeline.Timeline{Width: 8 * time.Second, Spans: []timeline.Span{{Requests: requests}}})
		if strips[0].Peak != want {
			t.Errorf("%d requests: got %q, want %q", requests, strips[0].Peak, want)
		}
	}
}
