package pipeline

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/reassembly"
)

func memory(file []byte) capture.Input {
	return capture.Input{Name: "memory", Reader: bytes.NewReader(file)}
}

// exchanges returns that many sends, each with its response, on 16 connections.
func exchanges(n int) []byte {
	c := wiretest.New()
	var conns [16]*conn
	for i := range conns {
		conns[i] = c.Dial(wiretest.NthClient(i), wiretest.Broker)
	}
	for i := range n {
		conns[i%len(conns)].Client.Send(wiretest.TypicalSend(i, "orders", 256))
		conns[i%len(conns)].Server.Send(wiretest.TypicalReceipt(i))
	}
	return c.Bytes()
}

func discard(*record.Record) {}

func TestFramesCostNoAllocations(t *testing.T) {
	const fewer, more = 3000, 9000 // both fill every batch of packets
	allocations := func(n int) float64 {
		file := exchanges(n)
		return testing.AllocsPerRun(1, func() { run(t, Options{}, each(discard), memory(file)) })
	}
	if perFrame := (allocations(more) - allocations(fewer)) / (2 * (more - fewer)); perFrame > 0.02 {
		t.Errorf("%.2f allocations a frame", perFrame)
	}
}

func benchmarkRun(b *testing.B, file []byte, size int) {
	b.SetBytes(int64(size))
	b.ReportAllocs()
	var frames int64
	for b.Loop() {
		frames += run(b, Options{}, each(discard), memory(file)).Frames
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(frames), "ns/frame")
}

// nowhere is a reassembly.Stream that keeps nothing.
type nowhere struct{}

func (nowhere) Frame(*reassembly.Frame)                    {}
func (nowhere) Acked(reassembly.Side, int64, capture.Time) {}
func (nowhere) Event(reassembly.Event)                     {}

func BenchmarkStage(b *testing.B) {
	file := exchanges(50_000)
	b.Run("capture", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			err := wiretest.Open(b, memory(file)).Run(b.Context(), func(*capture.Batch) error { return nil })
			if err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("reassembly", func(b *testing.B) {
		segments := wiretest.Segments(b, wiretest.Open(b, memory(file)))
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			a := reassembly.New(reassembly.Config{Open: func(*reassembly.Conn) reassembly.Stream { return nowhere{} }})
			for i := range segments {
				a.Add(&segments[i])
			}
			a.Close()
		}
	})
	b.Run("all", func(b *testing.B) { benchmarkRun(b, file, len(file)) })
}

func BenchmarkDemo(b *testing.B) {
	packed, err := os.Open(wiretest.Sample("demo"))
	if err != nil {
		b.Fatal(err)
	}
	defer packed.Close()
	r, err := gzip.NewReader(packed)
	if err != nil {
		b.Fatal(err)
	}
	file, _ := io.ReadAll(r)
	benchmarkRun(b, file, len(file))
}

// BenchmarkShape runs hard inputs at two sizes. If time grows faster than the input, MB/s falls at the larger.
func BenchmarkShape(b *testing.B) {
	for _, shape := range wiretest.Shapes {
		for _, n := range []int{shape.Size / 100, shape.Size / 10} {
			b.Run(fmt.Sprint(shape.Name, "/", n), func(b *testing.B) {
				c := wiretest.New()
				shape.Build(c, n)
				file := c.Bytes()
				benchmarkRun(b, file, len(file))
			})
		}
	}
}

func BenchmarkCompressed(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		file := exchanges(n)
		b.Run(fmt.Sprint("gzip/", n), func(b *testing.B) { benchmarkRun(b, wiretest.Gzip(file), len(file)) })
		b.Run(fmt.Sprint("zstd/", n), func(b *testing.B) { benchmarkRun(b, zstd.EncodeTo(nil, file), len(file)) })
	}
}
