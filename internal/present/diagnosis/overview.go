package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/overview"
	"rmqsniff/internal/model"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
)

// Table is a part of the overview, in words. Its cells are not escaped, and its first rows matter most.
type Table struct {
	Title string
	Rows  [][]string
}

// Overview puts what the traffic shows of the installation into words. A table without rows is left out.
func Overview(report *doctor.Report) []Table {
	seen := &report.Overview
	isLong := report.Coverage.Last.Sub(report.Coverage.First) > model.Life
	title := func(whole, recent prose.Format, forgets bool) string {
		if isLong && forgets {
			return recent.String()
		}
		return whole.String()
	}
	tables := []Table{
		{Title: title("Topics", "Topics of the last hour", seen.Forgets), Rows: topicRows(seen.Topics)},
		{Title: title("Groups", "Groups of the last hour", true), Rows: groupRows(seen.Groups)},
		{Title: title("Servers", "Servers of the last hour", seen.Forgets), Rows: serverRows(seen)},
		{Title: title("Clients", "Clients of the last hour", seen.Forgets), Rows: clientRows(seen)},
	}
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

// CaptureLine says how much was captured, when and where.
func CaptureLine(report *doctor.Report, zone *time.Location) string {
	c := &report.Coverage
	line := prose.Sprintf("%d {frame|frames} in %d {packet|packets}", c.Frames, c.Packets)
	if c.First != 0 {
		line = prose.Sprintf("%s, %s from %s", line, c.Last.Sub(c.First), c.First.Std().In(zone).Format(time.DateTime+" MST"))
	}
	vantage := report.Overview.Vantage
	switch vantage.Place {
	case model.AtServer:
		return prose.Sprintf("%s, at %s %s", line, terms.Role(vantage.Role), vantage.Host)
	case model.AtClient:
		return prose.Sprintf("%s, at client %s", line, vantage.Host)
	}
	return line
}

// stored and delivered never write 0 for what does not pass the place of capture.
func stored(n int64, visible bool) string {
	if !visible && n == 0 {
		return prose.Sprintf("sends not visible from here")
	}
	return prose.Sprintf("%d stored", n)
}

func delivered(n int64, visible bool) string {
	if !visible && n == 0 {
		return prose.Sprintf("deliveries not visible from here")
	}
	return prose.Sprintf("%d delivered", n)
}

func topicRows(topics []overview.Topic) [][]string {
	busiestFirst := func(a, b overview.Topic) int { return cmp.Compare(b.Stored+b.Delivered, a.Stored+a.Delivered) }
	var rows [][]string
	for _, topic := range slices.SortedStableFunc(slices.Values(topics), busiestFirst) {
		rows = append(rows, []string{
			topic.Name,
			stored(topic.Stored, topic.StoredVisible),
			delivered(topic.Delivered, topic.DeliveredVisible),
		})
	}
	return rows
}

func groupRows(groups []overview.Group) [][]string {
	furthestBehindFirst := func(a, b overview.Group) int { return cmp.Compare(b.Lag.Value, a.Lag.Value) }
	var rows [][]string
	for _, group := range slices.SortedStableFunc(slices.Values(groups), furthestBehindFirst) {
		if len(group.Reads) == 0 {
			rows = append(rows, []string{group.Name, members(&group), "", "", lag(&group, overview.Reads{})})
		}
		for _, reads := range group.Reads {
			given := delivered(reads.Delivered.Value, reads.Delivered.Known)
			rows = append(rows, []string{group.Name, members(&group), prose.Sprintf("reads %s", reads.Topic), given, lag(&group, reads)})
		}
	}
	return rows
}

func members(group *overview.Group) string {
	switch {
	case group.Gone, group.Subscribed && group.Members == 0 && group.Listed.Value == 0:
		return prose.Sprintf("no member left")
	case group.Listed.Known && group.Listed.Value > int64(group.Members):
		return prose.Sprintf("%d {member|members}, %d seen", group.Listed.Value, group.Members)
	case group.Members > 0:
		return prose.Sprintf("%d {member|members}", group.Members)
	}
	return prose.Sprintf("members not visible")
}

func lag(group *overview.Group, reads overview.Reads) string {
	waiting := prose.Sprintf("lag %d", reads.Lag.Value)
	if reads.AtLeast {
		waiting = prose.Sprintf("lag %d or more", reads.Lag.Value)
	}
	switch {
	case group.Pops && !reads.Lag.Known:
		return prose.Sprintf("pop mode, lag not visible")
	case group.Broadcast:
		return prose.Sprintf("broadcasting, lag not visible")
	case !reads.Lag.Known:
		return prose.Sprintf("lag not visible")
	case reads.Unread > 0:
		return prose.Sprintf("%s, %d of %d queues unread", waiting, reads.Unread, reads.Queues)
	}
	return waiting
}

func serverRows(seen *overview.Overview) [][]string {
	var rows [][]string
	unlisted := slices.Clone(seen.Replicas)
	for _, server := range seen.Servers {
		address := server.Address.String()
		notes := []string{server.Release}
		if server.Slave {
			notes = append(notes, prose.Sprintf("slave"))
		}
		i := slices.IndexFunc(unlisted, func(replica overview.Replica) bool { return replica.Slave == server.Address.Addr() })
		switch {
		case server.Slave && i >= 0:
			notes = append(notes, progress(unlisted[i]))
			unlisted = slices.Delete(unlisted, i, i+1)
		case !server.Answered && server.Address.Port() != 0:
			notes = append(notes, prose.Sprintf("no answer seen"))
		}
		if server.Address.Port() == 0 {
			address = server.Address.Addr().String()
		}
		name := seen.HostNames[server.Address.Addr()]
		if name != server.Name {
			address = spaced(name, address)
		}
		rows = append(rows, []string{spaced(terms.Role(server.Role).String(), server.Name), address, prose.Series(given(notes)...).String()})
	}
	for _, replica := range unlisted {
		rows = append(rows, []string{terms.Role(model.BrokerRole).String(), replica.Slave.String(), prose.Sprintf("slave of %s, %s", replica.Master, progress(replica))})
	}
	return rows
}

func progress(replica overview.Replica) string {
	if replica.ConfirmedAt == 0 {
		return prose.Sprintf("has confirmed nothing")
	}
	return prose.Sprintf("confirmed offset %s, %s behind", replica.Confirmed, prose.Size(replica.Behind))
}

func clientRows(seen *overview.Overview) [][]string {
	var rows [][]string
	for _, client := range seen.Clients {

		host := spaced(seen.HostNames[client.Host], client.Host.String())
		rows = append(rows, []string{host, spaced(client.Language, client.Release), roles(&client)})
	}
	return rows
}

func roles(client *overview.Client) string {
	produces := prose.ListOf(client.Produces...)
	consumes := prose.ListOf(client.Consumes...)
	switch {
	case produces.IsEmpty() && consumes.IsEmpty():
		return ""
	case consumes.IsEmpty():
		return prose.Sprintf("sends as %s", produces)
	case produces.IsEmpty():
		return prose.Sprintf("reads as %s", consumes)
	}
	return prose.Sprintf("sends as %s; reads as %s", produces, consumes)
}
