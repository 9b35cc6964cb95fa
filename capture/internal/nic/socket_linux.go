//go:build !(pcap && cgo)

package nic

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"net"
	"slices"
	"time"

	"github.com/google/gopacket"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"rmqsniff/capture/internal/bpfilter"
	"rmqsniff/internal/prose"
)

// Method says how this build captures.
const Method = prose.Format("Linux packet socket")

// skipLoopbackEcho drops the outgoing copy of a loopback packet, which comes by
// again as incoming. Done in the kernel, the copy costs no room and no drop.
var skipLoopbackEcho = []bpf.Instruction{
	bpf.LoadExtension{Num: bpf.ExtLinkLayerType},
	bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.ARPHRD_LOOPBACK, SkipFalse: 3},
	bpf.LoadExtension{Num: bpf.ExtType},
	bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.PACKET_OUTGOING, SkipFalse: 1},
	bpf.RetConstant{Val: 0},
}

// socket is a cooked AF_PACKET socket: the kernel strips the link header, so
// one filter and one link type serve every kind of interface.
type socket struct {
	fd      int
	name    string
	snaplen int
	ring    ring
	drops   uint64
	// failure is the socket's pending error, held back until the ring is empty.
	failure error
}

func open(cfg Config) (Handle, error) {
	// A filter that keeps 0 bytes would reject the packet.
	filter, err := bpfilter.Compile(cfg.Filter, uint32(max(cfg.Snaplen-sll2Len, 1)))
	if err != nil {
		return nil, &FilterError{Filter: cfg.Filter, Err: err}
	}
	err = checkUsable(cfg.Interface)
	if err != nil {
		return nil, err
	}
	// With protocol 0 nothing is received until bind, when the filter and the ring are in place.
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, privilegeError(cfg.Interface)
	}
	if err != nil {
		return nil, prose.Errorf("capture on %s: open a packet socket: %w", cfg.Interface, err)
	}
	s := &socket{fd: fd, name: cfg.Interface, snaplen: cfg.Snaplen}
	err = s.start(cfg, filter)
	if err != nil {
		_ = s.Close() // the first error says more
		return nil, prose.Errorf("capture on %s: %w", cfg.Interface, err)
	}
	return s, nil
}

func (s *socket) start(cfg Config, filter []bpf.Instruction) error {
	err := s.attach(slices.Concat(skipLoopbackEcho, filter))
	if errors.Is(err, unix.ENOMEM) {
		return &FilterError{Filter: cfg.Filter, Err: prose.Errorf("too long for this kernel: shorten it, or raise the sysctl net.core.optmem_max")}
	}
	if err != nil {
		return prose.Errorf("attach the filter: %w", err)
	}
	s.ring, err = mapRing(s.fd, cfg.BufferBytes)
	if err != nil {
		return err
	}

	// The protocol is in network order, and index 0 stands for every interface.
	addr := unix.SockaddrLinklayer{Protocol: binary.NativeEndian.Uint16([]byte{0, unix.ETH_P_ALL})}
	if cfg.Interface != anyInterface {
		link, err := net.InterfaceByName(cfg.Interface)
		if err != nil {
			return err
		}
		addr.Ifindex = link.Index
	}
	if cfg.Promiscuous && addr.Ifindex != 0 {
		request := unix.PacketMreq{Ifindex: int32(addr.Ifindex), Type: unix.PACKET_MR_PROMISC}
		err = unix.SetsockoptPacketMreq(s.fd, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, &request)
		if err != nil {
			return prose.Errorf("enter promiscuous mode: %w", err)
		}
	}
	err = unix.Bind(s.fd, &addr)
	if err != nil {
		return prose.Errorf("bind: %w", err)
	}
	return nil
}

func (s *socket) attach(program []bpf.Instruction) error {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, ins := range raw {
		filter[i] = unix.SockFilter{Code: ins.Op, Jt: ins.Jt, Jf: ins.Jf, K: ins.K}
	}
	return unix.SetsockoptSockFprog(s.fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
		&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})
}

func (s *socket) ZeroCopyReadPacketData() ([]byte, gopacket.CaptureInfo, error) {
	if s.ring.mem == nil {
		return nil, gopacket.CaptureInfo{}, fs.ErrClosed
	}
	if !s.ring.advance() {
		err := s.wait()
		if err != nil {
			return nil, gopacket.CaptureInfo{}, err
		}
	}
	data, info := s.ring.take(s.snaplen)
	return data, info, nil
}

// wait returns nil once a packet can be taken. A failure of the socket comes
// only after a whole idle period, in which the kernel's timer hands over the
// block that was being filled.
func (s *socket) wait() error {
	deadline := time.Now().Add(idleTimeout)
	for !s.ring.advance() {
		left := time.Until(deadline)
		if left <= 0 {
			return s.silence()
		}
		fds := [1]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}
		_, err := unix.Poll(fds[:], int(left.Milliseconds())+1)
		if err != nil && err != unix.EINTR {
			return prose.Errorf("capture on %s: poll: %w", s.name, err)
		}
		if fds[0].Revents&unix.POLLERR != 0 {
			err = s.stopReceiving()
			if err != nil {
				return prose.Errorf("capture on %s: %w", s.name, err)
			}
			deadline = time.Now().Add(idleTimeout)
		}
	}
	return nil
}

// stopReceiving collects the socket's error, and shuts out new packets so that
// the ring empties even if the interface comes straight back up.
func (s *socket) stopReceiving() error {
	errno, err := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if err != nil {
		return err
	}
	s.failure = unix.Errno(errno)
	return s.attach([]bpf.Instruction{bpf.RetConstant{Val: 0}})
}

// silence says why no packet came.
func (s *socket) silence() error {
	switch s.failure {
	case nil:
		return ErrIdle
	case unix.ENETDOWN:
		return lostError(s.name)
	}
	return prose.Errorf("capture on %s: %w", s.name, s.failure)
}

func (s *socket) LinkType() uint16 { return linkTypeSLL2 }

func (s *socket) Buffered() bool { return s.ring.mem != nil && s.ring.ready() }

func (s *socket) Drops() uint64 {
	// Reading the kernel's counter resets it. After Close the total stands.
	stats, err := unix.GetsockoptTpacketStatsV3(s.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err == nil {
		s.drops += uint64(stats.Drops)
	}
	return s.drops
}

func (s *socket) Close() error {
	if s.fd < 0 {
		return nil
	}
	s.Drops()
	var unmapErr error
	if s.ring.mem != nil {
		unmapErr = unix.Munmap(s.ring.mem)
	}
	closeErr := unix.Close(s.fd)
	s.fd = -1
	s.ring = ring{}
	return errors.Join(unmapErr, closeErr)
}
