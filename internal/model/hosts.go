package model

import (
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// Host is what is known of a machine or a pod, whatever its ports.
type Host struct {
	// Name is the one that --names or the capture file gives it, or "".
	Name string
	// relays is set if a proxy or a balancer runs there. Its sends were born on other hosts.
	relays  bool
	isSlave bool
	// lastLoss is when the capture last lost packets of one of its connections as a client.
	lastLoss capture.Time
	// nameServer is one that it has asked for a route.
	nameServer netip.AddrPort
}

// HostName returns the name of a host, or "".
func (m *Model) HostName(address netip.Addr) string { return m.host(address).Name }

// Relays reports whether a proxy or a balancer runs on a host.
func (m *Model) Relays(address netip.Addr) bool { return m.host(address).relays }

func (m *Model) host(address netip.Addr) Host {
	known := m.hosts.Get(address)
	if known == nil {
		return Host{}
	}
	return *known
}

// HostNames returns the names that are known for hosts.
func (m *Model) HostNames() map[netip.Addr]string {
	names := map[netip.Addr]string{}
	for address, host := range m.hosts.All() {
		if host.Name != "" {
			names[address] = host.Name
		}
	}
	return names
}

// Slaves returns the hosts that have asked a master for its settings, as only a slave does.
func (m *Model) Slaves() []netip.Addr {
	var slaves []netip.Addr
	for address, host := range m.hosts.All() {
		if host.isSlave {
			slaves = append(slaves, address)
		}
	}
	return slaves
}

func (m *Model) learnNames(conn *record.Conn) {
	if conn.ClientName != "" {
		m.hosts.Touch(conn.Client.Addr()).Name = conn.ClientName
	}
	if conn.ServerName != "" {
		m.hosts.Touch(conn.Server.Addr()).Name = conn.ServerName
	}
}

// asks takes what a request shows of the host that makes it.
func (h *Host) asks(r *record.Record, parties record.Parties) {
	// A sidecar passes requests on too, but from the host of its own client or server.
	passesOn := r.Forwarded && r.OnBehalfOf != r.Conn.Client.Addr() && !r.Conn.Client.Addr().IsLoopback()
	switch {
	case passesOn || record.IsProxysGroup(r.Group):
		h.relays = true
	case parties.From == record.SlaveParty:
		h.isSlave = true
	case r.Op.Action == record.QueryRoute:
		h.nameServer = r.Conn.Server
	}
}
