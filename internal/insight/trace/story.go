package trace

import (
	"cmp"
	"net/netip"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// Story is one message's life, as far as the capture shows it.
type Story struct {
	Topic, Keys, Tags, ID, TraceID string
	Steps                          []Step
	// Unseen says what the capture does not show.
	Unseen []string
}

// Step is something that happened to a message.
type Step struct {
	Event    string
	Text     string
	Inferred bool // no frame says so outright
	Tone     textfmt.Tone
	Frame    int64
	Time     capture.Time
	Origin   capture.Time // of the capture
	ToServer bool
	// ToProxy is set if the server is a proxy, and not the broker itself.
	ToProxy bool

	Client, Server                  netip.AddrPort
	Broker, Group, ClientID         string
	ClientName, ServerName, Process string
}

// story is a Story that is still being followed.
type story struct {
	Story
	places     []*place
	receivers  []*receiver
	untold     int    // steps for which there was no room
	birth      string // a sentence on where and when it was made, for when the send is not seen
	unanswered call   // its latest send that got no answer
	sent       bool
	stored     bool
	half       bool // it was sent as part of a transaction
	decided    bool // that transaction has ended
	withdrawn  bool // it was rolled back or recalled, so no delivery is due
}

// introduce takes the story's title from the first sight of its message.
func (s *story) introduce(move *model.Move) {
	s.ID = cmp.Or(s.ID, string(move.Traits.ID), string(move.Named))
	m := move.Message()
	if s.Topic != "" || m == nil {
		return
	}
	s.Topic = cmp.Or(string(move.Traits.FirstTopic), string(m.Topic))
	s.Keys = strings.Join(m.Keys(), " ")
	s.Tags = string(m.Tags())
	s.ID = string(record.OwnID(m))
	s.TraceID = m.TraceID()
	if m.Stored && m.BornHost.IsValid() {
		s.birth = prose.Sprintf("The send. By its record it was made on %s at %s.", m.BornHost.Addr(), words.Date(m.BornTime))
	}
}

// unseen says, a sentence each, which parts of the story the capture lacks.
func (s *story) unseen() []string {
	var notes prose.Sentences
	switch {
	case !s.sent:
		notes = append(notes, prose.Textf("%s", cmp.Or(s.birth, prose.Sprintf("The send."))))
	case !s.stored:
		notes.Add("That it was stored.")
	}
	switch {
	case len(s.receivers) > 0:
	case s.half && !s.decided:
		notes.Add("The transaction's outcome.")
	case !s.withdrawn:
		notes.Add("Any delivery.")
	}
	for _, r := range s.receivers {
		switch {
		case r.State == model.Dead:
			notes.Add("Its arrival in %s, which happens inside the broker.", codec.DeadLetterPrefix+r.Group)
		case r.State == model.Returned:
			notes.Add("The next retry for %s.", r.Group)
		case r.Group == "" || r.isPassed() || r.overdue != nil:
		case r.Invisible > 0 && r.State != model.Working:
		case r.Invisible > 0:
			notes.Add("An acknowledgement from %s.", r.Group)
		default:
			notes.Add("An offset commit of %s past it. Commits come every 5 s, and never from a broadcast group.", r.Group)
		}
	}
	if s.untold > 0 {
		notes.Add("%d more steps: a story has at most %d.", s.untold, maxSteps)
	}
	return prose.Strings(notes)
}
