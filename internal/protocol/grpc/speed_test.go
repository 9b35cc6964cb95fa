package grpc_test

import (
	"context"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/wiretest"
)

func BenchmarkCalls(b *testing.B) {
	const calls = 20_000
	c := wiretest.New()
	grpctest.BusyProducer(c, calls)
	file := c.File(b)
	b.ReportAllocs()
	for b.Loop() {
		source := wiretest.Open(b, capture.Input{Name: file})
		report, err := pipeline.Run(context.Background(), source, pipeline.Options{}, eachRecord{visit: func(*record.Record) {}})
		if err != nil || report.Frames != 2*calls {
			b.Fatalf("got %d frames and %v", report.Frames, err)
		}
	}
	b.ReportMetric(float64(calls*b.N)/b.Elapsed().Seconds(), "calls/s")
}
