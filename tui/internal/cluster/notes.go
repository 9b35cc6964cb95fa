package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/view"
)

// remark adds to the note, and raises the tone to at least that of the remark.
func (r *row) remark(tone textfmt.Tone, words string) {
	if words != "" && r.note != "" {
		r.note += "; "
	}
	r.note += words
	r.tone = max(r.tone, tone)
}

// trendOf says what is notable about some queues' lag, or returns "".
func trendOf(b lag.Sum) string {
	outlook, _ := b.Outlook()
	switch b.Trend {
	case model.Unread:
		return "nobody reads " + record.Count(b.Unread, "queue")
	case model.Stuck:
		return "a queue is stuck"
	case model.Gone, model.Refused, model.Silent:
		return outlook
	case model.Rising:
		return "lag " + outlook
	case model.Falling:
		if b.Lag.Value > 0 {
			return "lag " + outlook
		}
	}
	return ""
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
		r.remark(textfmt.Bad, record.Count(count, "queue")+" read twice")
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

// replicationOf says what a server does in replication: it is a slave, or a master's port for its slaves. Otherwise it returns "".
func replicationOf(from source, s *traffic.Server) string {
	for _, link := range from.replicas {
		isSlave := s.Slave && link.Slave == s.Address.Addr()
		switch {
		case isSlave && link.ConfirmedAt == 0:
			return "copies " + link.Master + ", no confirmation seen"
		case isSlave && link.Behind > 0:
			return "copies " + link.Master + ", now " + textfmt.Size(link.Behind) + " behind"
		case isSlave:
			return "copies " + link.Master + ", now up to date"
		case link.Port == s.Address:
			return "replicates " + link.Master + " to " + link.Slave.String()
		}
	}
	return ""
}

// cite names the rules of the findings about the row.
func (r *row) cite(findings []*doctor.Finding) {
	var cited []string
	for _, f := range findings {
		if !slices.Contains(cited, f.Rule) {
			cited = append(cited, f.Rule)
			r.remark(view.ToneOf(f.Severity), f.Rule)
		}
	}
}

// listed joins the first few of some names, after a word.
func listed(word string, names []string) string {
	const most = 6
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf("%s %s and %d more", word, strings.Join(names[:most], ", "), len(names)-most)
	}
	return word + " " + strings.Join(names, ", ")
}
