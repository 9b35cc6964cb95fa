package diff

import (
	"testing"

	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/recordtest"
)

func BenchmarkProfile(b *testing.B) {
	records := recordtest.Records(b, recordtest.Sample("demo"))
	m := model.New(model.Options{})
	NewProfile(m, nil)
	b.ReportAllocs()
	for b.Loop() {
		for _, r := range records {
			m.Record(r)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/frame")
}
