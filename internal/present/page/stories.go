package page

import (
	"slices"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/trace"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// maxBody is how much of a message's body a page shows.
const maxBody = 4 << 10

// Story is the life of a message that a finding names.
type Story struct {
	trace.Story
	// Name is the key or the id by which the finding names it.
	Name string
	// Body is the start of its body, if that was asked for.
	Body string
}

// Stories is a record.Sink that follows some messages.
type Stories struct {
	*model.Model
	audience *audience
	names    []string
	tracers  []*trace.Tracer // one for each name
	bodies   *bodies
}

// NewStories returns a sink for the Messages. It keeps their bodies only if asked to.
func (c *Contents) NewStories(withBodies bool) *Stories {
	names := c.Messages()
	s := &Stories{Model: model.New(model.Options{Memory: c.memory}), audience: c.audience, names: names, bodies: &bodies{wanted: names, byID: map[string]string{}}}
	for _, name := range names {
		s.tracers = append(s.tracers, trace.New(s.Model, nil, name))
	}
	if withBodies {
		s.Add(s.bodies, model.Messages)
	}
	return s
}

// Result returns a story for each name that was found. Of messages that share a key it takes the one to which most happened.
func (s *Stories) Result() []Story {
	var stories []Story
	for i, tracer := range s.tracers {
		told, _ := tracer.Stories()
		told = s.audience.narrowStories(told)
		if len(told) == 0 {
			continue
		}
		longest := slices.MaxFunc(told, func(a, b trace.Story) int { return len(a.Steps) - len(b.Steps) })
		stories = append(stories, Story{Story: longest, Name: s.names[i], Body: s.bodies.byID[longest.ID]})
	}
	return stories
}

// bodies keeps the start of the wanted messages' bodies.
type bodies struct {
	wanted []string
	byID   map[string]string
}

func (b *bodies) Step(step *model.Step) {
	const maxBodies = 500
	for i := range step.Moves {
		m := step.Moves[i].Message()
		if m == nil {
			continue
		}
		id := string(record.OwnID(m))
		if b.byID[id] != "" || len(b.byID) == maxBodies || !b.isWanted(m, id) {
			continue
		}
		body, err := m.Body()
		if err == nil {
			b.byID[id] = string(textfmt.Head(body, maxBody))
		}
	}
}

func (b *bodies) isWanted(m *codec.Message, id string) bool {
	return slices.ContainsFunc(b.wanted, func(name string) bool { return name == id || slices.Contains(m.Keys(), name) })
}
