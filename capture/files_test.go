package capture_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/testkit/wiretest"
)

// formats returns the same packets in each form that is read.
func formats(packets []capture.Packet) map[string][]byte {
	plain, half := pcapFile(le, false, 65535, packets...), len(packets)/2
	return map[string][]byte{
		"pcap":                     plain,
		"big-endian pcap":          pcapFile(be, false, 65535, packets...),
		"nanosecond pcap":          pcapFile(le, true, 65535, packets...),
		"big-endian nanosecond":    pcapFile(be, true, 65535, packets...),
		"too small a snaplen":      pcapFile(le, false, 60, packets...),
		"a snaplen of 0":           pcapFile(le, false, 0, packets...),
		"a huge snaplen":           pcapFile(le, false, 1<<31-1, packets...),
		"pcap files joined by cat": append(pcapFile(le, false, 0, packets[:half]...), pcapFile(be, true, 0, packets[half:]...)...),
		"pcapng":                   ng{le}.file(packets...),
		"pcapng of both orders":    append(ng{be}.file(packets[:half]...), ng{le}.file(packets[half:]...)...),
		"gzip pcap":                wiretest.Gzip(plain),
		"gzip pcapng":              wiretest.Gzip(ng{be}.file(packets...)),
		"zstd":                     zstd.EncodeTo(nil, plain),
	}
}

func TestEveryFileFormatGivesTheSamePackets(t *testing.T) {
	packets := conversation().Packets
	for name, file := range formats(packets) {
		t.Run(name, func(t *testing.T) {
			r := read(t, input(file))
			if r.expectPackets(t, packets); r.stats.TCP != int64(len(packets)) || r.stats.Read != int64(len(file)) || r.stats.Warnings != nil {
				t.Errorf("got %+v", r.stats)
			}
		})
	}
}

func TestFileCutAnywhereKeepsItsWholePackets(t *testing.T) {
	packets := conversation().Packets[:3]
	for name, write := range map[string]func(...capture.Packet) []byte{
		"pcap":   func(p ...capture.Packet) []byte { return pcapFile(le, false, 0, p...) },
		"pcapng": ng{le}.file,
	} {
		t.Run(name, func(t *testing.T) {
			file := write(packets...)
			for size := len(write(packets[:2]...)) + 1; size < len(file); size++ {
				r := read(t, input(file[:size]))
				r.expectPackets(t, packets[:2])
				r.expectWarning(t, "test.pcap is cut short after packet 2")
			}
		})
	}
}

func TestCutCompressedFileKeepsItsPackets(t *testing.T) {
	c := conversation()
	file := wiretest.Gzip(c.Bytes())
	r := read(t, input(file[:len(file)-4]))
	r.expectPackets(t, c.Packets)
	r.expectWarning(t, "cut short")
}

func TestCorruptFileKeepsWhatCameBefore(t *testing.T) {
	packets, n := conversation().Packets[:2], ng{le}
	for name, file := range map[string][]byte{
		"pcap length":       append(pcapFile(le, false, 0, packets...), words(le, 0, 0, 1<<30, 1<<30)...),
		"block length":      append(n.file(packets...), words(le, 6, 1<<31, 0)...),
		"packet length":     append(n.file(packets...), n.block(6, words(le, 0, 0, 0, 1<<31, 1<<31))...),
		"trailing length":   append(n.file(packets...), words(le, 6, 32, 0, 0, 0, 0, 0, 36)...),
		"unknown interface": append(n.file(packets...), n.packet(1, 0, nil)...),
		"time resolution":   append(n.file(packets...), n.iface(1, n.option(9, 100))...),
		"interface limit":   append(n.file(packets...), bytes.Repeat(n.iface(1), 1<<16)...),
	} {
		t.Run(name, func(t *testing.T) {
			r := read(t, input(file))
			r.expectPackets(t, packets)
			r.expectWarning(t, "test.pcap is corrupt after packet 2")
		})
	}
}

func TestUnreadableInputIsNamedWithTheCause(t *testing.T) {
	wifi := capture.Packet{Data: []byte{0}, Length: 1, Link: 105}
	n := ng{le}
	for cause, in := range map[string]capture.Input{
		"empty":                            input(nil),
		"cut short inside its file header": input(conversation().Bytes()[:10]),
		"not a pcap or pcapng file":        input([]byte{1, 0, 2, 0, 3}),
		"it is text":                       input([]byte("12:00:00.000000 IP 10.0.0.1.40000 > ...\n")),
		"tcpdump's messages":               input([]byte("tcpdump: listening on any\r\n")),
		"UTF-16":                           input([]byte("\xff\xfe\xd4\x00")),
		"an archive":                       input(wiretest.Gzip(wiretest.Gzip(conversation().Bytes()))),
		"15 bytes of text, such as a login banner, come before the capture; skip them: tail -c +16": input(append([]byte("欢迎 to prod\n"), conversation().Bytes()...)),
		"no -t":         input(bytes.ReplaceAll(n.file(), []byte("\n"), []byte("\r\n"))),
		"lz4 -dc":       input([]byte("\x04\x22\x4d\x18\x64\x40")),
		"editcap":       input(append([]byte("\x34\xcd"), conversation().Bytes()[2:]...)),
		"base64 -d":     input([]byte(base64.StdEncoding.EncodeToString(conversation().Bytes()))),
		"link type 105": input(pcapFile(le, false, 0, wifi)),
		"link type 127": input(slices.Concat(n.section(), n.iface(127), n.packet(0, 0, wifi.Data))),
		"":              {Name: filepath.Join(t.TempDir(), "missing.pcap")},
	} {
		_, err := tryRead(in)
		if err == nil || strings.Count(err.Error(), in.Name) != 1 || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with the name and %q", err, cause)
		}
	}
}

