package store

import (
	"context"
	"testing"

	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/protocol/tls"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// statefulSamples are those whose frames cannot be rebuilt from single packets.
var statefulSamples = []string{"tls/remoting", "grpc/proxy"}

func withKeys(t *testing.T) pipeline.Options {
	keys, err := tls.OpenKeyFile("../../../samples/tls/remoting.keys")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keys.Close() })
	return pipeline.Options{Keys: keys}
}

func rememberWithKeys(t *testing.T, sample string) (*History, []*record.Record) {
	h := NewHistory(0, nil)
	t.Cleanup(h.Close)
	options := withKeys(t)
	options.Placed = h.Place
	seen := &originals{}
	_, err := pipeline.Run(context.Background(), wiretest.Open(t, recordtest.Sample(sample)), options, record.Sinks{h, seen})
	if err != nil {
		t.Fatal(err)
	}
	return h, seen.records
}

func TestFramesOfTLSAndGRPCComeBack(t *testing.T) {
	for _, sample := range statefulSamples {
		h, records := rememberWithKeys(t, sample)
		expectRecalled(t, h, records)
	}
}

func TestExcerptOfTLSOrGRPCStillOpens(t *testing.T) {
	answeredSends := func(records []*record.Record) (n int) {
		for _, r := range records {
			if r.Stateful && r.Request != nil && r.Op.Action == record.Send {
				n++
			}
		}
		return n
	}
	for _, sample := range statefulSamples {
		_, all := rememberWithKeys(t, sample)
		frames, saved := excerpt(t, recordtest.Sample(sample), "send", withKeys(t))
		want := answeredSends(all)
		if want == 0 || answeredSends(frames) != want || saved.WholeConnections == 0 {
			t.Errorf("%s: %d of %d sends were read from the excerpt", sample, answeredSends(frames), want)
		}
	}
}
