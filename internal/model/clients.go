package model

import (
	"iter"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

const (
	// maxGroupsOfClient is how many groups are listed for one client.
	maxGroupsOfClient = 16
	maxLanguageSize   = 32
)

type clientKey struct {
	host     netip.Addr
	language string
	version  int32
}

// Client is the programs on one host that share a language and a release.
type Client struct {
	Host               netip.Addr
	Language, Release  string
	Produces, Consumes groupNames
	version            int32
	forgotten          bool
	// touched is when its life last began anew.
	touched capture.Time
}

// Clients yields them all.
func (m *Model) Clients() iter.Seq[*Client] { return m.clients.Values() }

type groupNames []string

func (list *groupNames) add(name string) {
	if name == "" || len(*list) == maxGroupsOfClient || slices.Contains(*list, name) || record.IsSystemGroup(name) {
		return
	}
	*list = append(*list, name)
}

// clientOf returns the sender of a request on that link.
func (m *Model) clientOf(r *record.Record, link *Link) *Client {
	language := r.SenderLanguage()
	language = language[:min(len(language), maxLanguageSize)]
	who := link.client
	if who != nil && !who.forgotten && r.Time.Sub(who.touched) < Life/4 && who.version == r.Version && who.Language == language {
		return who
	}
	key := clientKey{host: r.Conn.Client.Addr(), language: language, version: r.Version}
	who = m.clients.Touch(key)
	who.touched = r.Time
	who.Host = key.host
	who.Language = language
	who.version = r.Version
	who.Release = r.Release()
	link.client = who
	return who
}

func (m *Model) clientAsked(r *record.Record, link *Link) {
	if !link.isClients {
		return
	}
	who := m.clientOf(r, link)
	switch {
	case r.Forwarded: // the group is that of the relay's client
	case r.Op.Action == record.Send:
		who.Produces.add(r.Group)
	case r.Op.Action == record.Pop:
		who.Consumes.add(r.Group)
	}
}
