// Package names says who is behind an address: by a file of names, by the name records
// of a capture, by the brokers' names in routes and, live on Linux, by the process
// that owns a socket. It resolves nothing over the network.
package names

import (
	"maps"
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

// maxLearned bounds each table that traffic or a capture fills. A full one learns no more.
const maxLearned = 1 << 17

// Book holds the names that are known so far. The zero Book is empty and ready to use.
// It is for one goroutine.
type Book struct {
	// The first of these three that has a name for an address wins.
	given    map[netip.Addr][]string
	recorded map[netip.Addr]string
	brokers  map[netip.AddrPort]string

	// shared are the addresses that were asked for, and have several given names.
	shared []netip.Addr
	// recordedProcesses are those that a saved capture names, by the client's socket.
	recordedProcesses map[netip.AddrPort]string
	// processes is nil unless WatchProcesses has been called.
	processes *processWatcher

	// version counts the changes, so that Refresh can tell that there were none.
	version int
}

// Restart returns a Book for another capture. It has only the names that ReadFile gave to b.
func (b *Book) Restart() *Book { return &Book{given: maps.Clone(b.given), version: 1} }

// Conn is what is known of one connection. Begin with the zero value, and keep it for Refresh.
type Conn struct {
	// Client, Server and Process are empty where they are not known.
	Client, Server string
	// Process is the local one that owns the client's socket, or else the server's.
	Process string

	version  int
	asked    bool
	question *question // nil once it is answered
}

// Refresh brings a connection's names up to date, and reports whether they may have changed.
// It never waits, and is cheap enough to call for every frame.
func (b *Book) Refresh(c *Conn, client, server netip.AddrPort) bool {
	changed := false
	if c.version != b.version {
		c.version = b.version
		c.Client = b.Name(client)
		c.Server = b.Name(server)
		if c.Process == "" {
			c.Process = b.recordedProcesses[client]
		}
		changed = true
	}

	if b.processes != nil && !c.asked {
		c.asked = true
		c.question = b.processes.ask(client, server)
	}
	if c.question != nil {
		answer := c.question.answer.Load()
		if answer != nil {
			c.Process = *answer
			c.question = nil
			changed = true
		}
	}
	return changed
}

// Name returns the name of an address, or "".
func (b *Book) Name(end netip.AddrPort) string {
	addr := end.Addr().Unmap()
	name := b.givenName(addr)
	if name == "" {
		name = b.recorded[addr]
	}
	if name == "" {
		name = b.brokers[netip.AddrPortFrom(addr, end.Port())]
	}
	return name
}

// Warnings says why some names are missing.
func (b *Book) Warnings() []prose.Text {
	var warnings []prose.Text
	for _, addr := range b.shared {
		warnings = append(warnings, b.sharedWarning(addr))
	}
	if b.processes != nil && b.processes.sawHidden.Load() {
		warnings = append(warnings, prose.Textf(hiddenProcesses))
	}
	return warnings
}

// Learn takes the name records of a capture.
func (b *Book) Learn(records []capture.Name) {
	for _, record := range records {
		addr := record.Addr.Unmap()
		if record.Port == 0 {
			remember(b, &b.recorded, addr, record.Name)
		} else {
			remember(b, &b.recordedProcesses, netip.AddrPortFrom(addr, record.Port), record.Name)
		}
	}
}

// LearnBroker takes a broker's name from a route. It names only the broker's own ports,
// as other programs may run on its host.
func (b *Book) LearnBroker(listens netip.AddrPort, name string) {
	addr := listens.Addr().Unmap()
	remember(b, &b.brokers, netip.AddrPortFrom(addr, listens.Port()), name)
	vip := netip.AddrPortFrom(addr, listens.Port()-VIPDistance)
	if b.brokers[vip] == "" {
		remember(b, &b.brokers, vip, name)
	}
}

// remember adds a name to one of the book's tables, which it makes on first use.
func remember[Key comparable](b *Book, table *map[Key]string, key Key, name string) {
	const longestName = 255
	name = name[:min(len(name), longestName)]
	known, isKnown := (*table)[key]
	hasNoRoom := !isKnown && len(*table) >= maxLearned
	if name == known || hasNoRoom {
		return
	}
	if *table == nil {
		*table = map[Key]string{}
	}
	(*table)[key] = name
	b.version++
}
