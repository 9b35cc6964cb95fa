package ladder

import (
	"net/netip"
	"testing"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/record"
)

func TestAServerWithoutALaneIsNotDrawnAsAnotherOnItsHost(t *testing.T) {
	host := netip.MustParseAddr("10.0.0.21")
	var connections []query.Connection
	for port := range uint16(6) {
		conn := &record.Conn{Client: netip.MustParseAddrPort("10.0.0.1:40000"), Server: netip.AddrPortFrom(host, 10911+port)}
		connections = append(connections, query.Connection{Conn: conn})
	}
	servers := lanesOf(connections, 80).servers
	got := servers[placeOf(servers, serverEnd(connections[5].Conn))].name
	if got != "others" {
		t.Errorf("its arrows end at %s", got)
	}
}
