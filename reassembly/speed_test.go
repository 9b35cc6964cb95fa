package reassembly

import (
	"fmt"
	"testing"

	"rmqsniff/internal/testkit/wiretest"
)

// exchanges returns that many sends with bodies of that size and their responses, on connections that take turns.
func exchanges(conns, count, size int) *wiretest.Capture {
	c := wiretest.New()
	all := make([]*conn, conns)
	for n := range all {
		all[n] = c.Dial(wiretest.NthClient(n), wiretest.Broker)
	}
	send := wiretest.Encode(wiretest.TypicalSend(1, "orders", size))
	receipt := wiretest.Encode(wiretest.TypicalReceipt(1))
	for n := range count {
		all[n%conns].Client.Write(send)
		all[n%conns].Server.Write(receipt)
	}
	return c
}

func TestFramesCostNoAllocation(t *testing.T) {
	const rounds = 100
	for _, size := range []int{256, 4000} {
		segments := wiretest.Segments(t, exchanges(1, 2*rounds, size).Source(t))
		a := New(Config{})
		half := len(segments) / 2
		allocations := testing.AllocsPerRun(1, func() { // the first half is the warm-up
			for i := range half {
				a.Add(&segments[i])
			}
			segments = segments[half:]
		})
		if allocations > 0 {
			t.Errorf("%d exchanges with bodies of %d bytes cost %v allocations", rounds, size, allocations)
		}
	}
}

func BenchmarkAssembler(b *testing.B) {
	for _, size := range []int{256, 4 << 10, 128 << 10} {
		b.Run(fmt.Sprint(size, " bytes"), func(b *testing.B) {
			count := min(20_000, 32<<20/size)
			segments := wiretest.Segments(b, exchanges(50, count, size).Source(b))
			b.SetBytes(int64(count * size))
			for b.Loop() {
				a := New(Config{})
				for i := range segments {
					a.Add(&segments[i])
				}
				a.Close()
			}
		})
	}
}
