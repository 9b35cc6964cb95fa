// Package tree is the pane that shows the decoding of one record or message.
package tree

import (
	"slices"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/cursor"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/outline"
	"rmqsniff/tui/internal/text"
)

// Subject is what a tree shows. Without a source, its title says why there is none.
type Subject struct {
	outline.Source
	Title text.Line
	// Route says from where to where the record went. It follows the title if there is room.
	Route string
}

// Placement is where and how a tree is shown.
type Placement struct {
	Area    layout.Rect
	Focused bool
	// Zoomed shows bodies whole.
	Zoomed bool
	// Summarised adds the record's summary to the title, where the list has no room for it.
	Summarised bool
}

// Model is the pane.
type Model struct {
	session   *query.Session
	subject   Subject
	placement Placement
	cursor    cursor.Model
	folds     *outline.Folds
	outlines  *query.Memo[outline.Request, *outline.Outline]
	shown     *outline.Outline
	// loading says that shown is not yet the outline that was asked for.
	loading bool
	// chosen is the path of the node that the user moved to. The cursor finds it again in the next outline.
	chosen string
}

// New returns a tree that shows nothing yet.
func New(session *query.Session) *Model {
	m := &Model{session: session, folds: &outline.Folds{}}
	m.Release()
	return m
}

// Release lets go of the decoded record, which may be large. The next Show decodes it again.
func (m *Model) Release() {
	m.outlines = query.NewMemo(m.session, 0, outline.NewMaker(m.session).Make)
	m.shown = &outline.Outline{}
}

// SetSubject sets what to show from the next Show on.
func (m *Model) SetSubject(subject Subject) { m.subject = subject }

// Number returns that of the subject's record, or 0.
func (m *Model) Number() int64 { return m.subject.Number }

// Area returns where the pane is.
func (m *Model) Area() layout.Rect { return m.placement.Area }

// Outline returns what is shown, which is empty until the subject has been decoded.
func (m *Model) Outline() *outline.Outline { return m.shown }

// Selected returns the line under the cursor, or an empty one.
func (m *Model) Selected() outline.Line {
	if m.cursor.At() < len(m.shown.Lines) {
		return m.shown.Lines[m.cursor.At()]
	}
	return outline.Line{Node: &outline.Node{}}
}

// Loading reports whether the pane is on the screen, and waits for its outline.
func (m *Model) Loading() bool { return m.loading && !m.placement.Area.Empty() }

// Hide takes the pane off the screen.
func (m *Model) Hide() { m.placement = Placement{} }

// Show places the pane, and takes in its outline if that is ready.
func (m *Model) Show(placement Placement) {
	m.placement = placement
	m.loading = false
	if m.subject.Number == 0 {
		m.shown = &outline.Outline{}
	} else {
		m.load()
	}
	m.cursor.Resize(len(m.shown.Lines), placement.Area.Inside().Height)
}

// load asks for the outline. Until it is ready the old one stays, if that is of the same record.
func (m *Model) load() {
	request := outline.Request{
		Source:      m.subject.Source,
		Folds:       m.folds,
		Width:       m.placement.Area.Width - 1,
		WholeBodies: m.placement.Zoomed,
		DigestLines: digestLines(m.placement.Area),
	}
	m.outlines.Want(request)
	fresh, ready := m.outlines.Get(request)
	m.loading = !ready
	sameRecord := m.shown.Number == request.Number && m.shown.Message == request.Message
	switch {
	case ready && fresh != m.shown:
		m.replace(fresh)
	case !ready && !sameRecord:
		m.shown = &outline.Outline{}
	}
}

// digestLines returns how many lines a send's header may take, so that the start of its body is in view too.
func digestLines(area layout.Rect) int {
	const headings, most = 4, 6 // of the pane, the header, the message and the body
	return max(1, min((area.Height-headings)/2, most))
}

// replace shows another outline. Within a body the cursor keeps its line; elsewhere it goes to its node.
func (m *Model) replace(fresh *outline.Outline) {
	at := m.cursor.At()
	sameLine := fresh.Source == m.shown.Source && at < len(fresh.Lines) && fresh.Lines[at].Node == m.Selected().Node
	m.shown = fresh
	if sameLine {
		return
	}
	const searched = 1 << 14 // so that a key never waits for a search through a huge outline
	near := fresh.Lines[:min(len(fresh.Lines), searched)]
	found := slices.IndexFunc(near, func(l outline.Line) bool { return l.Path == m.chosen })
	m.cursor.Follow(max(0, found))
}

// View draws the pane.
func (m *Model) View() string {
	area := m.placement.Area
	if area.Empty() {
		return ""
	}
	var lines []text.Line
	if m.subject.Number != 0 && len(m.shown.Lines) == 0 {
		lines = append(lines, text.Indented(2, text.Dim, "decoding…"))
	}
	top, end := m.cursor.Window()
	for i := top; i < end; i++ {
		line := text.Join(text.Blank(1), m.shown.Lines[i].Text(m.shown.Width))
		if i == m.cursor.At() && m.placement.Focused {
			line = line.Fit(area.Width).Highlighted(text.Plain)
		}
		lines = append(lines, line)
	}
	return layout.Pane(area, m.title(), layout.Lines(area.Inside(), lines...))
}

func (m *Model) title() layout.Title {
	title := layout.Title{Text: m.subject.Title, Note: m.cursor.More(), Focused: m.placement.Focused}
	hasSummary := m.placement.Summarised && m.shown.Summary != ""
	if hasSummary {
		title.Text = text.Join(title.Text, text.New(text.Plain, "  "+m.shown.Summary))
	}
	if hasSummary && title.Note != "" { // the summary needs the room
		title.Note = "↓ " + textfmt.Commas(m.cursor.Below())
	}
	const borders = 6
	route := text.New(text.Dim, "  "+m.subject.Route)
	routeFits := title.Text.Width()+route.Width()+text.Width(title.Note)+borders <= m.placement.Area.Width
	if m.subject.Route != "" && routeFits {
		title.Text = text.Join(title.Text, route)
	}
	return title
}
