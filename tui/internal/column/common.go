package column

import (
	"cmp"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
)

// heldWidth is that of a latency such as "held 10.0 s".
const heldWidth = 11

// The columns that more than one list has.
var (
	Number = Column{
		Column: grid.Column{Title: "No", Least: 10, Most: 10, Rank: 3, Right: true, Quiet: true},
		Name:   "no",
		Cell:   func(r *Row) cells.Cell { return table.Number(r.Number) },
	}
	Time = Column{
		Column: grid.Column{Title: "Time", Least: 17, Most: 17, Rank: 10, Quiet: true},
		Name:   "time",
		Cell:   func(r *Row) cells.Cell { return cells.String(r.Clock.After(r.Time, r.Previous)) },
	}
	Client = Column{
		Column: grid.Column{Title: "Client", Least: 15, Most: 30, Rank: 9, Shorten: describe.ShortName},
		Name:   "client",
		Order:  "client",
		Cell:   func(r *Row) cells.Cell { return cells.String(ClientOf(r.Conn)) },
	}
	Process = Column{
		Column: grid.Column{Title: "Process", Least: 14, Most: 30, Rank: 5, Shorten: describe.ShortName, Yields: true},
		Name:   "process",
		Order:  "process",
		Cell:   func(r *Row) cells.Cell { return cells.String(r.Conn.Process) },
	}
	Group = Column{
		Column: grid.Column{Title: "Group", Least: 12, Most: 28, Reserved: 8, Rank: 3, Shorten: describe.ShortName},
		Name:   "group",
		Order:  "group",
		Cell:   func(r *Row) cells.Cell { return cells.String(r.Group) },
	}
	Latency = Column{
		Column: grid.Column{Title: "Latency", Least: 13, Most: 13, Reserved: heldWidth, Rank: 9, Right: true},
		Name:   "latency",
		Order:  query.ByLatency,
		Unit:   "_ms",
		Cell:   latencyCell,
		Style:  latencyStyle,
	}
)

// ClientOf names a connection's client: by its name, or else by its address. On loopback only the port tells clients apart.
func ClientOf(conn *record.Conn) string {
	if conn.Client.Addr().IsLoopback() {
		return cmp.Or(conn.ClientName, conn.Client.String())
	}
	return cmp.Or(conn.ClientName, conn.Client.Addr().String())
}

// ServerOf names a connection's server: by its name, or else by its address. The broker that
// a request names will not do, because requests to a proxy or a name server name one too.
func ServerOf(conn *record.Conn) string { return cmp.Or(conn.ServerName, conn.Server.String()) }

// latencyCell has how long the response took, or how long the request has been waiting.
func latencyCell(r *Row) cells.Cell {
	last := r.Last()
	if elapsed, answered := last.Elapsed(); answered {
		cell := cells.Millis(elapsed)
		cell.Text = string(describe.AppendElapsed(nil, last))
		return cell
	}
	waited, isWaiting := query.Waited(last, r.Now)
	switch {
	case !isWaiting:
		return cells.Cell{}
	case last.Poll:
		return cells.Words("held %s", waited)
	}
	return cells.String("> " + textfmt.Duration(waited))
}

// latencyStyle plays down a poll, and marks a latency that is a tenth of the way to slow.
func latencyStyle(r *Row) text.Style {
	last := r.Last()
	elapsed, _ := last.Elapsed()
	switch {
	case last.Poll:
		return text.Dim
	case elapsed >= r.Slow/10:
		return text.Warn
	}
	return text.Plain
}

// Kind is what a row does for messages. Each has a sign as well as a colour.
type Kind struct {
	Sign  string
	Style text.Style
}

// The kinds.
var (
	Sending      = Kind{Sign: "↑", Style: text.Sent}
	Delivering   = Kind{Sign: "↓", Style: text.Delivered}
	Housekeeping = Kind{Sign: "·", Style: text.Dim}
	// Event is the kind of a record that is no frame.
	Event = Kind{Sign: " "}
)

// KindOf returns the kind of a row.
func KindOf(r *Row) Kind {
	switch {
	case !r.IsFrame():
		return Event
	case r.Op.Action == record.Send:
		return Sending
	case r.Last().IsDelivery():
		return Delivering
	}
	return Housekeeping
}
