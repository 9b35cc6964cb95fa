package store

import (
	"net/netip"
	"slices"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// maxFollowed is how many groups, and how many hosts, are followed. Of any others the excerpt says nothing.
const maxFollowed = 1 << 14

// wholeness finds the groups and the hosts of which an excerpt has every request.
type wholeness struct {
	// Each is true for a name until one of its requests is left out.
	groups map[string]bool
	hosts  map[netip.Addr]bool
}

func newWholeness() wholeness {
	return wholeness{groups: map[string]bool{}, hosts: map[netip.Addr]bool{}}
}

// note takes a request, and whether it is certain to be saved.
func (w *wholeness) note(request *record.Record, saved bool) {
	if request.Group != "" && changes(w.groups, request.Group, saved) {
		w.groups[strings.Clone(request.Group)] = saved
	}
	host := request.Conn.Client.Addr()
	if changes(w.hosts, host, saved) {
		w.hosts[host] = saved
	}
}

// changes reports whether a request changes what is known of a name.
func changes[K comparable](isWhole map[K]bool, name K, saved bool) bool {
	wasWhole, known := isWhole[name]
	if known {
		return wasWhole && !saved
	}
	return len(isWhole) < maxFollowed
}

// result says what the excerpt has in full, at the end of a run. That is never more than its source has.
func (w *wholeness) result(report *record.Report) capture.Whole {
	whole := capture.Whole{Source: !report.LacksPackets()}
	for group, isWhole := range w.groups {
		if isWhole && report.Capture.HasAllOfGroup(group) {
			whole.Groups = append(whole.Groups, group)
		}
	}
	for host, isWhole := range w.hosts {
		if isWhole && report.Capture.HasAllOfHost(host) {
			whole.Hosts = append(whole.Hosts, host)
		}
	}
	slices.Sort(whole.Groups)
	slices.SortFunc(whole.Hosts, netip.Addr.Compare)
	return whole
}
