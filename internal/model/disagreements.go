package model

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
)

// minOverlap lets all members change their subscription at about the same moment.
const minOverlap = 3 * time.Second

// Disagreement is two members of a group that subscribe differently at the same time.
type Disagreement struct{ Earlier, Later *Member }

// ActiveUntil rests on what the member was seen to send, as the capture may have missed its leaving.
func (member *Member) ActiveUntil() capture.Time {
	if member.Left() == 0 {
		return member.Link.LastRequest
	}
	return min(member.Link.LastRequest, member.Left())
}

// Disagreements returns a pair for each server at which the members differ.
// Groups of one name in two clusters have nothing to do with each other.
func (g *Group) Disagreements() []Disagreement {
	members := g.Members
	if allAlike(members) {
		return nil
	}
	byServer := map[netip.AddrPort][]*Member{}
	for _, m := range members {
		if m.Fingerprint != 0 {
			byServer[m.Link.Conn.Server] = append(byServer[m.Link.Conn.Server], m)
		}
	}
	var pairs []Disagreement
	for _, atServer := range byServer {
		pair := differingPair(atServer)
		if pair.Later != nil {
			pairs = append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, func(a, b Disagreement) int { return cmp.Compare(a.Later.Heartbeat.Frame, b.Later.Heartbeat.Frame) })
	return pairs
}

func allAlike(members []*Member) bool {
	var seen bounded.Key
	for _, m := range members {
		if seen != 0 && m.Fingerprint != 0 && m.Fingerprint != seen {
			return false
		}
		seen = cmp.Or(seen, m.Fingerprint)
	}
	return true
}

// differingPair sweeps through the members in the order of their coming. Each is compared
// with the earlier one that stayed longest, and the longest of those that differ from that.
func differingPair(members []*Member) Disagreement {
	slices.SortStableFunc(members, func(a, b *Member) int { return cmp.Compare(a.Since, b.Since) })
	var pair Disagreement
	var longest, other *Member
	for _, m := range members {
		for _, earlier := range [...]*Member{longest, other} {
			if earlier != nil && conflict(earlier, m) {
				pair = Disagreement{Earlier: earlier, Later: m}
			}
		}
		switch {
		case longest == nil:
			longest = m
		case m.ActiveUntil() > longest.ActiveUntil():
			if longest.Fingerprint != m.Fingerprint {
				other = longest
			}
			longest = m
		case m.Fingerprint != longest.Fingerprint && (other == nil || m.ActiveUntil() > other.ActiveUntil()):
			other = m
		}
	}
	return pair
}

// conflict reports whether two clients were active at the same time with different subscriptions.
func conflict(earlier, later *Member) bool {
	sameClient := earlier.ID == later.ID && earlier.Host() == later.Host()
	overlap := min(earlier.ActiveUntil(), later.ActiveUntil()).Sub(later.Since)
	return earlier.Fingerprint != later.Fingerprint && !sameClient && overlap >= minOverlap
}
