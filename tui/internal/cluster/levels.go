package cluster

import (
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/prose"
)

const toFrames prose.Format = "frames"

// topLevel is the first level.
func topLevel() *level {
	return &level{
		pairs: true,
		panes: []*pane{{
			title:    prose.Sprintf("Consumer groups"),
			unit:     "%d {group|groups}",
			name:     "groups",
			leadsTo:  "members",
			ifEmpty:  "No consumer was seen.",
			ifHidden: "The filter or the range hides any consumers.",
			rows:     groupRows,
			table:    newTable(partColumns("{#of consumers}Group", membersColumn, lagColumn), "Lag"),
		}, {
			title:    prose.Sprintf("Topics"),
			unit:     "%d {topic|topics}",
			name:     "topics",
			leadsTo:  "queues",
			ifEmpty:  "No request names a topic.",
			ifHidden: "The filter or the range hides any topics.",
			rows:     topicRows,
			table:    newTable(partColumns("Topic", lagColumn), inColumn.Title),
		}, {
			title:   prose.Sprintf("Brokers and name servers"),
			unit:    "%d {server|servers}",
			name:    "servers",
			leadsTo: "queues",
			rows:    serverRows,
			table:   newTable(partColumns("Server"), ""),
		}, {
			title:    prose.Sprintf("Clients"),
			unit:     "%d {client|clients}",
			name:     "clients",
			leadsTo:  toFrames,
			ifEmpty:  "No client was seen.",
			ifHidden: "The filter or the range hides any clients.",
			rows:     clientRows,
			table:    newTable(partColumns("Client"), ""),
		}},
	}
}

// groupLevel has a group's members, and all its queues.
func groupLevel(group string) *level {
	members := &pane{
		title:    prose.Sprintf("Members of %s", group),
		unit:     "%d {member|members}",
		name:     "members",
		leadsTo:  "queues",
		ifEmpty:  "No member was seen.",
		ifHidden: "The filter or the range hides any members.",
		rows:     func(from source) []row { return memberRows(from, group) },
		table:    newTable(memberColumns(), "Lag"),
	}
	queues := queuePane(prose.Sprintf("Queues of %s", group), ofGroup, func(q *traffic.Queue) bool { return q.Group == group })
	return &level{panes: []*pane{members, queues}}
}

// queueLevel has the queues that pass a test.
func queueLevel(title string, of scope, test func(*traffic.Queue) bool) *level {
	return &level{panes: []*pane{queuePane(title, of, test)}}
}

func queuePane(title string, of scope, test func(*traffic.Queue) bool) *pane {
	return &pane{
		title:    title,
		unit:     "%d {queue|queues}",
		name:     "queues",
		leadsTo:  toFrames,
		ifEmpty:  "No queue was seen to be written or read.",
		ifHidden: "The filter or the range hides any queues.",
		rows:     func(from source) []row { return queueRows(from, test) },
		table:    newTable(queueColumns(of), "Lag"),
	}
}
