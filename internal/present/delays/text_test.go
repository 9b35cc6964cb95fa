package delays

import (
	"strings"
	"testing"

	"rmqsniff/internal/insight/latency"
)

func TestASummaryThatIsCutSaysSo(t *testing.T) {
	topic := strings.Repeat("t", 39)
	for key, want := range map[string]string{"order-10": "order-10", "order-1028": "order-10…"} {
		got := about(&latency.Exchange{Topic: topic, Summary: key})
		if got != topic+" "+want {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}
