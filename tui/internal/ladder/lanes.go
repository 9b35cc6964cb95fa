package ladder

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/text"
)

// The widths of a lane.
const (
	narrowestLane = 10
	widestLane    = 24
)

// end is a client or a server.
type end struct {
	host netip.Addr
	// port is a server's. clientID tells the clients on one host apart.
	port     uint16
	clientID string
}

func clientEnd(conn *record.Conn) end {
	return end{host: conn.Client.Addr(), clientID: conn.ClientID}
}

func serverEnd(conn *record.Conn) end {
	return end{host: conn.Server.Addr(), port: conn.Server.Port()}
}

// lane is the line down from an end.
type lane struct {
	end  end
	name string
}

// lanes is the uprights of a ladder: those of the clients, and right of them those of the servers.
// If a side has more ends than fit, its last lane stands for all the rest. It never changes.
type lanes struct {
	clients, servers []lane
	width            int
}

func (l lanes) equal(other lanes) bool {
	return l.width == other.width && slices.Equal(l.clients, other.clients) && slices.Equal(l.servers, other.servers)
}

// lanesOf returns the lanes of some connections. They take a little over half of the screen at most.
func lanesOf(connections []query.Connection, screenWidth int) lanes {
	room := screenWidth * 55 / 100
	most := max(2, room/narrowestLane)
	var l lanes
	for _, c := range connections {
		l.clients = withLane(l.clients, lane{end: clientEnd(c.Conn), name: column.ClientOf(c.Conn)}, most)
		l.servers = withLane(l.servers, lane{end: serverEnd(c.Conn), name: column.ServerOf(c.Conn)}, most)
	}
	l.servers = limited(l.servers, max(most/2, most-len(l.clients)))
	l.clients = limited(l.clients, most-len(l.servers))
	l.width = min(widestLane, screenWidth/6, room/max(2, len(l.clients)+len(l.servers)))
	return l
}

// withLane adds a lane for a new end, unless there are more than can be shown already.
func withLane(side []lane, added lane, most int) []lane {
	isKnown := slices.ContainsFunc(side, func(l lane) bool { return l.end == added.end })
	if isKnown || len(side) > most {
		return side
	}
	nameIsTaken := slices.ContainsFunc(side, func(l lane) bool { return l.name == added.name })
	if nameIsTaken && added.end.clientID != "" {
		_, instance, _ := strings.Cut(added.end.clientID, "@")
		added.name = "@" + cmp.Or(instance, added.end.clientID)
	}
	return append(side, added)
}

func limited(side []lane, most int) []lane {
	if len(side) <= most {
		return side
	}
	return append(side[:most-1], lane{name: prose.Sprintf("others")})
}

// placeOf returns the place of an end's lane within its side.
func placeOf(side []lane, e end) int {
	place := slices.IndexFunc(side, func(l lane) bool { return l.end == e })
	if place < 0 { // a client's id may have become known since its lane was made
		withoutID := end{host: e.host, port: e.port}
		place = slices.IndexFunc(side, func(l lane) bool { return l.end == withoutID })
	}
	if place < 0 { // it is one of the others
		return len(side) - 1
	}
	return place
}

func (l lanes) count() int { return len(l.clients) + len(l.servers) }

// span returns the width of all lanes together.
func (l lanes) span() int { return l.count() * l.width }

// heading returns the names of the lanes, each over its upright.
func (l lanes) heading() string {
	var heading strings.Builder
	for _, own := range slices.Concat(l.clients, l.servers) {
		name := textfmt.Escape(own.name)
		for text.Width(name) >= l.width && name != "" { // the end of an address says more than its start
			_, size := utf8.DecodeRuneInString(name)
			name = name[size:]
		}
		heading.WriteString(name + strings.Repeat(" ", max(0, l.width-text.Width(name))))
	}
	return heading.String()
}

// rung draws the uprights, and an arrow from a record's sender to its receiver.
func (l lanes) rung(r *record.Record) string {
	if l.count() == 0 || l.width < 2 {
		return ""
	}
	cells := slices.Repeat([]rune{' '}, l.span())
	for i := range l.count() {
		cells[i*l.width] = '│'
	}
	left := placeOf(l.clients, clientEnd(r.Conn)) * l.width
	right := (len(l.clients) + placeOf(l.servers, serverEnd(r.Conn))) * l.width

	stroke := '─'
	if !r.IsRequest() {
		stroke = '┄'
	}
	for x := left + 1; x < right; x++ {
		cells[x] = stroke
	}
	if r.FromClient {
		cells[left] = '├'
		cells[right-1] = '>'
	} else {
		cells[left+1] = '<'
		cells[right] = '┤'
	}
	return string(cells)
}
