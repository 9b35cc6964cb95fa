package page

import (
	"slices"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/trace"
)

// This file takes the rows that are about others out of a filtered page. Whatever
// is left passes through audience.conceal on its way into the template.

// narrow leaves in a report's tables only the audience's topics, groups and clients.
func (a *audience) narrow(report *doctor.Report) {
	overview := &report.Overview
	for _, server := range overview.Servers {
		a.note(server.Name, true)
		a.noteHost(server.Address.Addr(), true)
	}
	for _, topic := range overview.Topics {
		a.noteTopic(topic.Name, false)
	}
	for _, group := range overview.Groups {
		a.note(group.Name, false)
	}

	overview.Topics = slices.DeleteFunc(overview.Topics, func(topic ledger.Topic) bool { return a.hides(topic.Name) })
	overview.Groups = slices.DeleteFunc(overview.Groups, func(group ledger.Group) bool { return a.hides(group.Name) })
	for i := range overview.Groups {
		group := &overview.Groups[i]
		group.Reads = slices.DeleteFunc(slices.Clone(group.Reads), func(reads ledger.GroupTopic) bool { return a.hides(reads.Topic) })
	}
	overview.Clients = slices.DeleteFunc(overview.Clients, func(client ledger.Client) bool { return !a.hosts[client.Host] })
	for i := range overview.Clients {
		client := &overview.Clients[i]
		client.Produces = a.without(client.Produces)
		client.Consumes = a.without(client.Consumes)
	}
}

// narrowStories leaves out the messages of other topics, which may have the same key.
func (a *audience) narrowStories(stories []trace.Story) []trace.Story {
	return slices.DeleteFunc(stories, func(story trace.Story) bool { return a.hides(story.Topic) })
}
