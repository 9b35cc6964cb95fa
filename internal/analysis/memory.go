package analysis

import (
	"runtime/debug"
	"runtime/metrics"
)

// By default the heap doubles between collections, which is quick while it is small.
// Past largeHeap, as in a flood of connections, that would double the cost of every limit.
const (
	largeHeap       = 48 << 20
	largeHeapGrowth = 20 // percent
)

// thrift makes the collector run more often once the heap is large.
type thrift struct {
	live [1]metrics.Sample
	on   bool
}

func (t *thrift) check() {
	if t.on {
		return
	}
	t.live[0].Name = "/gc/heap/live:bytes"
	metrics.Read(t.live[:])
	if t.on = t.live[0].Value.Uint64() > largeHeap; t.on {
		debug.SetGCPercent(largeHeapGrowth)
	}
}
