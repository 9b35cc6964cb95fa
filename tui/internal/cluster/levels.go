package cluster

import "rmqsniff/internal/insight/traffic"

// topLevel is the first level.
func topLevel() *level {
	return &level{
		pairs: true,
		panes: []*pane{{
			title:    "Consumer groups",
			noun:     "group",
			leadsTo:  "members",
			ifEmpty:  "No consumer was seen.",
			ifHidden: "The filter or the range hides any consumers.",
			rows:     groupRows,
			table:    newTable(partColumns("Group", membersColumn, lagColumn), "Lag"),
		}, {
			title:    "Topics",
			noun:     "topic",
			leadsTo:  "queues",
			ifEmpty:  "No request names a topic.",
			ifHidden: "The filter or the range hides any topics.",
			rows:     topicRows,
			table:    newTable(partColumns("Topic", lagColumn), "In"),
		}, {
			title:   "Brokers and name servers",
			noun:    "server",
			leadsTo: "queues",
			rows:    serverRows,
			table:   newTable(partColumns("Server"), ""),
		}, {
			title:    "Clients",
			noun:     "client",
			leadsTo:  "frames",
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
		title:    "Members of " + group,
		noun:     "member",
		leadsTo:  "queues",
		ifEmpty:  "No member was seen.",
		ifHidden: "The filter or the range hides any members.",
		rows:     func(from source) []row { return memberRows(from, group) },
		table:    newTable(memberColumns(), "Lag"),
	}
	queues := queuePane("Queues of "+group, ofGroup, func(q *traffic.Queue) bool { return q.Group == group })
	return &level{panes: []*pane{members, queues}}
}

// queueLevel has the queues that pass a test.
func queueLevel(title string, of scope, test func(*traffic.Queue) bool) *level {
	return &level{panes: []*pane{queuePane(title, of, test)}}
}

func queuePane(title string, of scope, test func(*traffic.Queue) bool) *pane {
	return &pane{
		title:    title,
		noun:     "queue",
		leadsTo:  "frames",
		ifEmpty:  "No queue was seen to be written or read.",
		ifHidden: "The filter or the range hides any queues.",
		rows:     func(from source) []row { return queueRows(from, test) },
		table:    newTable(queueColumns(of), "Lag"),
	}
}
