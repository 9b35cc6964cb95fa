package connections

import (
	"cmp"
	"slices"
	"strings"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/reassembly"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// facts puts into words what is known of a connection.
func facts(c *query.Connection, clock view.Clock, width int) []text.Line {
	const widestLabel prose.Format = "server sent"
	fact := func(label prose.Format, words prose.Text) []text.Line {
		caption := text.Indented(2, text.Accent, label).Fit(text.Width(widestLabel.String()) + 4)
		return text.Paragraph(caption, text.Plain, words.String(), width)
	}
	return slices.Concat(
		fact("client", client(c)),
		fact("requests", requests(c)),
		fact("life", life(c, clock)),
		fact("client sent", tcpFigures(c.FromClient)),
		fact("server sent", tcpFigures(c.FromServer)),
	)
}

func client(c *query.Connection) prose.Text {
	who := prose.Textf("%s", cmp.Or(c.ClientID, prose.Sprintf("no heartbeat seen")))
	local := strings.TrimSpace(c.ClientName + " " + c.Process)
	if local != "" {
		who = prose.Textf("%s, %s", local, who)
	}
	if c.Release != "" {
		who = prose.Textf("%s, release %s", who, c.Release)
	}
	if c.ProxyClient.IsValid() {
		who = prose.Textf("%s, really at %s", who, c.ProxyClient)
	}
	role := strings.TrimSpace(prose.Sprintf("%s %s", c.Role(), prose.Series(c.Groups...)))
	if role == "" {
		return who
	}
	return view.Clauses(who, prose.Textf("%s", role))
}

func requests(c *query.Connection) prose.Text {
	if c.Slowest > 0 {
		return prose.Textf("%d; %d {error|errors}, %d unanswered, the slowest %s", c.Requests, c.Errors, c.Unanswered, c.Slowest)
	}
	return prose.Textf("%d; %d {error|errors}, %d unanswered", c.Requests, c.Errors, c.Unanswered)
}

func life(c *query.Connection, clock view.Clock) prose.Text {
	start := opening(c, clock)
	lasted := c.ClosedAt.Sub(c.First)
	switch {
	case c.Unreached:
		return prose.Textf("%s: %s", start, c.Failure)
	case c.ClosedAt == 0:
		return prose.Textf("%s, and still open", start)
	case c.WasReset && c.ClosedByClient:
		return prose.Textf("%s, reset by the client %s later", start, lasted)
	case c.WasReset:
		return prose.Textf("%s, reset by the server %s later", start, lasted)
	case c.ClosedByClient:
		return prose.Textf("%s, closed by the client %s later", start, lasted)
	}
	return prose.Textf("%s, closed by the server %s later", start, lasted)
}

func opening(c *query.Connection, clock view.Clock) prose.Text {
	switch {
	case !c.Dialled:
		return prose.Textf("already open at %s", clock.Time(c.First))
	case c.Handshake > 0:
		return prose.Textf("dialled at %s in %s", clock.Time(c.First), c.Handshake)
	}
	return prose.Textf("dialled at %s", clock.Time(c.First))
}

func tcpFigures(h reassembly.Health) prose.Text {
	words := prose.Textf("%s in %d {packet|packets}, %d {retransmission|retransmissions}", prose.Size(h.Bytes), h.Packets, h.Retransmissions)
	if h.ZeroWindows > 0 {
		words = prose.Textf("%s, %d zero {window|windows} (longest %s)", words, h.ZeroWindows, h.LongestStall)
	}
	if h.LostBytes > 0 {
		words = view.Clauses(words, prose.Textf("the capture missed %s", prose.Size(h.LostBytes)))
	}
	return words
}
