package model

import (
	"fmt"
	"net/netip"

	"rmqsniff/internal/prose"
)

// Name names a server for a sentence, as in "broker-a (10.0.0.21:10911)" or "name server 10.0.0.10:9876".
func (m *Model) Name(address netip.AddrPort) fmt.Stringer {
	name := m.Server(m.MainPort(address)).Name
	if name != "" {
		return prose.ListOf(prose.Sprintf("%s (%s)", name, address))
	}
	return prose.Phrase(prose.Sprintf(roleNames[m.Role(address)], address))
}

var roleNames = map[Role]prose.Format{
	Stranger:       "server %s",
	PeerRole:       "server %s",
	NameServerRole: "name server %s",
	BrokerRole:     "broker %s",
	ProxyRole:      "proxy %s",
}
