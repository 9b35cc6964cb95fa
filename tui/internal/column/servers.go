package column

import (
	"net/netip"

	"rmqsniff/internal/insight/overview"
	"rmqsniff/internal/model"
	"rmqsniff/internal/names"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/record"
)

// ServerLabels holds what to call the servers whose connections do not name them well.
type ServerLabels map[netip.AddrPort]string

// LabelServers calls a name server that. Where several servers would have one label, each keeps its address.
func LabelServers(servers []overview.Server) ServerLabels {
	nameServers := 0
	bearers := map[string]int{}
	for _, s := range servers {
		if s.Role == model.NameServerRole {
			nameServers++
		}
		if s.Answered && !s.Slave {
			bearers[s.Name]++
		}
	}
	labels := ServerLabels{}
	for _, s := range servers {
		switch {
		case s.Role == model.NameServerRole && nameServers == 1:
			labels[s.Address] = terms.Role(s.Role).String()
		case s.Role == model.NameServerRole && s.Address.Port() == names.NameServerPort:
			labels[s.Address] = "namesrv " + s.Address.Addr().String()
		case s.Role == model.NameServerRole:
			labels[s.Address] = "namesrv " + s.Address.String()
		case s.Name != "" && (s.Slave || bearers[s.Name] > 1):
			labels[s.Address] = s.Address.String()
		case s.Name != "" && s.Role == model.BrokerRole: // also in the rows from before a route named it
			labels[s.Address] = s.Name
		}
	}
	return labels
}

// Of names a connection's server. A name that the user gave stays, unless the label is an address.
func (l ServerLabels) Of(conn *record.Conn) string {
	label, has := l[conn.Server]
	isAddress := label == conn.Server.String()
	if has && (conn.ServerName == "" || isAddress) {
		return label
	}
	return ServerOf(conn)
}
