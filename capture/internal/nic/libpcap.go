//go:build (darwin && cgo) || (windows && amd64) || (linux && pcap && cgo)

package nic

import (
	"io/fs"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcap"

	"rmqsniff/internal/prose"
)

// Method says how this build captures.
const Method = prose.Format("libpcap or Npcap")

const (
	pcapFlagUp = 0x2 // PCAP_IF_UP
	// batchTimeout is how long the kernel holds back a part-filled batch of packets.
	batchTimeout = 20 * time.Millisecond
	// watchInterval spaces out checks of the interface, each of which lists them all.
	watchInterval = 500 * time.Millisecond
)

type libpcap struct {
	pcap     *pcap.Handle // nil once closed
	name     string
	linkType uint16
	// batchEnded is when Buffered was last false.
	batchEnded time.Time

	drops     uint64
	lastDrops uint32 // libpcap's own counter, which wraps

	// watched is whether package net knows the interface by this name; "any"
	// and Npcap's devices it does not.
	watched   bool
	lastWatch time.Time
	// failure is held back until libpcap's buffer is empty.
	failure error
}

func open(cfg Config) (Handle, error) {
	err := checkUsable(cfg.Interface)
	if err != nil {
		return nil, err
	}
	handle, err := activate(cfg)
	if err != nil {
		// Only an open handle knows the link type. Without one, Ethernet is the best guess.
		_, filterErr := pcap.CompileBPFFilter(layers.LinkTypeEthernet, cfg.Snaplen, cfg.Filter)
		if filterErr != nil {
			return nil, &FilterError{Filter: cfg.Filter, Err: filterErr}
		}
		return nil, err
	}
	err = handle.SetBPFFilter(cfg.Filter)
	if err != nil {
		handle.Close()
		return nil, &FilterError{Filter: cfg.Filter, Err: err}
	}
	linkType, err := fileLinkType(handle)
	if err != nil {
		handle.Close()
		return nil, prose.Errorf("capture on %s: %w", cfg.Interface, err)
	}
	return &libpcap{pcap: handle, name: cfg.Interface, linkType: linkType, watched: isUp(cfg.Interface)}, nil
}

func activate(cfg Config) (*pcap.Handle, error) {
	inactive, err := pcap.NewInactiveHandle(cfg.Interface)
	if err != nil {
		return nil, prose.Errorf("capture on %s: %w", cfg.Interface, err)
	}
	defer inactive.CleanUp()
	for _, err := range []error{
		inactive.SetSnapLen(cfg.Snaplen),
		inactive.SetBufferSize(cfg.BufferBytes),
		inactive.SetTimeout(batchTimeout),
		// libpcap only warns that "any" has no such mode, but gopacket fails on a warning.
		inactive.SetPromisc(cfg.Promiscuous && cfg.Interface != anyInterface),
	} {
		if err != nil {
			return nil, prose.Errorf("capture on %s: %w", cfg.Interface, err)
		}
	}
	handle, err := inactive.Activate()
	switch {
	case err == nil:
		return handle, nil
	case err.Error() == "Permission Denied": // gopacket exports no value to compare with
		return nil, privilegeError(cfg.Interface)
	}
	return nil, prose.Errorf("capture on %s: %w", cfg.Interface, err)
}

// fileLinkType recovers the link type, which gopacket cuts to 8 bits, from the
// names of those the interface offers.
func fileLinkType(handle *pcap.Handle) (uint16, error) {
	links, err := handle.ListDataLinks()
	if err != nil {
		return 0, prose.Errorf("list link types: %w", err)
	}
	for _, link := range links {
		dlt := pcap.DatalinkNameToVal(link.Name)
		if layers.LinkType(dlt) != handle.LinkType() {
			continue
		}
		// Raw IP has one number in files, and another that varies by system in libpcap.
		if link.Name == "RAW" {
			return uint16(layers.LinkTypeRaw), nil
		}
		return uint16(dlt), nil
	}
	return uint16(handle.LinkType()), nil
}

func isUp(name string) bool {
	link, err := net.InterfaceByName(name)
	return err == nil && link.Flags&net.FlagUp != 0
}

func (h *libpcap) ZeroCopyReadPacketData() ([]byte, gopacket.CaptureInfo, error) {
	if h.pcap == nil {
		return nil, gopacket.CaptureInfo{}, fs.ErrClosed
	}
	var deadline time.Time
	for {
		data, info, err := h.pcap.ZeroCopyReadPacketData()
		if err == nil {
			return data, info, nil
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(idleTimeout - batchTimeout)
		}
		if h.failure == nil {
			h.failure = h.diagnose(err)
			if h.failure != nil {
				// The kernel has yet to hand over the batch that it was filling.
				deadline = time.Now().Add(idleTimeout)
			}
		}
		expired := !time.Now().Before(deadline)
		switch {
		case expired && h.failure != nil:
			return nil, gopacket.CaptureInfo{}, h.failure
		case expired:
			return nil, gopacket.CaptureInfo{}, ErrIdle
		case h.failure != nil:
			time.Sleep(batchTimeout) // a failed handle no longer waits by itself
		}
	}
}

// diagnose returns what is wrong after a read without a packet, or nil if the
// link is just quiet. libpcap itself says nothing of an interface that is down.
func (h *libpcap) diagnose(readErr error) error {
	quiet := readErr == pcap.NextErrorTimeoutExpired
	if h.watched && (!quiet || time.Since(h.lastWatch) >= watchInterval) {
		h.lastWatch = time.Now()
		if !isUp(h.name) {
			return lostError(h.name)
		}
	}
	if quiet {
		return nil
	}
	return prose.Errorf("capture on %s: %w", h.name, h.pcap.Error())
}

func (h *libpcap) LinkType() uint16 { return h.linkType }

// Buffered is false once in each batchTimeout, as libpcap offers no look into its buffer.
func (h *libpcap) Buffered() bool {
	if time.Since(h.batchEnded) < batchTimeout {
		return true
	}
	h.batchEnded = time.Now()
	return false
}

func (h *libpcap) Drops() uint64 {
	if h.pcap == nil {
		return h.drops
	}
	stats, err := h.pcap.Stats()
	if err == nil {
		h.drops += uint64(uint32(stats.PacketsDropped) - h.lastDrops)
		h.lastDrops = uint32(stats.PacketsDropped)
	}
	return h.drops
}

func (h *libpcap) Close() error {
	if h.pcap != nil {
		h.Drops()
		h.pcap.Close()
		h.pcap = nil
	}
	return nil
}

func listInterfaces() ([]Interface, error) {
	devices, err := pcap.FindAllDevs()
	if err != nil && runtime.GOOS == "windows" {
		return nil, prose.Errorf("list interfaces: %w; capturing needs Npcap to be installed", err)
	}
	if err != nil {
		return nil, prose.Errorf("list interfaces: %w", err)
	}
	var interfaces []Interface
	for _, device := range devices {
		ifc := Interface{Name: device.Name, Description: device.Description, Up: device.Flags&pcapFlagUp != 0}
		for _, address := range device.Addresses {
			addr, ok := netip.AddrFromSlice(address.IP)
			if ok {
				ifc.Addresses = append(ifc.Addresses, addr)
			}
		}
		if ifc.Name == anyInterface {
			interfaces = slices.Insert(interfaces, 0, ifc)
		} else {
			interfaces = append(interfaces, ifc)
		}
	}
	return interfaces, nil
}
