// Package wiretest supplies tests with captures: synthetic ones, in which a step
// takes a line, and the recorded samples with their expected frames.
//
//	c := wiretest.New()
//	conn := c.Dial(wiretest.Client, wiretest.Broker)
//	conn.Client.Send(wiretest.Request(codec.SendMessage, 1, "topic", "orders"))
//	c.Wait(time.Second)
//	conn.Server.Send(wiretest.Response(codec.Success, 1))
//	source := c.Source(t)
//
// It imports capture and codec, whose own tests can use it only from a _test package.
package wiretest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rmqsniff/capture"
)

// Addresses for tests to which they do not matter.
const (
	Client     = "10.0.1.1:40000"
	Broker     = "10.0.0.21:10911"
	NameServer = "10.0.0.10:9876"
)

// Start is when a new capture's clock starts: 2025-01-01T00:00:00Z.
const Start = capture.Time(1735689600 * time.Second)

// Capture is a list of Ethernet packets under construction.
type Capture struct {
	// Packets may be reordered, repeated or dropped before output.
	Packets []capture.Packet
	// Now is the time of the next packet.
	Now capture.Time
	// Step is added to Now after each packet.
	Step time.Duration
	// MSS is the size of the segments into which Write and Send divide their bytes.
	MSS int
	// Spill, if set, is given each packet in place of Packets, for a capture too large to keep.
	Spill func(*capture.Packet)

	sent uint32 // makes each transmission differ from its retransmissions
}

// New returns an empty capture.
func New() *Capture { return &Capture{Now: Start, Step: 10 * time.Microsecond, MSS: 1448} }

// Wait lets time pass before the next packet.
func (c *Capture) Wait(d time.Duration) { c.Now = c.Now.Add(d) }

// Idle lets time pass and adds an ARP packet, so that a reader sees that it has.
func (c *Capture) Idle(d time.Duration) {
	c.Wait(d)
	const arpSize = 28
	c.Add(ethernet(etherARP, make([]byte, arpSize)))
}

// Add appends an Ethernet packet.
func (c *Capture) Add(data []byte) {
	c.Packets = append(c.Packets, capture.Packet{Time: c.Now, Data: data, Length: int32(len(data)), Link: linkEthernet})
	if c.Spill != nil {
		c.Spill(&c.Packets[0])
		c.Packets = c.Packets[:0]
	}
	c.Wait(c.Step)
}

// Snap cuts every packet so far to snaplen bytes. IPv4 packets have 54 before their payload.
func (c *Capture) Snap(snaplen int) {
	for i := range c.Packets {
		p := &c.Packets[i]
		p.Data = p.Data[:min(len(p.Data), snaplen)]
	}
}

// Bytes returns the capture as a pcap file.
func (c *Capture) Bytes() []byte {
	var file bytes.Buffer
	w := capture.NewWriter(&file, capture.Pcap)
	for i := range c.Packets {
		if err := w.Write(&c.Packets[i]); err != nil {
			panic(err) // the test mixed link types
		}
	}
	if err := w.Finish(); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// Input returns the capture for capture.Open.
func (c *Capture) Input() capture.Input {
	return capture.Input{Name: "synthetic.pcap", Reader: bytes.NewReader(c.Bytes())}
}

// Source returns the capture, opened.
func (c *Capture) Source(t testing.TB) *capture.Source {
	t.Helper()
	return Open(t, c.Input())
}

// File writes the capture to a temporary folder and returns its path.
func (c *Capture) File(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "synthetic.pcap")
	if err := os.WriteFile(path, c.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Open is capture.Open, failing the test on an error.
func Open(t testing.TB, inputs ...capture.Input) *capture.Source {
	t.Helper()
	source, err := capture.Open(inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// Segments returns all that a source gives, with bytes of their own.
func Segments(t testing.TB, source *capture.Source) (segments []capture.Segment) {
	t.Helper()
	err := source.Run(t.Context(), func(batch *capture.Batch) error {
		for _, s := range batch.Segments {
			s.Data = bytes.Clone(s.Data)
			s.Payload = bytes.Clone(s.Payload)
			segments = append(segments, s)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return segments
}
