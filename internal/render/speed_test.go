package render

import (
	"bufio"
	"io"
	"testing"

	"rmqsniff/internal/field"
	"rmqsniff/internal/output"
	"rmqsniff/internal/recordtest"
)

func BenchmarkPrint(b *testing.B) {
	records := recordtest.Records(b, recordtest.Sample("demo"))
	for _, format := range []output.Format{output.Text, output.JSON, output.CSV} {
		b.Run(output.FormatNames[format], func(b *testing.B) {
			p := Records(bufio.NewWriterSize(io.Discard, 256<<10), Style{Format: format})
			var s field.Subject
			b.ReportAllocs()
			for b.Loop() {
				for _, s.Record = range records {
					p.Print(&s)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/frame")
		})
	}
}
