package capture_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
)

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

// result is all that a source gave.
type result struct {
	segments  []capture.Segment
	stats     capture.Stats
	names     []capture.Name
	secrets   [][]byte
	sightings []capture.Sighting
}

func tryRead(inputs ...capture.Input) (r result, err error) {
	source, err := capture.Open(inputs...)
	if err != nil {
		return r, err
	}
	err = source.Run(context.Background(), func(b *capture.Batch) error {
		for _, s := range b.Segments {
			s.Data, s.Payload = bytes.Clone(s.Data), bytes.Clone(s.Payload)
			r.segments = append(r.segments, s)
		}
		r.stats = b.Stats
		r.sightings = append(r.sightings, b.Sightings...)
		r.names = append(r.names, b.Names...)
		r.secrets = append(r.secrets, b.Secrets...)
		return nil
	})
	return r, err
}

func read(t *testing.T, inputs ...capture.Input) result {
	t.Helper()
	r, err := tryRead(inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func input(file []byte) capture.Input {
	return capture.Input{Name: "test.pcap", Reader: bytes.NewReader(file)}
}

func (r result) packets() (list []capture.Packet) {
	for _, s := range r.segments {
		list = append(list, s.Packet)
	}
	return list
}

func (r result) expectPackets(t *testing.T, want []capture.Packet) {
	t.Helper()
	if !slices.EqualFunc(r.packets(), want, func(a, b capture.Packet) bool {
		return a.Time == b.Time && a.Length == b.Length && a.Link == b.Link && bytes.Equal(a.Data, b.Data)
	}) {
		t.Errorf("got %d packets, want %d:\n%v\n%v", len(r.segments), len(want), r.packets(), want)
	}
}

func (r result) expectWarning(t *testing.T, words string) {
	t.Helper()
	if w := r.stats.Warnings; len(w) != 1 || !strings.Contains(w[0].String(), words) {
		t.Errorf("got the warnings %q, want one with %q", w, words)
	}
}

// conversation returns a handshake and a few exchanges.
func conversation() *wiretest.Capture {
	c := wiretest.New()
	k := c.Dial(wiretest.Client, wiretest.Broker)
	for range 3 {
		k.Client.Write([]byte(strings.Repeat("ping", 30)))
		k.Server.Write([]byte("pong!"))
	}
	return c
}

// pcapFile writes packets of the first one's link type.
func pcapFile(order binary.AppendByteOrder, nanos bool, snaplen uint32, packets ...capture.Packet) []byte {
	magic, unit := uint32(0xa1b2c3d4), capture.Time(1000)
	if nanos {
		magic, unit = 0xa1b23c4d, 1
	}
	file := order.AppendUint16(order.AppendUint16(order.AppendUint32(nil, magic), 2), 4)
	file = append(file, words(order, 0, 0, snaplen, uint32(packets[0].Link))...)
	for _, p := range packets {
		file = append(file, words(order, uint32(p.Time/1e9), uint32(p.Time%1e9/unit), uint32(len(p.Data)), uint32(p.Length))...)
		file = append(file, p.Data...)
	}
	return file
}

func words(order binary.AppendByteOrder, values ...uint32) (b []byte) {
	for _, v := range values {
		b = order.AppendUint32(b, v)
	}
	return b
}

// ng writes pcapng blocks.
type ng struct{ binary.AppendByteOrder }

func pad(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }

func (n ng) block(kind uint32, parts ...[]byte) []byte {
	body := pad(slices.Concat(parts...))
	return slices.Concat(words(n, kind, uint32(12+len(body))), body, words(n, uint32(12+len(body))))
}

func (n ng) pair(a, b uint16) []byte { return n.AppendUint16(n.AppendUint16(nil, a), b) }

func (n ng) option(code uint16, value ...byte) []byte {
	return pad(append(n.pair(code, uint16(len(value))), value...))
}

func (n ng) section() []byte {
	return n.block(0x0a0d0d0a, words(n, 0x1a2b3c4d), n.pair(1, 0), words(n, ^uint32(0), ^uint32(0)))
}

func (n ng) iface(link uint16, options ...[]byte) []byte {
	return n.block(1, n.pair(link, 0), words(n, 0), slices.Concat(options...))
}

func (n ng) packet(iface uint32, ticks uint64, data []byte) []byte {
	return n.block(6, words(n, iface, uint32(ticks>>32), uint32(ticks), uint32(len(data)), uint32(len(data))), data)
}

// file writes a section of Ethernet packets.
func (n ng) file(packets ...capture.Packet) []byte {
	file := append(n.section(), n.iface(1)...)
	for _, p := range packets {
		file = append(file, n.packet(0, uint64(p.Time/1000), p.Data)...)
	}
	return file
}
