// Package story is the view of one message's life.
package story

import (
	"bufio"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/capture"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/trace"
	"rmqsniff/internal/present/ladder"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/pager"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is the view.
type Model struct {
	session *query.Session
	message query.Key
	ctx     view.Context
	stories view.Watch[query.Key, query.Stories]
	steps   []step
	table   *table.Model[step]
	// tableArea includes the table's title.
	tableArea layout.Rect
	notes     pager.Model
}

// step is a step of one of the stories. There are several stories where a batch's members share an id.
type step struct {
	trace.Step
	story *trace.Story
	place int
	time  string
}

// New returns the story of a message.
func New(session *query.Session, message query.Key) *Model {
	return &Model{
		session: session,
		message: message,
		table: table.New(table.Config[step]{
			Columns: columns(),
			ID:      func(s *step) string { return strconv.Itoa(s.place) },
			Tone:    func(s *step) textfmt.Tone { return s.Tone },
		}),
	}
}

func columns() []table.Column[step] {
	return []table.Column[step]{{
		Column: grid.Column{Title: "Time", Least: 14, Most: 14, Rank: 7, Quiet: true},
		Cell:   func(s *step) cells.Cell { return cells.String(s.time) },
	}, {
		Column: grid.Column{Title: "After", Least: 10, Most: 10, Rank: 8, Right: true},
		Name:   "after_ms",
		Cell:   func(s *step) cells.Cell { return table.Later(s.Time.Sub(s.story.Steps[0].Time)) },
	}, {
		Column: grid.Column{Title: "No", Least: 10, Most: 10, Rank: 9, Right: true, Quiet: true},
		Cell:   func(s *step) cells.Cell { return table.Number(s.Frame) },
	}, {
		Column: grid.Column{Title: "Client", Least: 24, Most: 36, Rank: 4},
		Cell: func(s *step) cells.Cell {
			client, _, _ := ladder.Rung(&s.Step)
			return cells.String(client)
		},
	}, {
		Column:  grid.Column{Least: 4, Most: 4, Rank: 2},
		Picture: true,
		Cell: func(s *step) cells.Cell {
			_, arrow, _ := ladder.Rung(&s.Step)
			return cells.String(arrow)
		},
	}, {
		Column: grid.Column{Title: "Broker", Least: 12, Most: 22, Rank: 3},
		Cell: func(s *step) cells.Cell {
			_, _, server := ladder.Rung(&s.Step)
			return cells.String(server)
		},
	}, {
		Column: grid.Column{Title: "What happened", Least: 28, Rank: 10},
		Cell:   func(s *step) cells.Cell { return cells.String(s.Text) },
	}}
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Story") }

// Leave implements view.View.
func (m *Model) Leave() { m.stories.Leave(m.ctx.Growing()) }

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	return view.Tally{Shown: len(m.steps), Unit: "%d {step|steps}", Percent: m.stories.Percent}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.table.Sheet()} }

func (m *Model) keys() table.KeyMap {
	k := m.table.Keys("the story's frames")
	k.Copy = keys.Hint(k.Copy, "copy the whole story")
	return k
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	return m.keys().Hints("frames")
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding { return [][]key.Binding{m.keys().All()} }

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	if keys.Pressed(msg, m.keys().Copy) {
		return view.Copy{Text: m.written()}
	}
	m.notes.Update(msg)
	return m.table.Update(msg, m.showFrames)
}

func (m *Model) showFrames(selected *step) view.Action {
	var numbers []int64
	for _, s := range m.steps {
		numbers = append(numbers, s.Frame)
	}
	return view.ShowFrames{Filter: view.OneOf("frame", numbers), Record: selected.Frame}
}

// written returns the stories as the trace command prints them.
func (m *Model) written() string {
	var written strings.Builder
	out := bufio.NewWriter(&written)
	stories := m.stories.Value
	ladder.WriteText(out, stories.List, stories.Unseen, timefmt.Clock{Format: m.ctx.Clock.Format}, false)
	out.Flush()
	return written.String()
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	newClock := ctx.Clock != m.ctx.Clock
	m.ctx = ctx
	newStories := m.stories.Ask(m.message, m.session.Trace)
	if newStories || newClock {
		m.steps = stepsOf(m.stories.Value.List, ctx.Clock)
		m.table.SetValues(m.steps)
	}
	selected := m.table.Selected()
	if selected == nil {
		return nil
	}

	const titleAndHeading, spareLine = 2, 1
	notes := m.notesOn(selected)
	most := max(ctx.Area.Height*3/5, ctx.Area.Height-len(notes)-1)
	above, below := ctx.Area.Top(min(len(m.steps)+titleAndHeading+spareLine, most))
	m.tableArea = above
	m.table.Show(above.Inside(), true)
	m.notes.Show(below, text.Words(text.Bold, "Record %s", selected.Frame), text.Render(notes))
	return nil
}

func stepsOf(stories []trace.Story, clock view.Clock) []step {
	var steps []step
	var previous capture.Time
	for i := range stories {
		for _, s := range stories[i].Steps {
			steps = append(steps, step{Step: s, story: &stories[i], place: len(steps), time: clock.After(s.Time, previous)})
			previous = s.Time
		}
	}
	return steps
}

func (m *Model) notesOn(s *step) []text.Line {
	width := m.ctx.Area.Width
	client, arrow, server := ladder.Rung(&s.Step)
	lines := text.Paragraph(text.Blank(2), text.OfTone(s.Tone), client+" "+arrow+" "+server+": "+s.Text, width)
	if !m.stories.Done() {
		return lines
	}
	lines = append(lines, text.Indented(2, text.Bold, ladder.UnseenHeading))
	for _, note := range slices.Concat(s.story.Unseen, m.stories.Value.Unseen) {
		lines = append(lines, text.Paragraph(text.New(text.Dim, "  - "), text.Plain, note, width)...)
	}
	return lines
}

// View implements view.View.
func (m *Model) View() string {
	selected := m.table.Selected()
	switch {
	case selected == nil && m.stories.Done():
		return layout.Sentences(m.ctx.Area, text.Plain, prose.Sprintf("This message has no key and no id by which to follow it."))
	case selected == nil:
		return layout.Sentences(m.ctx.Area, text.Dim, prose.Sprintf("Looking…"))
	}
	title := layout.Title{Text: text.New(text.Bold, ladder.Title(selected.story)), Focused: true}
	return layout.Stack(layout.Pane(m.tableArea, title, m.table.View()), m.notes.View())
}
