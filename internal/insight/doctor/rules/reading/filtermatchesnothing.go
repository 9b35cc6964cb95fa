package reading

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// FilterMatchesNothing is the rule filter-matches-nothing.
var FilterMatchesNothing = &doctor.Rule{
	ID:       "filter-matches-nothing",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A group's filter rejects every message. Its offsets move on, so it shows no lag, and its listener is never called.",
	Fires: "A group's pulls pass over messages and bring none, and its expression nearly matches the tags being sent: " +
		"it has a comma or one | in place of ||, a wildcard, or other letter case. Without such a match it is only information.",
	Quiet: "A rare tag that does get some messages.",
	Advice: "Tags are compared exactly, and only || separates them. Correct the expression in every member. " +
		"The skipped messages come back only if the group's offsets are moved back.",
	Watch: watchTagFilters,
}

// minSkipped is how many messages a filter must pass over for a near match to count, and minSkippedNotice for any other.
const (
	minSkipped       = 3
	minSkippedNotice = 10
)

type tagFilters struct {
	*doctor.Pass
	// cases has the groups that have passed over messages of a topic.
	cases *doctor.Cases[doctor.Subject, skips]
	// tags has those that were seen on the messages of such topics.
	tags *bounded.Table[string, prose.List]
}

// skips is the answers that passed over messages. Its count is of messages.
type skips struct {
	doctor.Evidence
	filter string
	// delivered is how many messages of the topic the group had been given before. matched is set once it has been given more.
	delivered int64
	matched   bool
}

func watchTagFilters(p *doctor.Pass) {
	w := &tagFilters{Pass: p, tags: doctor.NewTable[string, prose.List](p, "topics' tags", 2*time.Hour)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.pulled, record.Pull)
	p.OnRequest(w.noteTags, record.Send)
	p.OnResponse(w.noteTags, record.Pull, record.Pop)
	p.OnReview(w.review)
}

func (w *tagFilters) pulled(step *model.Step) {
	r, p := step.Response, step.Position
	if r.Status != record.Empty || !p.Exists() || codec.IsSystemTopic(r.Topic) {
		return
	}
	result := r.Pulled()
	from := r.Request.Pulling().From
	if result.Outcome != record.PullSkipped || from == record.NoOffset || result.Next <= from {
		return
	}
	filter := r.Request.PullFilter()
	if filter == "" && p.Reader() != nil {
		filter = p.Reader().FilterOf(r.Topic)
	}
	sum := w.cases.Open(doctor.Subject{Group: r.Group, Topic: r.Topic})
	if sum.filter != "" && filter != "" && filter != sum.filter { // what was delivered under an earlier filter says nothing of this one
		*sum = skips{delivered: p.Reading.Group.DeliveredOf(r.Topic).Value}
	}
	sum.filter = cmp.Or(sum.filter, record.KeepName(filter))
	sum.Cite(w.Mark(r))
	sum.Count += result.Next - from
	w.tags.Touch(r.Topic)
}

func (w *tagFilters) noteTags(step *model.Step) {
	r := step.Record
	if w.tags.Len() == 0 || r.Status == record.Empty {
		return
	}
	tags := w.tags.Get(r.Topic)
	if tags == nil || tags.IsFull() {
		return
	}
	messages := r.Messages()
	for i := range messages {
		tag := messages[i].Tags()
		if !tags.Has(string(tag)) {
			tags.Add(phrase.FirstLine(tag))
		}
	}
}

// review also learns the filters whose heartbeat came after the last pull.
func (w *tagFilters) review() {
	for subject, sum := range w.cases.All() {
		sum.matched = w.hasMatched(subject, sum)
		for _, m := range w.MembersOf(subject.Group) {
			sum.filter = cmp.Or(sum.filter, m.FilterOf(subject.Topic))
		}
	}
}

func (w *tagFilters) hasMatched(subject doctor.Subject, sum *skips) bool {
	group := w.Group(subject.Group)
	return sum.matched || group != nil && group.DeliveredOf(subject.Topic).Value > sum.delivered
}

// nearMatches returns the tags that a filter does not name, but was probably meant to.
func nearMatches(filter string, tags prose.List) prose.List {
	exact := strings.Split(filter, record.TagSeparator)
	meant := strings.FieldsFunc(filter, func(r rune) bool { return strings.ContainsRune("|,;，；、｜ ", r) })
	var near prose.List
	for _, tag := range tags.Names() {
		resembles := func(word string) bool {
			prefix, isPattern := strings.CutSuffix(word, "*")
			return strings.EqualFold(word, tag) || isPattern && prefix != "" && strings.HasPrefix(tag, prefix)
		}
		if slices.Contains(exact, tag) { // it does match, and has yet to be delivered
			return prose.List{}
		}
		if slices.ContainsFunc(meant, resembles) {
			near.Add(tag)
		}
	}
	return near
}

func (w *tagFilters) report(subject doctor.Subject, sum *skips) {
	var tags prose.List
	seen := w.tags.Get(subject.Topic)
	if seen != nil {
		tags = seen.Sorted()
	}
	near := nearMatches(sum.filter, tags)
	isNear := !near.IsEmpty() && sum.Count >= minSkipped
	isWorthANotice := sum.Count >= minSkippedNotice && w.Certain(sum.First, model.HeartbeatPeriod)
	if w.hasMatched(subject, sum) || !isNear && !isWorthANotice {
		return
	}
	f := w.Report(&sum.Evidence, subject)
	f.Say("None of %d messages of topic %s matched the filter of group %s.", sum.Count, subject.Topic, subject.Group)
	if sum.filter != "" {
		f.Say(`That filter is "%s".`, sum.filter)
	}
	switch {
	case isNear:
		f.Say("It nearly matches the {>tag|tags} being sent, %s, but a tag must be spelt exactly and only || separates tags.", near)
	case tags.IsEmpty():
		f.Say("No tag of those messages is in the capture, so the filter may be right and its messages rare.")
		f.Severity = doctor.Info
	default:
		f.Say("The messages had {>tag|tags} %s. The filter may be right, if its messages are rare.", tags)
		f.Severity = doctor.Info
	}
	f.Offer("This shows the expression that the broker applies:", "consumerConnection -g %s", subject.Group)
	ofGroup := show.Is("group", subject.Group)
	sendsAndPulls := show.All(show.Is("topic", subject.Topic), show.Either("send", show.All("pull", ofGroup)))
	f.Filter = show.Any(sendsAndPulls, show.All("heartbeat", ofGroup))
}
