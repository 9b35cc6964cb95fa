package cluster

import (
	"cmp"
	"slices"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/view"
)

// remark adds to the note, and raises the tone to at least that of the remark.
func (r *row) remark(tone textfmt.Tone, words prose.Text) {
	r.note = view.Clauses(r.note, words)
	r.tone = max(r.tone, tone)
}

// mention adds a name to the note, unless it is empty.
func (r *row) mention(tone textfmt.Tone, name string) {
	if name != "" {
		r.remark(tone, prose.Textf("%s", name))
	}
}

// trendOf says what is notable about some queues' lag, if anything is.
func trendOf(b lag.Sum) prose.Text {
	outlook, _ := b.Outlook()
	switch b.Trend {
	case model.Unread:
		return prose.Textf("nobody reads %d {queue|queues}", b.Unread)
	case model.Stuck:
		return prose.Textf("a queue is stuck")
	case model.Gone, model.Refused, model.Silent:
		return prose.Textf("%s", outlook)
	case model.Rising:
		return prose.Textf("{#trend}lag %s", outlook)
	case model.Falling:
		if b.Lag.Value > 0 {
			return prose.Textf("{#trend}lag %s", outlook)
		}
	}
	return prose.Text{}
}

// noteReadTwice says how many of some queues two members read side by side.
func (r *row) noteReadTwice(from source, test func(*traffic.Queue) bool) {
	count := 0
	for _, q := range from.readTwice {
		if test(q) {
			count++
		}
	}
	if count > 0 {
		r.remark(textfmt.Bad, prose.Textf("%d {queue|queues} read twice", count))
	}
}

func isReadBy(q *traffic.Queue, member string) bool {
	return q.Client == member || q.SecondClient == member
}

// secondReader names another member that reads a queue side by side with its Client, or returns "".
// Two that share an id show only in that the queue delivers more than it stores.
func secondReader(cluster *traffic.Cluster, q *traffic.Queue) string {
	if q.SecondClient != "" || q.Broadcast || q.Delivered <= q.Stored {
		return q.SecondClient
	}
	place, found := slices.BinarySearchFunc(cluster.Groups, q.Group, func(g traffic.Group, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		return ""
	}
	bearers := 0
	for _, member := range cluster.Groups[place].Consumers {
		if member.Name == q.Client && member.Left == 0 {
			bearers++
		}
	}
	if bearers > 1 {
		return q.Client
	}
	return ""
}

// replicationOf says what a server does in replication: it is a slave, or a master's port for its slaves. Otherwise it is empty.
func replicationOf(from source, s *traffic.Server) prose.Text {
	for _, link := range from.replicas {
		isSlave := s.Slave && link.Slave == s.Address.Addr()
		switch {
		case isSlave && link.ConfirmedAt == 0:
			return prose.Textf("copies %s, no confirmation seen", link.Master)
		case isSlave && link.Behind > 0:
			return prose.Textf("copies %s, now %s behind", link.Master, prose.Size(link.Behind))
		case isSlave:
			return prose.Textf("copies %s, now up to date", link.Master)
		case link.Port == s.Address:
			return prose.Textf("replicates %s to %s", link.Master, link.Slave)
		}
	}
	return prose.Text{}
}

// cite names the rules of the findings about the row.
func (r *row) cite(findings []*doctor.Finding) {
	var cited []string
	for _, f := range findings {
		if !slices.Contains(cited, f.Rule) {
			cited = append(cited, f.Rule)
			r.mention(view.ToneOf(f.Severity), f.Rule)
		}
	}
}

// listed fills the first few of some names into a format. Without names it is empty.
func listed(format prose.Format, names []string) prose.Text {
	const most = 6
	switch {
	case len(names) == 0:
		return prose.Text{}
	case len(names) > most:
		return prose.Textf(format, prose.Textf("%s and %d more", prose.Series(names[:most]...), len(names)-most))
	}
	return prose.Textf(format, prose.Series(names...))
}
