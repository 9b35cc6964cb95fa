package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/model"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/view"
)

// row is one of any of the tables.
type row struct {
	name string
	traffic.Traffic
	// count is that of a group's members, or of a member's queues.
	count           int
	hasLag, atLeast bool
	lag             model.Offset
	// note begins with what is wrong, because a narrow screen cuts off its end.
	note prose.Text
	tone textfmt.Tone
	// frames is a filter for the row's frames. A queue's row has queue in its place.
	frames string
	queue  *traffic.Queue
	// below, if set, makes the level that Enter leads to.
	below func() *level
}

// filter returns one for the row's frames. It also tells the row from the others.
func (r *row) filter() string {
	q := r.queue
	if q == nil {
		return r.frames
	}
	broker := filter.Equal("broker", q.Broker)
	address, hasAddress := model.AddressInLabel(q.Broker)
	if hasAddress {
		broker = filter.Equal("server", address.String())
	}
	queue := fmt.Sprintf("%s && queue_id == %d && %s", filter.Equal("topic", q.Topic), q.Queue, broker)
	if q.Queue == model.AllQueues {
		queue = filter.And(filter.Equal("topic", q.Topic), broker)
	}
	if q.Group == "" {
		return queue
	}
	return view.SendsOrOf(q.Group) + " && " + queue
}

func newRow(from source, name string, figures traffic.Traffic, frames string) row {
	r := row{name: name, Traffic: figures, frames: frames}
	if figures.Errors > 0 {
		r.tone = textfmt.Bad
	} else if figures.P99 >= from.slow {
		r.tone = textfmt.Warn
	}
	return r
}

func (r *row) setBacklog(b lag.Sum) {
	r.hasLag = b.Queues > 0
	r.lag = b.Lag
	r.atLeast = b.AtLeast
	words := trendOf(b)
	if !words.IsEmpty() {
		_, tone := b.Outlook() // as the lag command colours it
		r.remark(tone, words)
	}
}

func groupRows(from source) []row {
	var rows []row
	for _, g := range from.cluster.Groups {
		r := newRow(from, g.Name, g.Traffic, filter.Equal("group", g.Name))
		r.below = func() *level { return groupLevel(g.Name) }
		r.setBacklog(g.Backlog)
		r.noteReadTwice(from, func(q *traffic.Queue) bool { return q.Group == g.Name })
		r.cite(from.findings["group "+g.Name])
		r.count = g.Members
		var reads prose.Format = "reads %s"
		if g.Pops {
			reads = "pops %s"
		} else if g.Broadcast {
			reads = "broadcast of %s"
		}
		r.remark(textfmt.Plain, listed(reads, g.Topics))
		rows = append(rows, r)
	}
	return rows
}

func topicRows(from source) []row {
	var rows []row
	for _, t := range from.cluster.Topics {
		r := newRow(from, t.Name, t.Traffic, filter.Equal("topic", t.Name))
		r.below = func() *level {
			return queueLevel(prose.Sprintf("Queues of topic %s", t.Name), ofTopic, func(q *traffic.Queue) bool { return q.Topic == t.Name })
		}
		r.setBacklog(t.Backlog)
		r.noteReadTwice(from, func(q *traffic.Queue) bool { return q.Topic == t.Name })
		r.cite(from.findings["topic "+t.Name])
		r.remark(textfmt.Plain, listed("read by %s", t.Readers))
		if len(t.Readers) == 0 && t.Stored > 0 && t.Delivered == 0 {
			r.remark(textfmt.Plain, prose.Textf("no reader seen"))
		}
		rows = append(rows, r)
	}
	return rows
}

func serverRows(from source) []row {
	var rows []row
	for _, s := range from.cluster.Servers {
		r := newRow(from, s.Label, s.Traffic, filter.Equal("server", s.Address.String()))
		if s.Address.Port() == 0 { // a slave that is known only by its calls
			r.name = strings.TrimSuffix(r.name, ":0")
			r.frames = filter.Equal("ip", s.Address.Addr().String())
		}
		if s.Stored+s.Delivered > 0 {
			r.below = func() *level {
				return queueLevel(prose.Sprintf("Queues on %s", s.Label), ofBroker, func(q *traffic.Queue) bool { return q.Broker == s.Broker })
			}
		}
		r.cite(from.findings["address "+s.Address.String()])
		if s.Slave {
			r.cite(from.findings["address "+s.Address.Addr().String()])
		}
		replication := replicationOf(from, &s)
		switch {
		case !replication.IsEmpty():
			r.remark(textfmt.Plain, replication)
		case s.Records == 0:
			r.remark(textfmt.Dim, prose.Textf("no traffic seen"))
		case !s.Answered:
			r.remark(textfmt.Plain, prose.Textf("not seen to answer"))
		}
		r.remark(textfmt.Plain, aboutServer(&s))
		rows = append(rows, r)
	}
	return rows
}

