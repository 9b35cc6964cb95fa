package http2_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	library "golang.org/x/net/http2"

	"rmqsniff/capture"
	"rmqsniff/internal/protocol/grpc/hpack"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/reassembly"
)

// transcript writes down what a Reader finds. It joins the pieces of a stream's data.
type transcript struct{ lines []string }

func (s *transcript) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *transcript) Headers(stream uint32, headers []hpack.Header, _ *http2.Extent) {
	s.add("headers %d %v", stream, headers)
}

func (s *transcript) Data(stream uint32, data []byte, _ *http2.Extent) {
	caption := fmt.Sprintf("data %d ", stream)
	if len(s.lines) == 0 || !strings.HasPrefix(s.lines[len(s.lines)-1], caption) {
		s.lines = append(s.lines, caption)
	}
	s.lines[len(s.lines)-1] += string(data)
}

func (s *transcript) DataMissing(stream uint32, size int, _ *http2.Extent) {
	s.add("missing %d %d", stream, size)
}
func (s *transcript) EndStream(stream uint32, _ *http2.Extent)         { s.add("end %d", stream) }
func (s *transcript) Reset(stream, code uint32, _ *http2.Extent)       { s.add("reset %d %d", stream, code) }
func (s *transcript) GoAway(last, _ uint32, _ []byte, _ *http2.Extent) { s.add("goaway %d", last) }
func (s *transcript) Lost(isMalformed bool, _ capture.Time)            { s.add("lost, malformed %v", isMalformed) }
func (s *transcript) Joined(skipped int64, _ capture.Time)             { s.add("joined after %d", skipped) }

// frames returns what another implementation writes.
func frames(write func(*library.Framer)) []byte {
	var out bytes.Buffer
	write(library.NewFramer(&out, nil))
	return out.Bytes()
}

const post = 0x83 // the header ":method: POST"

var opening = slices.Concat([]byte(library.ClientPreface), frames(func(f *library.Framer) { f.WriteSettings() }))

func call(stream uint32, data string) []byte {
	return frames(func(f *library.Framer) {
		f.WriteHeaders(library.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{post}, EndHeaders: true})
		f.WriteData(stream, true, []byte(data))
	})
}

func linesOfCall(stream uint32, data string) []string {
	return []string{
		fmt.Sprintf("headers %d [{:method POST}]", stream),
		fmt.Sprintf("data %d %s", stream, data),
		fmt.Sprintf("end %d", stream),
	}
}

// write gives a Reader bytes in chunks of that size, from one buffer that it overwrites.
func write(r *http2.Reader, b []byte, size int, isOpening bool) {
	buffer := make([]byte, size)
	for piece := range slices.Chunk(b, size) {
		r.Write(&reassembly.Chunk{Data: buffer[:copy(buffer, piece)], Opening: isOpening})
		clear(buffer)
		isOpening = false
	}
}

func read(b []byte, size int, isOpening bool) []string {
	var s transcript
	r := http2.NewReader(&s)
	write(r, b, size, isOpening)
	r.End()
	return s.lines
}

func expect(t *testing.T, got []string, want ...[]string) {
	t.Helper()
	all := slices.Concat(want...)
	if !slices.Equal(got, all) {
		t.Errorf("got  %q\nwant %q", got, all)
	}
}

var everyKind = slices.Concat(opening, frames(func(f *library.Framer) {
	f.WriteHeaders(library.HeadersFrameParam{
		StreamID:      1,
		BlockFragment: []byte{post, 0x04},
		PadLength:     3,
		Priority:      library.PriorityParam{Weight: 9},
	})
	f.WriteContinuation(1, true, []byte("\x02/a"))
	f.WriteDataPadded(1, false, []byte("one "), make([]byte, 7))
	f.WritePing(false, [8]byte{})
	f.WriteWindowUpdate(0, 100)
	f.WriteRawFrame(0x10, 0, 0, []byte("an extension"))
	f.WriteData(1, false, []byte("two"))
	f.WriteData(1, true, nil)
	f.WriteRSTStream(3, library.ErrCodeCancel)
	f.WriteGoAway(5, library.ErrCodeNo, []byte("bye"))
}))

func TestFramesAreReadHoweverTheyAreCut(t *testing.T) {
	for size := 1; size <= len(everyKind); size++ {
		want := []string{"headers 1 [{:method POST} {:path /a}]", "data 1 one two", "end 1", "reset 3 8", "goaway 5"}
		expect(t, read(everyKind, size, true), want)
	}
}

