package capture

import (
	"errors"
	"net/netip"
	"strings"

	"rmqsniff/capture/internal/nic"
	"rmqsniff/internal/prose"
)

// LiveMethod says, for people, how this build captures from interfaces, or that it cannot.
const LiveMethod = nic.Method

// Live says what to capture from a network interface.
type Live struct {
	Interface   string // "any" is all of them, on Linux
	Filter      string // in tcpdump's language
	Snaplen     int    // 0 keeps whole packets
	BufferBytes int    // the kernel's buffer; 0 is 32 MiB
	Promiscuous bool
}

// OpenLive starts capturing.
func OpenLive(l Live) (*Source, error) {
	handle, err := nic.Open(nic.Config{
		Interface:   l.Interface,
		Filter:      l.Filter,
		Snaplen:     l.Snaplen,
		BufferBytes: l.BufferBytes,
		Promiscuous: l.Promiscuous,
	})
	if err != nil {
		return nil, err
	}
	s := &Source{live: true}
	s.feed = &sniffer{source: s, handle: handle, clock: newSteadyClock()}
	return s, nil
}

// IsFilterError reports whether OpenLive failed because of Live.Filter.
func IsFilterError(err error) bool {
	_, is := errors.AsType[*nic.FilterError](err)
	return is
}

// Interface is a network interface that can be captured from.
type Interface struct {
	Name, Description string
	Addresses         []netip.Addr
	Up                bool
}

// Summary gives the interface's description, state and addresses in a line.
func (i Interface) Summary() string {
	words := []string{i.Description}
	if !i.Up {
		words = append(words, prose.Sprintf("(down)"))
	}
	for _, address := range i.Addresses {
		words = append(words, address.String())
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Interfaces lists what Live.Interface may name.
func Interfaces() ([]Interface, error) {
	found, err := nic.Interfaces()
	list := make([]Interface, len(found))
	for i, f := range found {
		list[i] = Interface{
			Name:        f.Name,
			Description: f.Description,
			Addresses:   f.Addresses,
			Up:          f.Up,
		}
	}
	return list, err
}
