package capture

import (
	"net/netip"
	"slices"

	"rmqsniff/internal/prose"
)

// Stats is what a source has met so far.
type Stats struct {
	Packets, TCP int64
	UDP          int64
	Undecodable  int64        // packets whose link, IP or TCP header was cut or wrong
	UnknownLink  int64        // packets of a link type that is not supported
	Fragments    int64        // IP fragments whose datagram was never completed
	Dropped      int64        // by the kernel, here or as a pcapng file records
	Snaplen      int          // the largest size at which a packet was cut, or 0
	Excerpt      bool         // an input says that packets were left out of it on purpose
	Read, Size   int64        // bytes of the inputs; Size is 0 unless all are regular files
	Warnings     []prose.Text // about inputs that were damaged or left out, and about their clocks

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

	// Hosts names the other hosts that capture, in a source that Join made. HostFailures are
	// the warnings about those that failed. HostsMissing never began, and HostsLost ended before the others.
	Hosts                   []string
	HostFailures            []prose.Text
	HostsMissing, HostsLost int

	// unreadEtherTypes are those that Warnings already names.
	unreadEtherTypes []uint16
	// saidMoved is set once Warnings says that an input's times were repaired before it was saved.
	saidMoved bool
}

// HasAllOfGroup reports whether no filter, and no host that went away, has left a request of that group out of the inputs.
func (s *Stats) HasAllOfGroup(group string) bool {
	return s.HostsLost == 0 && (!s.Excerpt || slices.Contains(s.Whole.Groups, group))
}

// HasAllOfHost is HasAllOfGroup for the requests of a client's host.
func (s *Stats) HasAllOfHost(host netip.Addr) bool {
	return s.HostsLost == 0 && (!s.Excerpt || slices.Contains(s.Whole.Hosts, host))
}

// add adds what another source has counted and warned of, but for its drops.
func (s *Stats) add(other *Stats) {
	s.Packets += other.Packets
	s.TCP += other.TCP
	s.UDP += other.UDP
	s.Undecodable += other.Undecodable
	s.UnknownLink += other.UnknownLink
	s.UnknownLinkType = max(s.UnknownLinkType, other.UnknownLinkType)
	s.Fragments += other.Fragments
	s.CutEarlier += other.CutEarlier
	s.Snaplen = max(s.Snaplen, other.Snaplen)
	s.Read += other.Read
	s.Warnings = append(s.Warnings, other.Warnings...)
}

// warn adds a sentence to the warnings.
func (s *Stats) warn(format prose.Format, args ...any) {
	s.Warnings = append(s.Warnings, prose.Textf(format, args...))
}