func TestReadingBeginsAtTheNextCall(t *testing.T) {
	first := call(7, strings.Repeat("\x00", 40)+"text")
	for from := 1; from < len(first); from++ {
		for _, size := range []int{1, 5, 1000} {
			got := read(slices.Concat(first[from:], call(9, "next")), size, false)
			expect(t, got, []string{fmt.Sprint("joined after ", len(first)-from)}, linesOfCall(9, "next"))
		}
	}
}

func TestCaptureMayBeginWithAReset(t *testing.T) {
	reset := frames(func(f *library.Framer) { f.WriteRSTStream(3, library.ErrCodeCancel) })
	expect(t, read(reset, 4, false), []string{"joined after 0", "reset 3 8"})
	expect(t, read(slices.Concat([]byte("body"), reset), 4, false))
}

func TestHoleInsideDataIsCountedAcross(t *testing.T) {
	var s transcript
	r := http2.NewReader(&s)
	b := slices.Concat(opening, call(1, "0123456789"))
	write(r, b[:len(b)-7], 100, true)
	r.Hole(reassembly.Hole{Size: 4})
	write(r, b[len(b)-3:], 100, false)
	expect(t, s.lines, linesOfCall(1, "012")[:2], []string{"missing 1 4", "data 1 789", "end 1"})
}

func TestAnyOtherHoleForgetsTheHeaderTable(t *testing.T) {
	headers := func(stream uint32, block string) []byte {
		return frames(func(f *library.Framer) {
			f.WriteHeaders(library.HeadersFrameParam{StreamID: stream, BlockFragment: []byte(block), EndHeaders: true})
		})
	}
	var s transcript
	r := http2.NewReader(&s)
	write(r, slices.Concat(opening, headers(1, "\x44\x02/a"), headers(3, "\xbe")), 100, true)
	r.Hole(reassembly.Hole{Size: 13})
	write(r, headers(7, "\x83\xbe"), 100, false)
	expect(t, s.lines, []string{"headers 1 [{:path /a}]", "headers 3 [{:path /a}]", "lost, malformed false", "headers 7 [{:method POST}]"})
}

func TestMalformedFrameCostsOnlyItself(t *testing.T) {
	for name, bad := range map[string][]byte{
		"text":                     []byte("this is no frame at all"),
		"too much padding":         {0, 0, 2, 0, 8, 0, 0, 0, 1, 9, 0},
		"a stray CONTINUATION":     {0, 0, 0, 9, 4, 0, 0, 0, 1},
		"16 MiB of headers":        {0xff, 0xff, 0xff, 1, 4, 0, 0, 0, 1},
		"a stream of the server's": {0, 0, 0, 0, 0, 0, 0, 0, 2},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(slices.Concat(opening, bad, call(3, "next")), 7, true)
			expect(t, got, []string{"lost, malformed true"}, linesOfCall(3, "next"))
		})
	}
}

func TestOtherProtocolsAreRuledOut(t *testing.T) {
	for _, text := range []string{"POST / HTTP/1.1\r\n", "SSH-2.0-OpenSSH_9.6\r\n", "\x16\x03\x01\x02\x00\x01\x00\x01\xfc"} {
		r := http2.NewReader(&transcript{})
		write(r, []byte(text), 3, true)
		if !r.IsRuledOut() {
			t.Errorf("%q may be HTTP/2", text)
		}
	}
	r := http2.NewReader(&transcript{})
	write(r, bytes.Repeat([]byte("text"), 5<<20), 64<<10, false)
	if !r.IsRuledOut() || r.Held() > 1<<10 {
		t.Errorf("after 20 MiB without a frame: ruled out %v, %d bytes held", r.IsRuledOut(), r.Held())
	}
}

// FuzzReader checks that what is found does not depend on how the bytes are cut.
func FuzzReader(f *testing.F) {
	f.Add(everyKind, uint8(3), true)
	f.Add(slices.Concat(call(1, "\x00\x00\x00\x00\x01a")[2:], everyKind[len(opening):]), uint8(0), false)
	f.Fuzz(func(t *testing.T, b []byte, size uint8, isOpening bool) {
		expect(t, read(b, int(size)+1, isOpening), read(b, len(b)+1, isOpening))
	})
}