func TestPcapngInterfacesHaveTheirOwnLinkAndClock(t *testing.T) {
	n, frame := ng{le}, conversation().Packets[0].Data
	r := read(t, input(slices.Concat(n.section(),
		n.iface(1, n.option(9, 9)), n.iface(101, n.option(9, 0x80|10), n.option(14, le.AppendUint64(nil, 100)...)), n.iface(105),
		n.packet(0, 5, frame), n.packet(1, 1024+512, frame[14:]), n.packet(2, 102_000_007, frame),
		n.block(5, words(le, 0, 0, 0), n.option(5, le.AppendUint64(nil, 42)...)))))
	r.expectPackets(t, []capture.Packet{
		{Time: 5, Data: frame, Length: 54, Link: 1},
		{Time: 101.5e9, Data: frame[14:], Length: 40, Link: 101},
		{Time: 102_000_007_000, Data: frame, Length: 54, Link: 105},
	})
	if s := r.stats; s.TCP != 2 || s.UnknownLink != 1 || s.Dropped != 42 {
		t.Errorf("got %+v", s)
	}
}

func TestPublishedPcapngFilesHaveTheirPacketCounts(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(wiretest.External(t, "public/pcapng-test-generator"), "*", "*", "*.pcapng"))
	if len(files) == 0 {
		t.Fatal("no files")
	}
	packetBlocks := regexp.MustCompile(`[ES]PB: (\d+)`)
	for _, path := range files {
		description, err := os.ReadFile(strings.TrimSuffix(path, "pcapng") + "txt")
		if err != nil {
			t.Fatal(err)
		}
		want := 0
		for _, match := range packetBlocks.FindAllSubmatch(description, -1) {
			n, _ := strconv.Atoi(string(match[1]))
			want += n
		}
		r := read(t, capture.Input{Name: path})
		// A simple packet block has no time, and is given one.
		damage := slices.DeleteFunc(r.stats.Warnings, func(w prose.Text) bool { return strings.Contains(w.String(), "wrong time") })
		if len(r.segments) != want || len(damage) > 0 {
			t.Errorf("%s: got %d packets, want %d; warnings %q", path, len(r.segments), want, r.stats.Warnings)
		}
	}
}

// pipeToStdin makes standard input a pipe that has those bytes, and stays open until the test ends.
func pipeToStdin(t *testing.T, written []byte) {
	t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	in.Write(written)
	stdin := os.Stdin
	os.Stdin = out
	t.Cleanup(func() {
		os.Stdin = stdin
		in.Close()
		out.Close()
	})
}

func TestPipeDeliversPacketsWithoutWaitingForMore(t *testing.T) {
	packets := conversation().Packets[:1]
	for name, file := range map[string][]byte{"pcap": pcapFile(le, false, 0, packets...), "pcapng": ng{le}.file(packets...)} {
		t.Run(name, func(t *testing.T) {
			pipeToStdin(t, append(file, 6, 0, 0)) // and the start of another packet

			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			defer cancel()
			source, got := wiretest.Open(t, capture.Input{Name: "-"}), 0
			err := source.Run(ctx, func(b *capture.Batch) error {
				got += len(b.Segments)
				return io.ErrClosedPipe
			})
			if got != 1 || err != io.ErrClosedPipe || !source.Streaming() {
				t.Errorf("got %d packets and %v", got, err)
			}
		})
	}
}

func FuzzReader(f *testing.F) {
	for _, file := range formats(conversation().Packets[2:4]) {
		f.Add(file)
	}
	for _, wrap := range encapsulations {
		f.Add(pcapFile(le, false, 0, wrap.packet(datagram(wiretest.Client, wiretest.Broker, []byte("ping")))))
	}
	for _, ends := range families {
		f.Add(pcapFile(le, false, 0, fragments(datagram(ends[0], ends[1], make([]byte, 40)), 32, 1)...))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		source, err := capture.Open(input(file))
		if err != nil {
			return
		}
		err = source.Run(context.Background(), func(b *capture.Batch) error {
			for i := range b.Segments {
				if s := &b.Segments[i]; s.IsTCP() && (s.Missing < 0 || len(s.Fragments) == 0 && !bytes.Contains(s.Data, s.Payload)) {
					t.Errorf("a segment is not within its packet: %+v", s)
				}
			}
			return nil
		})
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatal(err)
		}
	})
}

func TestSilentPipeWakesItsReaderButDoesNotAgeAnOldCapture(t *testing.T) {
	pipeToStdin(t, pcapFile(le, false, 0, conversation().Packets[:1]...))

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var tick capture.Batch
	wiretest.Open(t, capture.Input{Name: "-"}).Run(ctx, func(b *capture.Batch) error {
		if len(b.Segments) == 0 && ctx.Err() == nil {
			tick = *b
			cancel()
		}
		return nil
	})
	if !tick.Idle || tick.Now != 0 || tick.Stats.Packets != 1 {
		t.Errorf("during the silence the reader got %+v", tick)
	}
}