// aboutServer has its role and its release, and its address unless that is its label.
func aboutServer(s *traffic.Server) prose.Text {
	role := terms.Role(s.Role)
	if s.Slave {
		role = "slave"
	}
	details := s.Release
	if s.Label != s.Address.String() {
		details = strings.TrimSpace(details + " " + s.Address.String())
	}
	switch {
	case details == "":
		return prose.Textf(role)
	case role == "":
		return prose.Textf("%s", details)
	}
	return prose.Textf("%s %s", role, details)
}

func clientRows(from source) []row {
	var rows []row
	for _, c := range from.cluster.Clients {
		name := cmp.Or(c.Name, c.Host.String())
		frames := filter.Equal("client_ip", c.Host.String())
		if c.Process != "" {
			name = c.Process
			frames = filter.And(frames, filter.Equal("process", c.Process))
		}
		r := newRow(from, name, c.Traffic, frames)
		r.cite(from.findings["address "+c.Host.String()])
		if name != c.Host.String() {
			r.mention(textfmt.Plain, c.Host.String())
		}
		for _, program := range c.Programs {
			r.remark(textfmt.Plain, listed("sends as %s", program.Produces))
			r.remark(textfmt.Plain, listed("reads as %s", program.Consumes))
			r.mention(textfmt.Plain, strings.TrimSpace(program.Language+" "+program.Release))
		}
		rows = append(rows, r)
	}
	return rows
}

func memberRows(from source, group string) []row {
	place := slices.IndexFunc(from.cluster.Groups, func(g traffic.Group) bool { return g.Name == group })
	if place < 0 {
		return nil
	}
	var rows []row
	for _, m := range from.cluster.Groups[place].Consumers {
		rows = append(rows, memberRow(from, group, m))
	}
	return rows
}

func memberRow(from source, group string, m traffic.Member) row {
	frames := filter.And(filter.Equal("group", group), view.OneOf("conn", m.Connections))
	r := newRow(from, m.Name, m.Traffic, frames)
	r.count = m.Backlog.Queues
	for _, q := range from.readTwice {
		if q.Group == group && q.SecondClient == m.Name && q.Client != m.Name {
			r.count++
		}
	}
	if r.count > 0 {
		r.below = func() *level {
			return queueLevel(prose.Sprintf("Queues of %s in %s", m.Name, group), ofMember, func(q *traffic.Queue) bool {
				return q.Group == group && isReadBy(q, m.Name)
			})
		}
	}
	r.setBacklog(m.Backlog)
	r.noteReadTwice(from, func(q *traffic.Queue) bool { return q.Group == group && isReadBy(q, m.Name) })
	if m.Left != 0 {
		r.remark(textfmt.Dim, prose.Textf("left at %s", from.clock.Short(m.Left)))
	}
	r.mention(textfmt.Plain, m.Label)
	var subscriptions []string
	for _, s := range m.Subscriptions {
		subscriptions = append(subscriptions, s.Topic+" ["+s.Filter+"]")
	}
	r.remark(textfmt.Plain, listed("subscribes to %s", subscriptions))
	return r
}

func queueRows(from source, test func(*traffic.Queue) bool) []row {
	var rows []row
	for i := range from.cluster.Queues {
		q := &from.cluster.Queues[i]
		if !test(q) {
			continue
		}
		r := row{queue: q, Traffic: traffic.Traffic{Flow: q.Flow}, lag: q.Lag, atLeast: q.AtLeast}
		r.hasLag = q.Lag.Known || q.Client != ""
		switch {
		case r.hasLag || q.Trend != model.NoTrend:
			outlook, tone := q.Outlook(from.cluster.Now)
			r.remark(tone, prose.Textf("%s", outlook))
		case q.Delivered == 0:
			r.note = prose.Textf("no reader seen")
		}
		if second := secondReader(from.cluster, q); second != "" {
			r.note = prose.Textf("read twice, also by %s", second)
			r.tone = textfmt.Bad
		}
		rows = append(rows, r)
	}
	return rows
}
