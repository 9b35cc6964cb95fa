package doctor

import (
	"cmp"
	"slices"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var filterMatchesNothing = &Rule{
	ID:       "filter-matches-nothing",
	Severity: Warning,
	Meaning:  "A group's filter rejects every message. Its offsets move on, so it shows no lag, and its listener is never called.",
	Fires: "A group's pulls pass over messages and bring none, and its expression nearly matches the tags being sent: " +
		"it has a comma or one | in place of ||, a wildcard, or other letter case. Without such a match it is only information.",
	Quiet: "A rare tag that does get some messages.",
	Advice: "Tags are compared exactly, and only || separates them. Correct the expression in every member. " +
		"The skipped messages come back only if the group's offsets are moved back.",
}

const (
	// minSkipped is how many messages a filter must pass over for a near match to count, and minSkippedNotice for any other.
	minSkipped       = 3
	minSkippedNotice = 10
)

type tagFilters struct {
	d *Doctor
	// skipping has the groups that have passed over messages of a topic, and have never been given one.
	skipping *recent.Table[Subject, skips]
	// tags has those that were seen on the messages of such topics.
	tags *recent.Table[string, names]
}

// skips is the answers that passed over messages. Its count is of messages.
type skips struct {
	evidence
	filter string
	// delivered is how many messages of the topic the group had been given before.
	delivered int64
}

func watchTagFilters(d *Doctor) {
	w := &tagFilters{
		d:        d,
		skipping: newFindings[Subject, skips](d, filterMatchesNothing),
		tags:     newTable[string, names](d, "topics' tags", findingLife),
	}
	d.onChange(w.changed, record.Pull)
	d.onRequest(w.noteTags, record.Send)
	d.onResponse(w.noteTags, record.Pull, record.Pop)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *tagFilters) changed(r *record.Record, change *ledger.Change) {
	if r.Status != record.Empty || !change.Position.Exists() {
		return
	}
	result := r.Pulled()
	if result.Outcome != record.PullSkipped || codec.IsSystemTopic(r.Topic) {
		return
	}
	from := r.Request.Pulling().From
	if from == record.NoOffset || result.Next <= from {
		return
	}
	group := change.Position.Reading.Group
	filter := cmp.Or(r.Request.PullFilter(), filterAt(change.Position))
	sum := w.skipping.Touch(Subject{Group: r.Group, Topic: r.Topic})
	filterChanged := sum.filter != "" && filter != "" && filter != sum.filter
	if sum.count == 0 || filterChanged {
		*sum = skips{}
		// What was delivered under an earlier filter says nothing of this one.
		if filterChanged {
			sum.delivered = group.DeliveredOf(r.Topic).Value
		}
	}
	if sum.filter == "" {
		sum.filter = record.KeepName(filter)
	}
	sum.cite(w.d.mark(r))
	sum.count += result.Next - from
	w.tags.Touch(r.Topic)
}

// filterAt returns the filter of the member that reads a queue, or "" if its heartbeat was not seen.
func filterAt(p ledger.Position) string {
	if p.Reader() == nil {
		return ""
	}
	return p.Reader().FilterOf(p.Queue().Topic)
}

func (w *tagFilters) noteTags(r *record.Record) {
	if w.tags.Len() == 0 || r.Status == record.Empty {
		return
	}
	tags := w.tags.Get(r.Topic)
	if tags == nil || tags.more {
		return
	}
	messages := r.Messages()
	for i := range messages {
		tag := messages[i].Tags()
		if len(tag) > 0 && !tags.has(string(tag)) {
			tags.add(firstLine(tag))
		}
	}
}

// review learns the filters whose heartbeat came after the last pull.
func (w *tagFilters) review() {
	for subject, sum := range w.skipping.All() {
		group := w.d.cluster.Group(subject.Group)
		if group == nil {
			w.skipping.Delete(subject)
			continue
		}
		for _, m := range group.Members {
			sum.filter = cmp.Or(sum.filter, m.FilterOf(subject.Topic))
		}
	}
}

// nearMatches returns the tags that a filter does not name, but was probably meant to.
func nearMatches(filter string, tags names) names {
	exact := strings.Split(filter, record.TagSeparator)
	meant := strings.FieldsFunc(filter, func(r rune) bool { return strings.ContainsRune("|,;，；、｜ ", r) })
	var near names
	for _, tag := range tags.list {
		resembles := func(word string) bool {
			prefix, isPattern := strings.CutSuffix(word, "*")
			return strings.EqualFold(word, tag) || isPattern && prefix != "" && strings.HasPrefix(tag, prefix)
		}
		if slices.Contains(exact, tag) { // it does match, and has yet to be delivered
			return names{}
		}
		if slices.ContainsFunc(meant, resembles) {
			near.add(tag)
		}
	}
	return near
}

func (w *tagFilters) report(out *reporter) {
	for subject, sum := range w.skipping.All() {
		group := w.d.cluster.Group(subject.Group)
		if group == nil || group.DeliveredOf(subject.Topic).Value > sum.delivered {
			continue
		}
		var tags names
		seen := w.tags.Get(subject.Topic)
		if seen != nil {
			tags = sortedNames(seen.list)
		}
		near := nearMatches(sum.filter, tags)
		isNear := !near.isEmpty() && sum.count >= minSkipped
		if !isNear && (sum.count < minSkippedNotice || !w.d.certain(sum.first, heartbeatPeriod)) {
			continue
		}
		f := out.add(filterMatchesNothing, &sum.evidence, subject)
		f.say("Group %s passed over %s of topic %s and was given none, because its filter%s rejected them.",
			subject.Group, textfmt.Count(sum.count, "message"), subject.Topic, inBrackets(sum.filter))
		switch {
		case isNear:
			f.say("It nearly matches the %s being sent, %s, but a tag must be spelt exactly and only || separates tags.",
				plural(len(near.list), "tag", "tags"), near)
		case tags.isEmpty():
			f.say("No tag of those messages is in the capture, so the filter may be right and its messages rare.")
			f.Severity = Info
		default:
			f.say("The messages had %s. The filter may be right, if its messages are rare.", tags.of("tag"))
			f.Severity = Info
		}
		f.advise("This shows the expression that the broker applies: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerConnection -g %s", subject.Group))
		ofGroup := is("group", subject.Group)
		sendsAndPulls := all(is("topic", subject.Topic), either("send", all("pull", ofGroup)))
		f.Filter = sendsAndPulls + " || " + all("heartbeat", ofGroup)
		f.explainedBy = hasGroupFinding(subscriptionMismatch, subject.Group)
	}
}
