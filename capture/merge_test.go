package capture_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/testkit/wiretest"
)

func fileOf(t *testing.T, packets []capture.Packet) capture.Input {
	return capture.Input{Name: (&wiretest.Capture{Packets: packets}).File(t)}
}

func TestRotatedFilesAreReadInTimeOrder(t *testing.T) {
	p := conversation().Packets
	r := read(t, fileOf(t, p[10:]), fileOf(t, nil), fileOf(t, p[:5]), fileOf(t, p[5:10]))
	if r.expectPackets(t, p); r.stats.Warnings != nil || r.stats.Read != r.stats.Size {
		t.Errorf("got %+v", r.stats)
	}
}

func TestFilesOfDifferentConnectionsAreInterleaved(t *testing.T) {
	c := wiretest.New()
	a, b := c.Join(wiretest.Client, wiretest.Broker), c.Join(wiretest.Client, wiretest.NameServer)
	for range 3 {
		a.Client.Hold([]byte("a")).Send()
		b.Client.Hold([]byte("b")).Send()
	}
	p := c.Packets
	stream := &wiretest.Capture{Packets: []capture.Packet{p[0], p[2], p[4]}}
	read(t, fileOf(t, []capture.Packet{p[1], p[3], p[5]}), stream.Input()).expectPackets(t, p)
}

func TestSecondHostsClockIsCorrectedAndItsPacketsAreCopies(t *testing.T) {
	const delay = 2 * time.Millisecond
	c := conversation()
	for i := range c.Packets {
		c.Packets[i].Time = wiretest.Start.Add(time.Duration(i) * 10 * time.Millisecond)
	}
	atServer := slices.Clone(c.Packets)
	for i, s := range read(t, c.Input()).segments {
		if atServer[i].Time = s.Time.Add(1500*time.Millisecond - delay); s.Src.String() == wiretest.Client {
			atServer[i].Time = s.Time.Add(1500*time.Millisecond + delay)
		}
	}
	r := read(t, fileOf(t, atServer), fileOf(t, c.Packets))
	r.expectWarning(t, "is 1.500 s ahead of")
	if len(r.segments) != 2*len(c.Packets) || !r.stats.Overlap {
		t.Errorf("got %d packets and %+v", len(r.segments), r.stats)
	}
	r.segments = slices.DeleteFunc(r.segments, func(s capture.Segment) bool { return s.Copy })
	r.expectPackets(t, c.Packets)
}

func TestCountsAddUpOverFiles(t *testing.T) {
	ip := datagram(wiretest.Client, wiretest.Broker, make([]byte, 100))
	if s := read(t, fileOf(t, fragments(ip, 80, 1)[:1]), fileOf(t, fragments(ip, 80, 2)[:1])).stats; s.Packets != 2 || s.Fragments != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestSourceKnowsItsOwnFiles(t *testing.T) {
	in, other := fileOf(t, nil), fileOf(t, nil)
	source := wiretest.Open(t, in)
	defer source.Close()
	if !source.Reads(in.Name) || source.Reads(other.Name) || source.Streaming() {
		t.Errorf("reads its input: %v, another file: %v; streaming: %v", source.Reads(in.Name), source.Reads(other.Name), source.Streaming())
	}
}

func TestFolderStandsForItsCaptures(t *testing.T) {
	p := conversation().Packets
	last := pcapFile(le, false, 0, p[10:]...)
	folder := t.TempDir()
	for name, content := range map[string][]byte{
		"b.pcap0":    wiretest.Gzip(pcapFile(le, false, 0, p[5:10]...)),
		"b.pcap1":    last[:len(last)-1],
		"b.pcap2":    nil,
		"b.pcap3":    last[:2],
		"b.pcap4":    pcapFile(le, false, 0, p[:5]...),
		"notes.txt":  []byte("from the night"),
		".DS_Store0": {0},
	} {
		err := os.WriteFile(filepath.Join(folder, name), content, 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	r := read(t, capture.Input{Name: folder}, capture.Input{Name: filepath.Join(folder, "b.pcap4")})
	r.expectPackets(t, p[:len(p)-1])
	want := []string{"notes.txt: not a pcap", "b.pcap2: empty", "b.pcap3: cut short", "b.pcap1 is cut short"}
	if !slices.EqualFunc(r.stats.Warnings, want, func(w prose.Text, part string) bool { return strings.Contains(w.String(), part) }) {
		t.Errorf("got %q", r.stats.Warnings)
	}
}

func TestNothingButEmptyFilesIsAnError(t *testing.T) {
	for cause, inputs := range map[string][]capture.Input{
		"empty":                  {input(nil), input(nil)},
		"no pcap or pcapng file": {{Name: t.TempDir()}},
	} {
		_, err := tryRead(inputs...)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestPacketsSentAgainDoNotMoveTheNextFileOfARing(t *testing.T) {
	c := wiretest.New()
	for port := range 5 {
		c.Join(fmt.Sprintf("10.0.1.1:4000%d", port), wiretest.Broker).Syn()
	}
	again := moved(c.Packets, 0, len(c.Packets), time.Second)
	r := read(t, fileOf(t, c.Packets), fileOf(t, again))
	r.expectPackets(t, slices.Concat(c.Packets, again))
	if r.stats.Warnings != nil || r.stats.Overlap {
		t.Errorf("got %+v", r.stats)
	}
}

func TestSnaplenCutsThePacketsOfAFile(t *testing.T) {
	c := conversation()
	in := c.Input()
	in.Snaplen = 60
	c.Snap(60)
	read(t, in).expectPackets(t, c.Packets)
}
