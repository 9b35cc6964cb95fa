package capture_test

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
)

func write(t *testing.T, format capture.Format, packets []capture.Packet) []byte {
	t.Helper()
	var file bytes.Buffer
	w := capture.NewWriter(&file, format)
	for i := range packets {
		if err := w.Write(&packets[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func linked(links ...string) (packets []capture.Packet) {
	for i, link := range links {
		p := encapsulations[link].packet(datagram(wiretest.Client, wiretest.Broker, []byte("ping")))
		p.Time, p.Data = wiretest.Start+capture.Time(i*1000), p.Data[:len(p.Data)-i]
		packets = append(packets, p)
	}
	return packets
}

var written = map[string]struct {
	format  capture.Format
	packets []capture.Packet
}{
	"pcap":         {capture.Pcap, linked("Linux cooked v2", "Linux cooked v2")},
	"pcapng":       {capture.Pcapng, linked("Linux cooked v2", "Ethernet", "raw IP", "Linux cooked v2")},
	"empty pcap":   {capture.Pcap, nil},
	"empty pcapng": {capture.Pcapng, nil},
}

func TestWrittenPacketsAreReadBack(t *testing.T) {
	for name, w := range written {
		t.Run(name, func(t *testing.T) { read(t, input(write(t, w.format, w.packets))).expectPackets(t, w.packets) })
	}
}

func TestWrittenPacketsAreReadByTshark(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("needs tshark")
	}
	for _, name := range []string{"pcap", "pcapng"} {
		w := written[name]
		tshark := exec.Command("tshark", "-n", "-r", "-", "-T", "fields", "-e", "tcp.dstport", "-e", "tcp.len")
		tshark.Stdin = bytes.NewReader(write(t, w.format, w.packets))
		if out, err := tshark.Output(); err != nil || string(out) != strings.Repeat("10911\t4\n", len(w.packets)) {
			t.Errorf("%s: got %q, %v", name, out, err)
		}
	}
}

func TestPcapRefusesASecondLinkType(t *testing.T) {
	w, packets := capture.NewWriter(io.Discard, capture.Pcap), linked("Ethernet", "raw IP")
	if err := w.Write(&packets[0]); err != nil {
		t.Fatal(err)
	}
	if err := w.Write(&packets[1]); err == nil || !strings.Contains(err.Error(), ".pcapng") {
		t.Errorf("got %v, want the advice to use pcapng", err)
	}
}

func TestHugePacketIsCutToWhatOtherToolsAccept(t *testing.T) {
	huge := capture.Packet{Data: make([]byte, 300_000), Length: 300_000, Link: 1}
	if got := read(t, input(write(t, capture.Pcapng, []capture.Packet{huge}))).segments[0]; len(got.Data) != 256<<10 || got.Length != huge.Length {
		t.Errorf("got %d bytes of %d", len(got.Data), got.Length)
	}
}

func packetsOf(t *testing.T, file []byte) (packets []capture.Packet, stats capture.Stats) {
	t.Helper()
	r := read(t, input(file))
	return r.packets(), r.stats
}

func TestSavedTimesAreAsCapturedOrTheFileSaysSo(t *testing.T) {
	captured := linked("Ethernet", "Ethernet", "Ethernet", "Ethernet", "Ethernet")
	captured[2].Time += capture.Time(time.Hour)
	original := write(t, capture.Pcap, captured)
	repaired, _ := packetsOf(t, original)
	if !bytes.Equal(write(t, capture.Pcap, repaired), original) {
		t.Error("a pcap file does not have the times as they were captured")
	}

	packets := repaired
	for _, which := range []string{"the copy", "the copy of the copy"} {
		var stats capture.Stats
		packets, stats = packetsOf(t, write(t, capture.Pcapng, packets))
		if len(stats.Warnings) != 1 || !strings.Contains(stats.Warnings[0].String(), "repaired") || packets[2].Time != repaired[2].Time {
			t.Errorf("%s: got %v, %q", which, packets[2].Time, stats.Warnings)
		}
	}
	err := capture.NewWriter(io.Discard, capture.Pcap).Write(&packets[2])
	if err == nil || !strings.Contains(err.Error(), ".pcapng") {
		t.Errorf("a time that cannot be put back: got %v, want the advice to use pcapng", err)
	}
}

func TestWhatAnExcerptHasInFullCountsOnlyForItself(t *testing.T) {
	var file bytes.Buffer
	w := capture.NewWriter(&file, capture.Pcapng)
	w.Excerpt = true
	w.Whole = capture.Whole{Source: true, Groups: []string{"billing"}}
	if err := errors.Join(w.Write(&linked("Ethernet")[0]), w.Finish()); err != nil {
		t.Fatal(err)
	}
	_, alone := packetsOf(t, file.Bytes())
	if !alone.Whole.Source || !alone.HasAllOfGroup("billing") || alone.HasAllOfGroup("shipping") {
		t.Errorf("got %+v", alone.Whole)
	}
	other := write(t, capture.Pcapng, linked("Ethernet"))
	_, joined := packetsOf(t, append(bytes.Clone(other), file.Bytes()...))
	merged := read(t, input(file.Bytes()), input(other)).stats
	if joined.HasAllOfGroup("billing") || merged.HasAllOfGroup("billing") {
		t.Errorf("joined %+v, merged %+v", joined.Whole, merged.Whole)
	}
}
