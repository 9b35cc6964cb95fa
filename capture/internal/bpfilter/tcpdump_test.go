package bpfilter

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
)

var (
	hosts4      = []string{"10.0.0.1", "10.0.0.2", "10.0.1.2", "192.168.7.9"}
	hosts6      = []string{"::1", "fd00::1", "fd00::3", "fd00:0:0:1::2"}
	portNumbers = []int{0, 5, 53, 54, 9876, 10911, 40000, 65535}
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomPacket(r *rand.Rand) packet {
	v6 := r.IntN(2) == 0
	endpoint := func() string {
		if v6 {
			return fmt.Sprintf("[%s]:%d", pick(r, hosts6...), pick(r, portNumbers...))
		}
		return fmt.Sprintf("%s:%d", pick(r, hosts4...), pick(r, portNumbers...))
	}
	return packet{pick[byte](r, 1, 6, 6, 17, 132), endpoint(), endpoint(),
		pick(r, plain, plain, plain, extended, firstFragment, laterFragment)}
}

func randomExpression(r *rand.Rand, depth int) string {
	if depth > 0 {
		operand := func() string {
			return fmt.Sprintf(pick(r, "%s", "(%s)", "not %s", "!(%s)"), randomExpression(r, depth-1))
		}
		return operand() + pick(r, " and ", " or ", " or ", " && ", " || ") + operand()
	}
	dir := pick(r, "", "", "src ", "dst ", "src or dst ", "src and dst ")
	proto := pick(r, "", "tcp ", "udp ")
	return pick(r,
		pick(r, "tcp", "udp", "ip", "ip6"),
		dir+"host "+pick(r, pick(r, hosts4...), pick(r, hosts6...)),
		dir+"net "+pick(r, "10.0.0.0/8", "10.0.0.0 mask 255.255.255.254", "fd00::/64", "fd00::2/127"),
		fmt.Sprintf("%s%sport %d or %d", proto, dir, pick(r, portNumbers...), pick(r, portNumbers...)),
		fmt.Sprintf("%s%sportrange %d-%d", proto, dir, pick(r, portNumbers...), pick(r, portNumbers...)),
	)
}

// rawIPFile returns a pcap file in which a packet's time, in seconds, is its index.
func rawIPFile(t *testing.T, packets [][]byte) []byte {
	var file bytes.Buffer
	w := pcapgo.NewWriter(&file)
	if err := w.WriteFileHeader(1500, layers.LinkTypeRaw); err != nil {
		t.Fatal(err)
	}
	for i, data := range packets {
		info := gopacket.CaptureInfo{Timestamp: time.Unix(int64(i), 0), CaptureLength: len(data), Length: len(data)}
		if err := w.WritePacket(info, data); err != nil {
			t.Fatal(err)
		}
	}
	return file.Bytes()
}

// tcpdumpSelects turns the optimizer off, because with it tcpdump refuses an
// expression that can match nothing.
func tcpdumpSelects(t *testing.T, file []byte, expr string) map[int]bool {
	var stderr bytes.Buffer
	cmd := exec.Command("tcpdump", "-O", "-r", "-", "-w", "-", expr)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(file), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("tcpdump %q: %v: %s", expr, err, &stderr)
	}
	r, err := pcapgo.NewReader(bytes.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	selected := map[int]bool{}
	for {
		_, info, err := r.ZeroCopyReadPacketData()
		if err == io.EOF {
			return selected
		}
		if err != nil {
			t.Fatal(err)
		}
		selected[int(info.Timestamp.Unix())] = true
	}
}

func TestAgreesWithTcpdump(t *testing.T) {
	if _, err := exec.LookPath("tcpdump"); err != nil {
		t.Skip("tcpdump is not installed")
	}
	r := rand.New(rand.NewPCG(9876, 10911))
	var packets [][]byte
	for _, p := range samples {
		packets = append(packets, p.bytes())
	}
	for range 2000 {
		packets = append(packets, randomPacket(r).bytes())
	}
	file := rawIPFile(t, packets)

	exprs := []string{list("port %d", 60), list("host 10.0.1.%d", 100), "not (" + list("dst fd00::%d", 50) + ")"}
	for _, tc := range selections {
		exprs = append(exprs, tc.expr)
	}
	for i := range 60 {
		exprs = append(exprs, randomExpression(r, 1+i%4))
	}
	for _, expr := range exprs {
		matches, want := matcher(t, expr), tcpdumpSelects(t, file, expr)
		for i, data := range packets {
			if got := matches(data); got != want[i] {
				t.Errorf("%q on packet %x: match = %v, tcpdump says %v", expr, data, got, want[i])
				break
			}
		}
	}
}
