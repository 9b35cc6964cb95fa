package diff

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// hostShares returns, for each host, the share of the exchanges that it takes part in.
func (p *Profile) hostShares() map[netip.Addr]float64 {
	counts := map[netip.Addr]int64{}
	for s, a := range p.activities {
		if s.kind == client || s.kind == server {
			counts[s.address.Addr()] += a.events.total
		}
	}
	shares := map[netip.Addr]float64{}
	for host, count := range counts {
		shares[host] = float64(count) / float64(max(1, p.exchanges))
	}
	return shares
}

// hubsOf returns the hosts that take part in every exchange. A capture that was made on a host has it as a hub.
func hubsOf(shares map[netip.Addr]float64) []netip.Addr {
	var hubs []netip.Addr
	for host, share := range shares {
		if share >= 1 {
			hubs = append(hubs, host)
		}
	}
	slices.SortFunc(hubs, netip.Addr.Compare)
	return hubs
}

// placesNote says if the two captures seem to have been made in different places, or returns "".
func (c *comparison) placesNote() string {
	if c.dropped() > 0 {
		return ""
	}
	oldShares, shares := c.before.hostShares(), c.after.hostShares()
	oldHubs, hubs := hubsOf(oldShares), hubsOf(shares)
	const leastExchanges = 100 // in fewer, a host may be a hub by chance
	var differ bool
	switch {
	case len(oldHubs) > 0 && len(hubs) > 0:
		differ = !slices.ContainsFunc(hubs, func(host netip.Addr) bool { return slices.Contains(oldHubs, host) })
	case min(c.before.exchanges, c.after.exchanges) < leastExchanges:
	case len(oldHubs) > 0:
		differ = !anyLeads(oldHubs, shares)
	case len(hubs) > 0:
		differ = !anyLeads(hubs, oldShares)
	}
	if !differ {
		return ""
	}
	return fmt.Sprintf("the two seem to have been captured in different places: the first shows %s, and the second %s; "+
		"what is new, gone, slower or faster may come from that alone", placeText(oldHubs), placeText(hubs))
}

// anyLeads reports whether one of the hosts takes part in most of another capture's exchanges.
func anyLeads(hosts []netip.Addr, shares map[netip.Addr]float64) bool {
	const most = 0.8
	return slices.ContainsFunc(hosts, func(host netip.Addr) bool { return shares[host] >= most })
}

func placeText(hubs []netip.Addr) string {
	if len(hubs) == 0 {
		return "the traffic between several hosts"
	}
	var names []string
	for _, hub := range hubs {
		names = append(names, hub.String())
	}
	return "only the traffic of " + strings.Join(names, " with ")
}
