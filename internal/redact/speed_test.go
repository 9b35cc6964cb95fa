package redact

import (
	"cmp"
	"io"
	"os"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
)

// BenchmarkRun redacts the capture that RMQSNIFF_CAPTURE names, or else the demo.
func BenchmarkRun(b *testing.B) {
	path := cmp.Or(os.Getenv("RMQSNIFF_CAPTURE"), wiretest.Sample("demo"))
	for b.Loop() {
		source, err := capture.Open(capture.Input{Name: path})
		if err != nil {
			b.Fatal(err)
		}
		_, err = Run(b.Context(), source, capture.NewWriter(io.Discard, capture.Pcapng), Options{})
		if err != nil {
			b.Fatal(err)
		}
	}
}
