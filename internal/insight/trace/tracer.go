// Package trace follows messages through a capture, and tells each one's story.
package trace

import (
	"cmp"
	"slices"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// Nobody reads a longer trace, and each commit in the capture is held against all of it.
const (
	maxStories = 500 // messages that share the key or the trace id
	maxSteps   = 500 // of each
)

// stepBytes is what a step takes besides its text, with the ids, the place and the reader that may come with it.
const stepBytes = 1 << 10

// Tracer is a model.Reader that collects the stories of some messages.
type Tracer struct {
	// Pick, if it is set before the first record, adds the messages that pass it.
	Pick *filter.Filter

	model   *model.Model
	filter  *filter.Filter
	share   *bounded.Share
	wanted  []string
	stories []*story
	// byID finds a story by its message's own id, or by an offset id of any copy of it.
	byID map[model.MessageID]*story
	// found has those ids in words.
	found   []string
	dropped int64 // steps for which there was no memory
	skipped int64 // sightings of messages that got no story
	// cancel is the latest record of a client that gave up on a call.
	cancel          *record.Record
	subject, picked field.Subject
}

// New returns a Tracer of the messages with any of those keys, ids, offset ids or trace ids.
// The filter, which may be nil, selects the steps that are told. All are taken into account.
func New(m *model.Model, selection *filter.Filter, wanted ...string) *Tracer {
	t := &Tracer{
		model:  m,
		filter: selection,
		share:  m.Memory.Share(bounded.Results),
		wanted: wanted,
		byID:   map[model.MessageID]*story{},
	}
	m.Add(t, model.Messages)
	return t
}

// Step implements model.Reader.
func (t *Tracer) Step(step *model.Step) {
	r := step.Record
	switch {
	case r == nil:
	case r.Type == record.Cancel:
		t.followCancel(r)
	case len(t.stories) == 0:
	case r.IsRequest() || r.Request != nil && r.Status == record.Error:
		t.followCommit(r)
	}
	for i := range step.Moves {
		move := &step.Moves[i]
		s := t.storyOf(move)
		if s != nil {
			t.follow(s, move, step.Late)
		}
	}
}

func (t *Tracer) follow(s *story, move *model.Move, late bool) {
	switch move.Kind {
	case model.Stored, model.NotStored, model.Unconfirmed:
		t.followSend(s, move, late)
	case model.Checked, model.Undecided, model.Committed, model.RolledBack:
		t.followTransaction(s, move)
	case model.Recalled:
		s.withdrawn = true
		t.tell(s, move.Record, told("recalled", textfmt.Plain, "recalled by its producer"))
	case model.Read:
		s.stored = true
		t.tell(s, move.Record, told("read", textfmt.Dim, "read by %s, which consumes nothing", move.Record.RequestTitle()))
	case model.Delivered:
		t.followDelivery(s, move)
	case model.Extended, model.Finished, model.HandedBack:
		t.followConsumer(s, move)
	case model.DeadLettered:
		t.followDeadLetter(s, move)
	case model.Denied:
		s.withdrawn = s.withdrawn && move.Record.Op.Action != record.Recall
		t.tellRefusal(s, move.Record)
	}
}

// told begins a step.
func told(event string, tone textfmt.Tone, format prose.Format, args ...any) Step {
	return Step{Event: event, Tone: tone, Text: prose.Sprintf(format, args...)}
}

// tell adds a step that r shows.
func (t *Tracer) tell(s *story, r *record.Record, step Step) {
	shown := t.complete(r, step)
	switch {
	case shown == nil:
	case len(s.Steps) == maxSteps:
		s.untold++
	case !t.share.Take(stepBytes + len(shown.Text)):
		t.dropped++
	default:
		s.Steps = append(s.Steps, *shown)
	}
}

var refusalTexts = map[record.Action]prose.Format{
	record.Pull:          "the commit failed: %s",
	record.CommitOffset:  "the commit failed: %s",
	record.Acknowledge:   "the acknowledgement failed: %s",
	record.Postpone:      "hiding it for longer failed: %s",
	record.ReturnMessage: "the return failed: %s",
	record.Recall:        "the recall failed: %s",
}

// tellRefusal adds the step in which a response refuses what was asked.
func (t *Tracer) tellRefusal(s *story, response *record.Record) {
	t.tell(s, response, told("refused", textfmt.Bad, refusalTexts[response.Op.Action], refusalText(response)))
}

func refusalText(response *record.Record) string {
	title, summary := response.Title(), response.Summary()
	if summary == "" || summary == title {
		return title
	}
	return title + " " + summary
}

// complete fills a step in from r, or returns nil if it is left out. What a proxy or a sidecar
// passes on has an event of its own, so that each thing that happened is told once.
func (t *Tracer) complete(r *record.Record, step Step) *Step {
	t.subject.Record = r
	if !t.filter.Match(&t.subject) {
		return nil
	}
	switch {
	case step.Inferred:
	case r.Relayed:
		step.Event = "relayed"
		step.Text = prose.Sprintf("passed back: %s", step.Text)
	case r.Forwarded && r.IsRequest():
		step.Event = "forwarded"
		step.Text = prose.Sprintf("passed on: %s", step.Text)
	}
	step.Frame = r.Number
	step.Time = r.Time
	step.Origin = r.Origin
	step.ToServer = r.FromClient
	step.Client = r.Conn.Client
	step.Server = r.Conn.Server
	step.Broker = r.Broker
	step.Group = r.Group
	step.ClientID = r.ClientID
	step.ClientName = r.Conn.ClientName
	step.ServerName = r.Conn.ServerName
	step.Process = r.Conn.Process
	step.ToProxy = model.IsFromSDK(r)
	return &step
}

// Stories returns those found, and what the capture shows of none of them.
func (t *Tracer) Stories() (stories []Story, notShown []string) {
	var unseen prose.Sentences
	for _, s := range t.stories {
		stories = append(stories, t.finish(s))
	}
	run := &t.model.Run
	if t.skipped > 0 {
		unseen.Add("More messages: a trace follows only the first %d.", maxStories)
	}
	if t.dropped > 0 {
		unseen.Add("%d later steps, for which memory was short. Raise --memory.", t.dropped)
	}
	if len(t.model.Shortages()) > 0 {
		unseen.Add("Perhaps some acknowledgements and returns, because memory was short. Raise --memory.")
	}
	if run.LacksPackets() {
		unseen.Add("Whatever was in the packets that it lacks: it has gaps, so steps may be missing.")
	}
	unseen.Add("What applications did with it, and anything outside its %s or between other hosts.", run.Now.Sub(run.First))
	return stories, prose.Strings(unseen)
}

// finish returns a story as it stands, with its steps in order.
func (t *Tracer) finish(s *story) Story {
	finished := s.Story
	finished.Steps = slices.Clone(s.Steps)
	finished.Unseen = s.unseen()
	for _, receiver := range s.receivers {
		if receiver.overdue != nil && !receiver.isPassed() {
			finished.Steps = append(finished.Steps, *receiver.overdue)
		}
	}
	for i := range finished.Steps {
		step := &finished.Steps[i]
		step.ToProxy = step.ToProxy || t.model.Role(step.Server) == model.ProxyRole
	}
	slices.SortStableFunc(finished.Steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Frame, b.Frame))
	})
	return finished
}
