package page

import (
	"slices"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/insight/overview"
	"rmqsniff/internal/insight/trace"
)

// This file takes the rows that are about others out of a filtered page. Whatever
// is left passes through audience.conceal on its way into the template.

// narrow leaves in a report's tables only the audience's topics, groups and clients.
func (a *audience) narrow(report *doctor.Report) {
	seen := &report.Overview
	for _, server := range seen.Servers {
		a.note(server.Name, true)
		a.noteHost(server.Address.Addr(), true)
	}
	for _, topic := range seen.Topics {
		a.noteTopic(topic.Name, false)
	}
	for _, group := range seen.Groups {
		a.note(group.Name, false)
	}

	seen.Topics = slices.DeleteFunc(seen.Topics, func(topic overview.Topic) bool { return a.hides(topic.Name) })
	seen.Groups = slices.DeleteFunc(seen.Groups, func(group overview.Group) bool { return a.hides(group.Name) })
	for i := range seen.Groups {
		group := &seen.Groups[i]
		group.Reads = slices.DeleteFunc(slices.Clone(group.Reads), func(reads overview.Reads) bool { return a.hides(reads.Topic) })
	}
	seen.Clients = slices.DeleteFunc(seen.Clients, func(client overview.Client) bool { return !a.hosts[client.Host] })
	for i := range seen.Clients {
		client := &seen.Clients[i]
		client.Produces = a.without(client.Produces)
		client.Consumes = a.without(client.Consumes)
	}
	a.narrowAudit(report)
}

// narrowAudit leaves out the books, the events and the observations that are about others.
func (a *audience) narrowAudit(report *doctor.Report) {
	for _, book := range report.Books {
		a.noteTopic(book.Topic, false)
		a.note(book.Group, false)
	}
	report.Books = slices.DeleteFunc(report.Books, func(book audit.Book) bool { return a.hides(book.Topic) || a.hides(book.Group) })
	report.Events = slices.DeleteFunc(report.Events, a.hidesEvent)
	for i := range report.Findings {
		f := &report.Findings[i]
		if a.hidesEvent(f.Before) {
			f.Before = events.Event{}
		}
		isOwnTopic := f.Subject.Topic != "" && !a.hides(f.Subject.Topic)
		f.Common = slices.DeleteFunc(slices.Clone(f.Common), func(trait audit.Trait) bool {
			return a.hides(trait.Value) || trait.Field == "tag" && !isOwnTopic
		})
	}
}

func (a *audience) hidesEvent(event events.Event) bool {
	about := event.Subject
	return !event.Selected || slices.ContainsFunc([]string{about.Topic, about.Group, about.ClientID, about.Address}, a.hides)
}

// narrowStories leaves out the messages of other topics, which may have the same key.
func (a *audience) narrowStories(stories []trace.Story) []trace.Story {
	return slices.DeleteFunc(stories, func(story trace.Story) bool { return a.hides(story.Topic) })
}
