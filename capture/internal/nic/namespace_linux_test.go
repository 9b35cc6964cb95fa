package nic

import (
	"encoding/binary"
	"errors"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"golang.org/x/sys/unix"
)

// patience only bounds how long a broken test hangs.
const patience = 30 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate moves the calling goroutine, with the sockets and processes it goes
// on to make, into a new network namespace. The thread stays locked, so it ends
// with the test and takes the namespace along.
func isolate(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("ip"); err != nil {
		t.Skip("the ip command is not installed")
	}
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skipf("making a network namespace needs root: %v", err)
	}
	ip(t, "link set lo up")
}

// dropPrivilege takes every capability from the calling goroutine's thread.
func dropPrivilege(t *testing.T) {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	check(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func ip(t testing.TB, args string) string {
	t.Helper()
	out, err := exec.Command("ip", strings.Fields(args)...).CombinedOutput()
	if err != nil {
		t.Fatalf("ip %s: %v: %s", args, err, out)
	}
	return string(out)
}

// farHost is routed out of the test's veth or tun device, and never answers.
const farHost = "10.9.0.2:10911"

// addVeth makes a pair on which packets for farHost leave "near" and reach "far".
func addVeth(t *testing.T) {
	ip(t, "link add name near address 02:00:00:00:00:01 type veth peer name far")
	ip(t, "address add 10.9.0.1/24 dev near")
	ip(t, "link set dev far up")
	ip(t, "link set dev near up")
	ip(t, "neighbour add 10.9.0.2 lladdr 02:00:00:00:00:02 dev near")
}

// addTun makes the device "tun0" and returns the far end of the tunnel.
func addTun(t *testing.T) (fd int) {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skipf("no tun devices: %v", err)
	}
	t.Cleanup(func() { unix.Close(fd) })
	request, err := unix.NewIfreq("tun0")
	check(t, err)
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	check(t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	ip(t, "address add 10.9.0.1/24 dev tun0")
	ip(t, "link set dev tun0 up")
	return fd
}

// send sends each payload as a datagram. The socket is not connected, so a
// closed port does not fail the next write.
func send(t testing.TB, to string, payloads ...string) {
	t.Helper()
	addr, err := net.ResolveUDPAddr("udp4", to)
	check(t, err)
	conn, err := net.ListenUDP("udp4", nil)
	check(t, err)
	defer conn.Close()
	for _, payload := range payloads {
		_, err := conn.WriteToUDP([]byte(payload), addr)
		check(t, err)
	}
}

func mustOpen(t testing.TB, cfg Config) Handle {
	t.Helper()
	h, err := Open(cfg)
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}

// read waits for a packet or an error other than ErrIdle.
func read(t testing.TB, h Handle) ([]byte, gopacket.CaptureInfo, error) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if data, info, err := h.ZeroCopyReadPacketData(); !errors.Is(err, ErrIdle) {
			return data, info, err
		}
	}
	t.Fatal("no packet arrived")
	return nil, gopacket.CaptureInfo{}, nil
}

func linkHeaderLen(t testing.TB, h Handle) int {
	n, ok := map[uint16]int{1: 14, 101: 0, 113: 16, 276: 20}[h.LinkType()]
	if !ok {
		t.Fatalf("unexpected link type %d", h.LinkType())
	}
	return n
}

func udpPayload(t *testing.T, h Handle, data []byte) string {
	t.Helper()
	packet := gopacket.NewPacket(data[linkHeaderLen(t, h):], layers.LayerTypeIPv4, gopacket.Default)
	udp, ok := packet.TransportLayer().(*layers.UDP)
	if !ok {
		t.Fatalf("not a UDP packet behind link type %d: %x", h.LinkType(), data)
	}
	return string(udp.Payload)
}

// expect fails unless the next packets are datagrams with these payloads.
func expect(t *testing.T, h Handle, payloads ...string) {
	t.Helper()
	for i, want := range payloads {
		data, _, err := read(t, h)
		check(t, err)
		if got := udpPayload(t, h, data); got != want {
			t.Fatalf("packet %d holds %.40q, want %.40q", i, got, want)
		}
	}
}

// inject puts an Ethernet frame on the loopback device as it is.
func inject(t *testing.T, etherType uint16, payload []byte) {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	check(t, err)
	defer unix.Close(fd)
	frame := append(binary.BigEndian.AppendUint16(make([]byte, 12), etherType), payload...)
	check(t, unix.Sendto(fd, frame, 0, &unix.SockaddrLinklayer{Ifindex: 1}))
}
