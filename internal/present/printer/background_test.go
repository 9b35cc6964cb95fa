package printer

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/internal/timefmt"
)

// assorted has frames too large for a pack, and packs whose JSON passes maxPrepared.
func assorted() *wiretest.Capture {
	c := wiretest.New()
	k := c.Dial(wiretest.Client, wiretest.Broker)
	for n, size := range []int{10, 100_000, 20, 60_000, 60_000, 60_000, 30, 60_000, 200_000} {
		k.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessage, int32(n), "topic", "orders"), bytes.Repeat([]byte{1}, size)))
		k.Server.Send(wiretest.Response(codec.Success, int32(n)))
	}
	return c
}

func TestPrintingInTheBackgroundChangesNothingInTheOutput(t *testing.T) {
	inputs := map[string]func() capture.Input{"assorted": assorted().Input}
	samples := []string{"demo", "pop", "secrets"}
	if testing.Short() {
		samples = []string{"secrets"}
	}
	for _, name := range samples {
		inputs[name] = func() capture.Input { return capture.Input{Name: wiretest.Sample(name)} }
	}
	for name, input := range inputs {
		for _, style := range []Style{{Time: timefmt.Delta}, {Format: table.JSON}, {Format: table.CSV}, {Verbose: true}} {
			var text strings.Builder
			out := bufio.NewWriter(&text)
			p := InBackground(Records(out, style))
			recordtest.Run(t, input(), everything.Gate(func(r *record.Record) { p.Print(&field.Subject{Record: r}) }))
			p.Flush()
			out.Flush()
			want := records(t, input(), style)
			if text.String() != want || want == "" {
				t.Errorf("%s, %+v: the %d bytes printed in the background differ from the %d printed directly", name, style, text.Len(), len(want))
			}
		}
	}
}
