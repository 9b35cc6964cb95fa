package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/latency"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// The picture is mapWidth units wide, which a phone shows at about full size.
const (
	mapWidth   = 400
	boxWidth   = 140
	rowHeight  = 44
	maxBoxes   = 10 // on each side
	maxLabel   = 22 // bytes
	widestLine = 5
)

// talkMap is the picture of who talks to whom: clients on the left, servers on the right.
type talkMap struct {
	Width, Height, BoxWidth int
	Boxes                   []box
	Lines                   []line
	// More counts the pairs of a client and a server that are left out.
	More int
}

type box struct {
	X, Y          int
	Name, Address string
	Blamed        bool // a warning or an error has it as its subject
}

type line struct {
	Path, Title string
	Width       float64
	Troubled    bool // requests were retransmitted, or got no answer
}

// column is the addresses on one side, from the top.
type column []string

// newTalkMap draws the pairs, of which the worst come first. It returns nil if there are none.
func newTalkMap(pairs []latency.Pair, report *doctor.Report, reader *audience) *talkMap {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(pair latency.Pair) bool { return pair.Other })
	if len(pairs) == 0 {
		return nil
	}
	blamed := map[string]bool{}
	for _, f := range report.Findings {
		blamed[f.Subject.Address] = blamed[f.Subject.Address] || f.Severity > doctor.Info
	}
	busiest := slices.MaxFunc(pairs, func(a, b latency.Pair) int { return cmp.Compare(requests(a), requests(b)) })

	m := &talkMap{Width: mapWidth, BoxWidth: boxWidth}
	var clients, servers column
	for _, pair := range pairs {
		client, server := pair.Client.String(), pair.Server.String()
		if !clients.hasRoomFor(client) || !servers.hasRoomFor(server) {
			m.More++
			continue
		}
		from := m.place(&clients, box{
			Name:    reader.conceal(cmp.Or(pair.ClientName, clientName(report, client))),
			Address: client,
			Blamed:  blamed[client],
		})
		to := m.place(&servers, box{
			X:       mapWidth - boxWidth,
			Name:    cmp.Or(pair.ServerName, serverName(report, server)),
			Address: server,
			Blamed:  blamed[server],
		})
		share := float64(requests(pair)) / float64(max(1, requests(busiest)))
		m.Lines = append(m.Lines, line{
			Path:     curve(from, to),
			Title:    prose.Sprintf("%s to %s: %d answered, %d unanswered", client, server, pair.Count, pair.Unanswered),
			Width:    1 + (widestLine-1)*math.Sqrt(share),
			Troubled: pair.Unanswered > 0 || pair.Retransmitted > 0,
		})
	}
	m.Height = rowHeight * max(len(clients), len(servers))
	return m
}

func requests(pair latency.Pair) int64 { return pair.Count + pair.Unanswered }

func (c column) hasRoomFor(address string) bool {
	return len(c) < maxBoxes || slices.Contains(c, address)
}

// place adds a box to a column unless it is there, and returns the height of its middle.
func (m *talkMap) place(side *column, b box) int {
	row := slices.Index(*side, b.Address)
	if row < 0 {
		row = len(*side)
		*side = append(*side, b.Address)
		b.Y = row * rowHeight
		b.Name = shorten(b.Name)
		b.Address = shorten(b.Address)
		m.Boxes = append(m.Boxes, b)
	}
	return row*rowHeight + rowHeight/2
}

func shorten(label string) string {
	if len(label) <= maxLabel {
		return label
	}
	return textfmt.Head(label, maxLabel-1) + "…"
}

func curve(from, to int) string {
	const middle = mapWidth / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", boxWidth, from, middle, from, middle, to, mapWidth-boxWidth, to)
}

// clientName calls a host by the groups that it runs.
func clientName(report *doctor.Report, host string) string {
	var groups []string
	for _, client := range report.Overview.Clients {
		if client.Host.String() == host {
			groups = slices.Concat(groups, client.Produces, client.Consumes)
		}
	}
	for _, server := range report.Overview.Servers {
		if len(groups) == 0 && server.Address.Addr().String() == host {
			return serverName(report, server.Address.String())
		}
	}
	return cmp.Or(strings.Join(groups, ", "), prose.Sprintf("client"))
}

func serverName(report *doctor.Report, address string) string {
	for _, server := range report.Overview.Servers {
		if server.Address.String() == address {
			return cmp.Or(server.Name, terms.Role(server.Role).String())
		}
	}
	return prose.Sprintf("server")
}
