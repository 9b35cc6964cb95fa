package connections

import (
	"strings"

	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/table"
)

func columns() []table.Column[query.Connection] {
	return []table.Column[query.Connection]{{
		Column: grid.Column{Title: "No", Least: 8, Most: 8, Rank: 10, Right: true, Quiet: true},
		Cell:   func(c *query.Connection) cells.Cell { return table.Number(c.Number) },
	}, {
		Column: grid.Column{Title: "Client", Least: 21, Most: 46, Rank: 10},
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(c.Client.String()) },
	}, {
		Column: grid.Column{Title: "Name", Least: 14, Most: 30, Rank: 7},
		Name:   "client_name",
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(c.ClientName) },
	}, {
		Column: grid.Column{Title: "Process", Least: 14, Most: 30, Rank: 6},
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(c.Process) },
	}, {
		Column: grid.Column{Title: "Server", Least: 21, Most: 46, Rank: 10},
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(c.Server.String()) },
	}, {
		Column: grid.Column{Title: "Server name", Least: 11, Most: 20, Rank: 3},
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(c.ServerName) },
	}, {
		Column: grid.Column{Title: "Role", Least: 8, Most: 17, Rank: 7},
		Cell:   func(c *query.Connection) cells.Cell { return cells.Words("%s", c.Role()) },
	}, {
		Column: grid.Column{Title: "{#of producers or consumers}Groups", Least: 12, Most: 24, Rank: 1},
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(strings.Join(c.Groups, " ")) },
	}, {
		Column: grid.Column{Title: "Client id", Least: 16, Most: 40, Rank: 4},
		Cell:   func(c *query.Connection) cells.Cell { return cells.String(c.ClientID) },
	}, {
		Column: grid.Column{Title: "{#count}Requests", Least: 10, Most: 10, Rank: 8, Right: true},
		Cell:   func(c *query.Connection) cells.Cell { return cells.Int(c.Requests) },
	}, {
		Column: grid.Column{Title: "Failed", Least: 9, Most: 9, Rank: 8, Right: true},
		Cell:   func(c *query.Connection) cells.Cell { return cells.Int(c.Errors + c.Unanswered) },
	}, {
		Column: grid.Column{Title: "Slowest", Least: 8, Most: 8, Rank: 5, Right: true},
		Name:   "slowest_ms",
		Cell:   func(c *query.Connection) cells.Cell { return table.Latency(c.Slowest) },
	}, {
		Column: grid.Column{Title: "TCP", Least: 6, Rank: 9},
		Cell:   func(c *query.Connection) cells.Cell { return cells.Words("%s", tcpSummary(c)) },
	}}
}

func (m *Model) tone(c *query.Connection) textfmt.Tone {
	stalled := c.FromClient.ZeroWindows+c.FromServer.ZeroWindows > 0
	missed := c.FromClient.LostBytes+c.FromServer.LostBytes > 0
	switch {
	case c.Errors+c.Unanswered > 0 || c.Unreached:
		return textfmt.Bad
	case c.Slowest >= m.ctx.Slow || stalled || missed:
		return textfmt.Warn
	case c.Requests == 0:
		return textfmt.Dim
	}
	return textfmt.Plain
}

// tcpSummary puts what is wrong first, because a narrow screen cuts off the rest.
func tcpSummary(c *query.Connection) prose.Text {
	zeroWindows := c.FromClient.ZeroWindows + c.FromServer.ZeroWindows
	resent := c.FromClient.Retransmissions + c.FromServer.Retransmissions
	missed := c.FromClient.LostBytes + c.FromServer.LostBytes

	var parts []prose.Text
	if c.Failure != "" {
		parts = append(parts, prose.Textf("%s", c.Failure))
	}
	if zeroWindows > 0 {
		parts = append(parts, prose.Textf("%d zero {window|windows}", zeroWindows))
	}
	if resent > 0 {
		parts = append(parts, prose.Textf("%d resent", resent))
	}
	if missed > 0 {
		parts = append(parts, prose.Textf("%s missed", prose.Size(missed)))
	}
	switch {
	case c.Failure != "":
	case c.WasReset:
		parts = append(parts, prose.Textf("{#tcp}reset"))
	case c.ClosedAt != 0:
		parts = append(parts, prose.Textf("{#tcp}closed"))
	}
	if len(parts) == 0 {
		return prose.Textf("{#tcp}ok")
	}
	return prose.Series(parts...)
}
