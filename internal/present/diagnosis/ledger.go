package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/textfmt"
)

// Table is a part of the ledger, in words. Its cells are not escaped, and its first rows matter most.
type Table struct {
	Title string
	Rows  [][]string
}

// Ledger puts what the traffic shows of the installation into words. A table without rows is left out.
func Ledger(report *doctor.Report) []Table {
	overview := &report.Overview
	tables := []Table{
		{Title: "Topics", Rows: topicRows(overview.Topics)},
		{Title: "Groups", Rows: groupRows(overview.Groups)},
		{Title: "Servers", Rows: serverRows(report)},
		{Title: "Clients", Rows: clientRows(report)},
	}
	if report.Coverage.Last.Sub(report.Coverage.First) > ledger.Life {
		for i := range tables {
			tables[i].Title += " of the last hour"
		}
	}
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

// CaptureLine says how much was captured, when and where.
func CaptureLine(report *doctor.Report, zone *time.Location) string {
	c := &report.Coverage
	line := textfmt.Count(c.Frames, "frame") + " in " + textfmt.Count(c.Packets, "packet")
	if c.First != 0 {
		line += fmt.Sprintf(", %s from %s", textfmt.Duration(c.Last.Sub(c.First)), c.First.Std().In(zone).Format(time.DateTime+" MST"))
	}
	vantage := report.Overview.Vantage
	switch vantage.Place {
	case ledger.AtServer:
		line += fmt.Sprintf(", at %s %s", vantage.Role, vantage.Host)
	case ledger.AtClient:
		line += fmt.Sprintf(", at client %s", vantage.Host)
	}
	return line
}

// figure writes such as "12 stored". What does not pass the place of capture is never written as 0.
func figure(n int64, visible bool, verb, noun string) string {
	if !visible && n == 0 {
		return noun + " not visible from here"
	}
	return textfmt.Commas(n) + " " + verb
}

func topicRows(topics []ledger.Topic) [][]string {
	busiestFirst := func(a, b ledger.Topic) int { return cmp.Compare(b.Sent+b.Delivered, a.Sent+a.Delivered) }
	var rows [][]string
	for _, topic := range slices.SortedStableFunc(slices.Values(topics), busiestFirst) {
		rows = append(rows, []string{
			topic.Name,
			figure(topic.Sent, topic.SentVisible, "stored", "sends"),
			figure(topic.Delivered, topic.DeliveredVisible, "delivered", "deliveries"),
		})
	}
	return rows
}

func groupRows(groups []ledger.Group) [][]string {
	furthestBehindFirst := func(a, b ledger.Group) int { return cmp.Compare(b.Lag.Value, a.Lag.Value) }
	var rows [][]string
	for _, group := range slices.SortedStableFunc(slices.Values(groups), furthestBehindFirst) {
		if len(group.Reads) == 0 {
			rows = append(rows, []string{group.Name, members(&group), "", "", lag(&group, ledger.GroupTopic{})})
		}
		for _, reads := range group.Reads {
			delivered := figure(reads.Delivered.Value, reads.Delivered.Known, "delivered", "deliveries")
			rows = append(rows, []string{group.Name, members(&group), "reads " + reads.Topic, delivered, lag(&group, reads)})
		}
	}
	return rows
}

func members(group *ledger.Group) string {
	switch {
	case group.Gone, group.Subscribed && group.Members == 0 && group.Listed.Value == 0:
		return "no member left"
	case group.Listed.Known && group.Listed.Value > int64(group.Members):
		return fmt.Sprintf("%s, %d seen", textfmt.Count(group.Listed.Value, "member"), group.Members)
	case group.Members > 0:
		return textfmt.Count(group.Members, "member")
	}
	return "members not visible"
}

func lag(group *ledger.Group, reads ledger.GroupTopic) string {
	waiting := "lag " + textfmt.Commas(reads.Lag.Value)
	if reads.AtLeast {
		waiting += " or more"
	}
	switch {
	case group.Pops:
		return "pop mode, lag not visible"
	case group.Broadcast:
		return "broadcasting, lag not visible"
	case !reads.Lag.Known:
		return "lag not visible"
	case reads.Unread > 0:
		return fmt.Sprintf("%s, %d of %d queues unread", waiting, reads.Unread, reads.Queues)
	}
	return waiting
}

func serverRows(report *doctor.Report) [][]string {
	var rows [][]string
	unlisted := slices.Clone(report.Replicas)
	for _, server := range report.Overview.Servers {
		address := server.Address.String()
		notes := []string{server.Release}
		if server.Slave {
			notes = append(notes, "slave")
		}
		i := slices.IndexFunc(unlisted, func(replica doctor.Replica) bool { return replica.Slave == server.Address.Addr() })
		switch {
		case server.Slave && i >= 0:
			notes = append(notes, progress(unlisted[i]))
			unlisted = slices.Delete(unlisted, i, i+1)
		case !server.Answered && server.Address.Port() != 0:
			notes = append(notes, "no answer seen")
		}
		if server.Address.Port() == 0 {
			address = server.Address.Addr().String()
		}
		name := report.HostNames[server.Address.Addr()]
		if name != server.Name {
			address = joinGiven(" ", name, address)
		}
		rows = append(rows, []string{joinGiven(" ", string(server.Role), server.Name), address, joinGiven(", ", notes...)})
	}
	for _, replica := range unlisted {
		rows = append(rows, []string{string(ledger.Broker), replica.Slave.String(), "slave of " + replica.Master + ", " + progress(replica)})
	}
	return rows
}

func progress(replica doctor.Replica) string {
	if replica.ConfirmedAt == 0 {
		return "has confirmed nothing"
	}
	return fmt.Sprintf("confirmed offset %s, %s behind", textfmt.Commas(replica.Confirmed), textfmt.Size(replica.Behind))
}

func clientRows(report *doctor.Report) [][]string {
	var rows [][]string
	for _, client := range report.Overview.Clients {
		roles := joinGiven("; ", listAfter("sends as ", client.Produces), listAfter("reads as ", client.Consumes))
		host := joinGiven(" ", report.HostNames[client.Host], client.Host.String())
		rows = append(rows, []string{host, joinGiven(" ", client.Language, client.Release), roles})
	}
	return rows
}
