package replication

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/reassembly"
)

func read(t testing.TB, source *capture.Source) (messages []Message) {
	t.Helper()
	keep := func(_ *reassembly.Link, m Message) { messages = append(messages, m) }
	open := func(link *reassembly.Link) reassembly.Consumer { return NewConsumer(link, keep) }
	assembler := reassembly.New(reassembly.Config{Consumers: []func(*reassembly.Link) reassembly.Consumer{open}})
	for _, segment := range wiretest.Segments(t, source) {
		if segment.IsTCP() {
			assembler.Add(&segment)
		}
	}
	assembler.Close()
	return messages
}

func readFile(t *testing.T, path string) []Message {
	t.Helper()
	return read(t, wiretest.Open(t, capture.Input{Name: path}))
}

// link writes a synthetic link. The slave is the client.
type link struct {
	*wiretest.Conn
	capture *wiretest.Capture
	format  format
	offset  int64
}

func (l *link) header(size int) []byte {
	if !l.format.controller {
		return be.AppendUint32(be.AppendUint64(nil, uint64(l.offset)), uint32(size))
	}
	b := be.AppendUint32(nil, stateTransfer)
	b = be.AppendUint32(b, uint32(size))
	b = be.AppendUint64(b, uint64(l.offset))
	b = be.AppendUint32(b, 1)
	b = be.AppendUint64(b, 0)
	return be.AppendUint64(b, uint64(l.offset))
}

// next returns a transfer of that many bytes. Like a real log, it holds what looks like a heartbeat.
func (l *link) next(size int) []byte {
	b := l.header(size)
	if size > 0 {
		body := bytes.Repeat([]byte("x"), size)
		copy(body[28:], be.AppendUint32(be.AppendUint64(nil, uint64(l.offset)), 0))
		b = append(b, body...)
	}
	l.offset += int64(size)
	return b
}

func (l *link) transfer(size int) { l.Server.Write(l.next(size)) }

func (l *link) confirm() {
	var b []byte
	if l.format.controller {
		b = be.AppendUint32(b, stateTransfer)
	}
	l.Client.Write(be.AppendUint64(b, uint64(l.offset)))
}

func TestOffsetsAreRead(t *testing.T) {
	tests := []struct {
		name, want string
		steps      func(*link)
	}{
		{"on a busy link", "sent 200, confirmed 200, sent 500, confirmed 500", func(l *link) {
			l.transfer(200)
			l.confirm()
			l.transfer(300)
			l.confirm()
		}},
		{"on an idle link", "confirmed 0, sent 0, confirmed 0, sent 0", func(l *link) {
			for range 2 {
				l.confirm()
				l.transfer(0)
				l.capture.Wait(5 * time.Second)
			}
		}},
		{"with a silent slave, joined inside a body", "sent 400, sent 600, sent 800", func(l *link) {
			l.capture.MSS = 7
			l.Server.Write(slices.Concat(l.next(200)[50:], l.next(200), l.next(200), l.next(200)))
		}},
		{"across a hole in a body", "confirmed 0, sent 0, sent 200, sent 400", func(l *link) {
			l.confirm()
			l.transfer(0)
			b := l.next(200)
			l.Server.Write(b[:100])
			l.Server.Lose(b[100:])
			l.transfer(200)
		}},
		{"after a lost header", "confirmed 0, sent 0, sent 200, sent 600, sent 600, confirmed 600", func(l *link) {
			l.confirm()
			l.transfer(0)
			l.transfer(200)
			l.Server.Lose(l.next(200))
			l.transfer(200)
			l.transfer(0)
			l.confirm()
		}},
	}
	for _, test := range tests {
		for _, format := range []format{classic, controller} {
			// From 4 GiB on, a classic report begins as a handshake in controller mode does.
			for _, start := range []int64{123_456, 1<<32 + 77, 1 << 50} {
				t.Run(test.name, func(t *testing.T) {
					c := wiretest.New()
					test.steps(&link{Conn: c.Join(wiretest.Client, wiretest.Broker), capture: c, format: format, offset: start})
					got := describe(read(t, c.Source(t)), start)
					if got != test.want {
						t.Errorf("%+v from %d:\ngot  %s\nwant %s", format, start, got, test.want)
					}
				})
			}
		}
	}
}

func describe(messages []Message, start int64) string {
	var entries []string
	for _, m := range messages {
		verb := "sent"
		if m.FromSlave {
			verb = "confirmed"
		}
		entries = append(entries, fmt.Sprint(verb, " ", m.Offset-start))
	}
	return strings.Join(entries, ", ")
}

// The recording is of two 5.3.3 brokers in controller mode. The offsets were read from tcpdump's hex dump.
func TestRealLinkInControllerMode(t *testing.T) {
	var confirmed []int64
	var progress Progress
	for _, m := range readFile(t, "testdata/controller.pcap.gz") {
		progress.Add(m)
		if m.FromSlave && m.Controller {
			confirmed = append(confirmed, m.Offset)
		}
	}
	confirmed = slices.Compact(confirmed)
	if !slices.Equal(confirmed, []int64{0, 0x1bf, 0x389, 0x543, 0x706, 0x8c3, 0xa81}) || progress.Sent != 0xa81 {
		t.Errorf("got %x and %+v", confirmed, progress)
	}
}

func TestOtherTrafficIsNotTakenForALink(t *testing.T) {
	for _, name := range wiretest.Samples() {
		messages := readFile(t, wiretest.Sample(name))
		if len(messages) > 0 {
			t.Errorf("%s: got %+v", name, messages[0])
		}
	}

	c := wiretest.New()
	stored := make([]wiretest.Message, 200)
	for i := range stored {
		stored[i] = wiretest.Message{Topic: "orders", Body: make([]byte, 100), QueueOffset: int64(i), CommitOffset: int64(197 * i)}
	}
	pulled := wiretest.WithBody(wiretest.Response(codec.Success, 1), wiretest.Stored(stored...))
	c.Join(wiretest.Client, wiretest.Broker).Server.Write(pulled.Encode()[20:])
	pinger := c.Join(wiretest.NthClient(1), wiretest.Broker)
	for range 5 {
		ping := []byte("\x00\x00\x00\x08ping\x00\x00\x00\x00")
		pinger.Client.Write(ping)
		pinger.Server.Write(ping)
	}
	messages := read(t, c.Source(t))
	if len(messages) > 0 {
		t.Errorf("got %+v", messages[0])
	}
}

func FuzzConsumer(f *testing.F) {
	for _, format := range []format{classic, controller} {
		l := link{format: format, offset: 1000}
		f.Add(slices.Concat(l.next(100), l.next(0), l.next(100), l.next(0)), be.AppendUint64(nil, 1100), uint8(40))
	}
	f.Fuzz(func(t *testing.T, fromMaster, fromSlave []byte, size uint8) {
		c := wiretest.New()
		k := c.Join(wiretest.Client, wiretest.Broker)
		n := 0
		for part := range slices.Chunk(fromMaster, int(size)+1) {
			n++
			if n%7 == 0 {
				k.Server.Lose(part)
			} else {
				k.Server.Write(part)
			}
			k.Client.Write(fromSlave)
		}
		for _, m := range read(t, c.Source(t)) {
			if m.Offset < 0 || m.Header.End != m.Body.Start || m.Body.End < m.Body.Start {
				t.Errorf("got %+v", m)
			}
		}
	})
}
