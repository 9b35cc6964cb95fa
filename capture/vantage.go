package capture

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
)

// locate works out to which end of each shared connection l was captured nearer than the other
// file. A host's packets reach the nearer place first, and those to the host reach it last.
// Only packets that follow each other are compared, so the clocks may differ and drift.
func (l *lane) locate(packets []sharedPacket) {
	type hosts [2]netip.Addr
	type poll struct {
		previous sharedPacket
		// votes is above 0 if l seems nearer to the first host, and below 0 for the second.
		votes int
	}
	slices.SortFunc(packets, func(a, b sharedPacket) int { return cmp.Compare(a.here.time, b.here.time) })
	polls := map[hosts]*poll{}
	for _, p := range packets {
		pair := hosts{p.here.flow[0].Addr(), p.here.flow[1].Addr()}
		current := polls[pair]
		if current == nil {
			polls[pair] = &poll{previous: p}
			continue
		}
		switch {
		case p.here.sender == 1 && current.previous.here.sender == 0:
			current.votes += cmp.Compare(p.delta(), current.previous.delta())
		case p.here.sender == 0 && current.previous.here.sender == 1:
			current.votes += cmp.Compare(current.previous.delta(), p.delta())
		}
		current.previous = p
	}

	for pair, result := range polls {
		if result.votes != 0 && pair[0] != pair[1] {
			l.noteNearer(pair[0], result.votes > 0)
			l.noteNearer(pair[1], result.votes < 0)
		}
	}
}

func (l *lane) noteNearer(host netip.Addr, isNearer bool) {
	if l.nearest == nil {
		l.nearest = map[netip.Addr]bool{}
	}
	wasNearest, isKnown := l.nearest[host]
	l.nearest[host] = isNearer && (wasNearest || !isKnown)
}

// keepUnlessKnown adds what was found earlier about the hosts of which l now knows nothing.
func (l *lane) keepUnlessKnown(earlier map[netip.Addr]bool) {
	if earlier != nil {
		maps.Copy(earlier, l.nearest)
		l.nearest = earlier
	}
}

// learnTranslations notes the connections that have other addresses in l than in an earlier lane.
// The packets are as that lane compared them, so "there" is l.
func (l *lane) learnTranslations(packets []sharedPacket, earlier *lane) {
	for _, p := range packets {
		theirs := earlier.translate(*p.here.flow)
		if p.here.sender != p.there.sender {
			theirs[0], theirs[1] = theirs[1], theirs[0]
		}
		// Without timestamps, the packets of two connections may look alike by chance.
		if theirs == *p.there.flow || !p.here.hasStamp && !p.here.hasData {
			continue
		}
		if l.translations == nil {
			l.translations = map[Flow][2]netip.AddrPort{}
		}
		l.translations[*p.there.flow] = theirs
	}
}

// translate returns the ends of one of l's connections, in the same order, as the earliest file has them.
func (l *lane) translate(flow Flow) [2]netip.AddrPort {
	ends, differs := l.translations[flow]
	if differs {
		return ends
	}
	return flow
}
