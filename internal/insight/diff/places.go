package diff

import (
	"net/netip"
	"slices"

	"rmqsniff/internal/prose"
)

// placesNote says if the two captures seem to have been made in different places, or is empty.
func (c *comparison) placesNote() prose.Text {
	const leastExchanges = 100 // in fewer, a host may be a hub by chance
	then, now := c.before.hubs, c.after.hubs
	const note = prose.Format("the two seem to have been captured in different places: the first shows %s, and the second %s; " +
		"what is new, gone, slower or faster may come from that alone")
	only := func(hosts []netip.Addr) prose.Text { return prose.Textf("only the traffic of %s", hostList(hosts)) }
	several := prose.Textf("the traffic between several hosts")
	switch {
	case len(then) > 0 && len(now) > 0:
		if !slices.ContainsFunc(now, func(host netip.Addr) bool { return slices.Contains(then, host) }) {
			return prose.Textf(note, only(then), only(now))
		}
	case min(c.before.exchanges, c.after.exchanges) < leastExchanges || c.dropped() > 0:
	case len(then) > 0 && !slices.ContainsFunc(then, c.after.isLedBy):
		return prose.Textf(note, only(then), several)
	case len(now) > 0 && !slices.ContainsFunc(now, c.before.isLedBy):
		return prose.Textf(note, several, only(now))
	}
	return prose.Text{}
}

// isLedBy reports whether a host takes part in most of the exchanges.
func (p *Profile) isLedBy(host netip.Addr) bool {
	const most = 0.8
	var exchanges int64
	for s, a := range p.activities {
		if s.address.Addr() == host {
			exchanges += a.events.total
		}
	}
	return float64(exchanges) >= most*float64(p.exchanges)
}

func hostList(hosts []netip.Addr) (list prose.List) {
	for _, host := range hosts {
		list.Add(host.String())
	}
	return list
}
