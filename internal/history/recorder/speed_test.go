package recorder

import (
	"bytes"
	"context"
	"encoding/binary"
	"runtime"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// busyBroker is a pcap stream of sends and their answers, at 100,000 frames a second. It repeats one burst
// with later times and sequence numbers, which costs next to nothing. In each fifth second, one send is refused.
type busyBroker struct {
	burst   []byte // pcap records
	pending bytes.Reader
	left    int // bursts
	// sent is how far a burst moves the client's stream, and answered the server's.
	sent, answered uint32
	// firstCode is the digit in the burst that is the code of its first answer.
	firstCode *byte
}

const (
	sendsInBurst  = 1000
	burstsASecond = 50
)

// The places in a pcap file of Ethernet packets with IPv4.
const (
	fileHeaderSize   = 24
	recordHeaderSize = 16
	microsAt         = 4
	capturedAt       = 8
	srcPortAt        = recordHeaderSize + 34
	seqAt            = srcPortAt + 4
	ackAt            = seqAt + 4
)

func newBusyBroker(seconds int) *busyBroker {
	c := wiretest.New()
	c.Step = 5 * time.Microsecond // a frame is a packet and its acknowledgement
	conn := c.Join(wiretest.Client, wiretest.Broker)
	b := &busyBroker{left: seconds * burstsASecond, sent: -conn.Client.Seq, answered: -conn.Server.Seq}
	for opaque := range int32(sendsInBurst) {
		send := wiretest.Request(codec.SendMessageV2, opaque, "a", "checkout", "b", "orders", "e", "1", "i", wiretest.Properties("TAGS", "paid"))
		conn.Client.Send(wiretest.WithBody(send, make([]byte, 500)))
		conn.Server.Send(wiretest.Response(codec.Success, opaque, "queueId", "1", "queueOffset", "7"))
	}
	b.sent += conn.Client.Seq
	b.answered += conn.Server.Seq
	file := c.Bytes()
	b.pending.Reset(file)
	b.burst = file[fileHeaderSize:]
	const success = `"code":0`
	b.firstCode = &file[bytes.Index(file, []byte(success))+len(success)-1]
	return b
}

func (b *busyBroker) Read(p []byte) (int, error) {
	if b.pending.Len() == 0 && b.left > 0 {
		b.left--
		b.advance()
		b.pending.Reset(b.burst)
	}
	return b.pending.Read(p)
}

func (b *busyBroker) advance() {
	*b.firstCode = '0' + codec.Success
	if b.left%(5*burstsASecond) == 0 {
		*b.firstCode = '0' + codec.SystemBusy
	}
	little, big := binary.LittleEndian, binary.BigEndian
	clientPort := big.Uint16(b.burst[srcPortAt:])
	for rest := b.burst; len(rest) > 0; rest = rest[recordHeaderSize+little.Uint32(rest[capturedAt:]):] {
		micros := little.Uint32(rest[microsAt:]) + 1e6/burstsASecond
		little.PutUint32(rest, little.Uint32(rest)+micros/1e6)
		little.PutUint32(rest[microsAt:], micros%1e6)
		own, peers := b.sent, b.answered
		if big.Uint16(rest[srcPortAt:]) != clientPort {
			own, peers = peers, own
		}
		big.PutUint32(rest[seqAt:], big.Uint32(rest[seqAt:])+own)
		big.PutUint32(rest[ackAt:], big.Uint32(rest[ackAt:])+peers)
	}
}

// heapWatch notes the live heap at each tenth second of capture time.
type heapWatch struct {
	record.Ignore
	last  capture.Time
	sizes []float64
}

func (*heapWatch) Record(*record.Record) {}

func (w *heapWatch) Progress(report *record.Report) error {
	if report.Now.Sub(w.last) >= 10*time.Second {
		w.last = report.Now
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		w.sizes = append(w.sizes, float64(stats.HeapAlloc>>20))
	}
	return nil
}

// BenchmarkBusyBroker records 41 s of a broker with 100,000 frames a second, with the doctor
// and a trigger that saves two fifths of them.
func BenchmarkBusyBroker(b *testing.B) {
	for b.Loop() {
		g := newRig(b)
		g.Live = true
		g.addDoctor()
		g.Before = time.Second
		g.After = time.Second
		g.MaxFolder = 256 << 20
		r, err := New(g.Config)
		clitest.Check(b, err)
		heap := &heapWatch{}
		source := wiretest.Open(b, capture.Input{Name: "busy", Reader: newBusyBroker(41)})
		began := time.Now()
		var options pipeline.Options
		r.Attach(&options)
		report, err := pipeline.Run(context.Background(), source, options, record.Sinks{r, heap})
		clitest.Check(b, err)
		totals := r.Close()
		b.ReportMetric(float64(report.Frames)/time.Since(began).Seconds(), "frames/s")
		if report.Reassembly.Gaps > 0 || strings.Contains(g.said.String(), "lacks some packets") {
			b.Logf("%d gaps; it said\n%s", report.Reassembly.Gaps, &g.said)
		}
		b.ReportMetric(float64(totals.Saved), "files")
		b.ReportMetric(heap.sizes[1], "MiB-at-10s")
		b.ReportMetric(heap.sizes[len(heap.sizes)-1], "MiB-at-40s")
	}
}
