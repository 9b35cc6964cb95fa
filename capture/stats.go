package capture

import (
	"fmt"
	"net/netip"
	"slices"
)

// Stats is what a source has met so far.
type Stats struct {
	Packets, TCP int64
	UDP          int64
	Undecodable  int64    // packets whose link, IP or TCP header was cut or wrong
	UnknownLink  int64    // packets of a link type that is not supported
	Fragments    int64    // IP fragments whose datagram was never completed
	Dropped      int64    // by the kernel, here or as a pcapng file records
	Snaplen      int      // the largest size at which a packet was cut, or 0
	Excerpt      bool     // an input says that packets were left out of it on purpose
	Read, Size   int64    // bytes of the inputs; Size is 0 unless all are regular files
	Warnings     []string // about inputs that were damaged or left out, and about their clocks

	// Whole is what an excerpt says it has in full. It is known at the end, and only if the excerpt is the only input.
	Whole Whole
	// CutEarlier counts the TCP segments that were already cut when they were captured, as a mirror's may be.
	CutEarlier int64
	// Damaged counts the inputs that were cut short or corrupt, and so could not be read to their end.
	Damaged int

	// UnknownLinkType is the LINKTYPE number of the latest packet that UnknownLink counts.
	UnknownLinkType uint16
	// Files is the number of inputs. Overlap is set once two of them are known to share a connection.
	Files   int
	Overlap bool

	// unreadEtherTypes are those that Warnings already names.
	unreadEtherTypes []uint16
}

// HasAllOfGroup reports whether no filter has left a request of that group out of the inputs.
func (s *Stats) HasAllOfGroup(group string) bool {
	return !s.Excerpt || slices.Contains(s.Whole.Groups, group)
}

// HasAllOfHost reports whether no filter has left a request of that client's host out of the inputs.
func (s *Stats) HasAllOfHost(host netip.Addr) bool {
	return !s.Excerpt || slices.Contains(s.Whole.Hosts, host)
}

// warn adds a sentence to the warnings.
func (s *Stats) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}
