package connections

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/reassembly"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// facts puts into words what is known of a connection.
func facts(c *query.Connection, clock view.Clock, width int) []text.Line {
	fact := func(label, words string) []text.Line {
		caption := text.New(text.Accent, "  "+label).Fit(len("  server sent  "))
		return text.Paragraph(caption, text.Plain, words, width)
	}
	return slices.Concat(
		fact("client", client(c)),
		fact("requests", requests(c)),
		fact("life", life(c, clock)),
		fact("client sent", tcpFigures(c.FromClient)),
		fact("server sent", tcpFigures(c.FromServer)),
	)
}

func client(c *query.Connection) string {
	words := cmp.Or(c.ClientID, "no heartbeat seen")
	local := strings.TrimSpace(c.ClientName + " " + c.Process)
	if local != "" {
		words = local + ", " + words
	}
	if c.Release != "" {
		words += ", release " + c.Release
	}
	if c.ProxyClient.IsValid() {
		words += ", really at " + c.ProxyClient.String()
	}
	role := strings.TrimSpace(c.Role() + " " + strings.Join(c.Groups, ", "))
	if role != "" {
		words += "; " + role
	}
	return words
}

func requests(c *query.Connection) string {
	words := fmt.Sprintf("%s; %s, %s unanswered",
		textfmt.Commas(c.Requests), record.Count(c.Errors, "error"), textfmt.Commas(c.Unanswered))
	if c.Slowest > 0 {
		words += ", the slowest " + textfmt.Duration(c.Slowest)
	}
	return words
}

func life(c *query.Connection, clock view.Clock) string {
	start := "already open at " + clock.Time(c.First)
	if c.Dialled {
		start = "dialled at " + clock.Time(c.First)
	}
	if c.Dialled && c.Handshake > 0 {
		start += " in " + textfmt.Duration(c.Handshake)
	}
	if c.Unreached {
		return start + ": " + c.Failure
	}
	if c.ClosedAt == 0 {
		return start + ", and still open"
	}

	how := "closed"
	if c.WasReset {
		how = "reset"
	}
	by := "server"
	if c.ClosedByClient {
		by = "client"
	}
	return fmt.Sprintf("%s, %s by the %s %s later", start, how, by, textfmt.Duration(c.ClosedAt.Sub(c.First)))
}

func tcpFigures(h reassembly.Health) string {
	words := fmt.Sprintf("%s in %s, %s",
		textfmt.Size(h.Bytes), record.Count(h.Packets, "packet"), record.Count(h.Retransmissions, "retransmission"))
	if h.ZeroWindows > 0 {
		words += fmt.Sprintf(", %s (longest %s)", record.Count(h.ZeroWindows, "zero window"), textfmt.Duration(h.LongestStall))
	}
	if h.LostBytes > 0 {
		words += "; the capture missed " + textfmt.Size(h.LostBytes)
	}
	return words
}
