// Package browser is the screen of an open capture. It holds what the views share: the
// filter, the way of showing time and the way back. It passes keys to whatever has them,
// and carries out the actions that come back.
package browser

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/accounts"
	"rmqsniff/tui/internal/cluster"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/commands"
	"rmqsniff/tui/internal/comparison"
	"rmqsniff/tui/internal/connections"
	"rmqsniff/tui/internal/filterbar"
	"rmqsniff/tui/internal/findings"
	"rmqsniff/tui/internal/helppage"
	"rmqsniff/tui/internal/ladder"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/messages"
	"rmqsniff/tui/internal/picker"
	"rmqsniff/tui/internal/prompt"
	"rmqsniff/tui/internal/saver"
	"rmqsniff/tui/internal/statistics"
	"rmqsniff/tui/internal/statusbar"
	"rmqsniff/tui/internal/story"
	"rmqsniff/tui/internal/terminal"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Options is how the browser starts.
type Options struct {
	Terminal terminal.Terminal
	Filter   string
	Time     timefmt.Format
	// Slow is the latency from which a request is marked.
	Slow time.Duration
	// Columns are those of the list of commands.
	Columns []column.Column
	// FromStart says that the user came from the start screen, to which Esc leads back.
	FromStart bool
}

// Model is the screen.
type Model struct {
	session *query.Session
	options Options
	time    timefmt.Format
	// span is the range of time that all views are narrowed to.
	span query.Range
	// exit is set once the user has asked to leave.
	exit  *view.Exit
	bar   *filterbar.Model
	saver *saver.Model
	// pausedAt is the first record that a pause keeps off the screen, or 0.
	pausedAt int64

	commands *commands.Model
	findings *findings.Model
	tabs     []view.View
	current  view.View
	// refreshed is the view that was refreshed last. It is told when it is left.
	refreshed view.View
	trail     []place
	// cancelGoesBack says that the filter bar or the picker was opened by a jump, which cancelling undoes.
	cancelGoesBack bool

	// At most one of these is open, and has the keys.
	prompt prompt.Prompt
	picker *picker.Model
	help   *helppage.Model

	// unfinishedSince is when the view began to show a part of its rows, or zero if it has them all.
	unfinishedSince time.Time
	// notice stands in the status line until the next key.
	notice text.Line
	// These are as of the latest Refresh.
	areas  areas
	ctx    view.Context
	status statusbar.Model
}

// areas is the parts of the screen, from the top.
type areas struct {
	tabs, bar, banner, body, status, footer layout.Rect
}

// New returns the screen of a session. Call Refresh before anything else, and Close at the end.
func New(session *query.Session, options Options) *Model {
	m := &Model{
		session:  session,
		options:  options,
		time:     options.Time,
		bar:      filterbar.New(session, options.Time.Zone()),
		saver:    saver.New(session),
		commands: commands.New(session, options.Columns),
		findings: findings.New(session),
	}
	m.tabs = []view.View{
		m.commands,
		messages.New(session),
		connections.New(session),
		statistics.New(session),
		m.findings,
		cluster.New(session),
		accounts.New(session),
	}
	m.current = m.commands
	m.refreshed = m.commands
	m.setFilter(options.Filter)
	return m
}

// Close ends the session. It returns what the user should still know once the screen is gone.
func (m *Model) Close() (notes []string, err error) {
	status := m.session.Status()
	m.session.Close()
	m.saver.Refresh()
	told, err := m.saver.Told()
	if status.Err != nil {
		err = status.Err
	}
	return slices.Concat(prose.Strings(status.Warnings()), told), err
}

// Update takes a key or a press of the mouse. Call Refresh afterwards. If the user leaves, it says where to.
func (m *Model) Update(msg tea.Msg) *view.Exit {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		m.notice = nil
		m.press(msg)
	case tea.MouseMsg:
		m.mouse(msg)
	}
	return m.exit
}

func (m *Model) press(msg tea.KeyMsg) {
	switch {
	case m.prompt != nil:
		var action view.Action
		m.prompt, action = m.prompt.Update(msg)
		m.do(action)
	case m.bar.Editing():
		m.updateBar(msg)
	case m.picker != nil || m.help != nil:
		m.updatePopup(msg)
	case msg.Paste:
		m.editFilter()
		m.updateBar(msg)
	default:
		m.pressInView(msg)
	}
}

func (m *Model) mouse(msg tea.MouseMsg) {
	switch {
	case m.prompt != nil || m.bar.Editing():
	case m.picker != nil || m.help != nil:
		m.updatePopup(msg)
	case m.areas.bar.Clicked(msg):
		m.editFilter()
	case m.areas.banner.Clicked(msg):
		m.switchTo(m.findings)
	case m.areas.tabs.Clicked(msg):
		m.clickTab(msg.X)
	default:
		m.do(m.current.Update(msg))
	}
}

func (m *Model) updateBar(msg tea.KeyMsg) {
	action, cancelled := m.bar.Update(msg)
	m.do(action)
	if cancelled && m.cancelGoesBack {
		m.back()
	}
}

// updatePopup passes a message to the help page or the picker.
func (m *Model) updatePopup(msg tea.Msg) {
	if m.help != nil {
		if m.help.Update(msg) {
			m.help = nil
		}
		return
	}
	outcome := m.picker.Update(msg)
	m.setFilter(m.picker.Filter())
	if outcome != picker.StillOpen {
		m.picker.Close()
		m.picker = nil
	}
	if outcome == picker.Cancelled && m.cancelGoesBack {
		m.back()
	}
}

// do carries out what a view or a widget asks for.
func (m *Model) do(action view.Action) {
	switch action := action.(type) {
	case view.Notice:
		m.notice = action.Line
	case view.Copy:
		m.do(m.options.Terminal.Copy(action.Text))
	case view.Ask:
		m.prompt = prompt.NewText(action)
	case view.Confirm:
		m.prompt = prompt.NewChoice(action)
	case view.ShowFrames:
		m.lend(m.commands, action.Filter)
		m.commands.Reveal(action.Record)
	case view.ShowLadder:
		m.lend(ladder.New(m.session, action.Record), action.Filter)
	case view.SetRange:
		m.visit(m.current)
		m.span = action.Range
	case view.SaveAll:
		m.askToSaveAll()
	case view.Exit:
		m.exit = &action
	case view.Narrow:
		m.narrow(m.commands, action.Filter)
		m.commands.Reveal(0)
	case view.Refine:
		m.narrow(m.current, action.Filter)
	case view.Compare:
		m.visit(comparison.New(m.session, action))
	case view.ShowStory:
		m.visit(story.New(m.session, action.Message))
	}
}

func (m *Model) setFilter(expression string) {
	err := m.bar.Set(expression)
	if err != nil {
		m.notice = text.Failure(err)
	}
}

// Refresh follows every message. It takes in what has changed, and lays the screen out.
func (m *Model) Refresh(area layout.Rect) {
	m.areas.tabs, area = area.Top(1)
	m.areas.bar, area = area.Top(1)
	area, m.areas.footer = area.Bottom(1)
	area, m.areas.status = area.Bottom(1)
	m.areas.banner, m.areas.body = area.Top(m.bannerHeight())

	m.ctx = m.context()
	if m.picker != nil {
		m.ctx.Area = m.picker.Refresh(m.ctx.Scope, m.areas.body)
		m.ctx.Blurred = true
	}
	if m.help != nil {
		m.help.Refresh(m.areas.body)
	}
	if m.refreshed != m.current {
		m.refreshed.Leave()
		m.refreshed = m.current
	}
	m.do(m.current.Refresh(m.ctx))
	m.do(m.saver.Refresh())
	m.bar.Refresh()
	m.noteLoading()
	m.status = m.statusBar()
}

func (m *Model) context() view.Context {
	status := m.session.Status()
	ctx := view.Context{
		Area:      m.areas.body,
		Status:    status,
		Diagnosis: m.session.Diagnosis(),
		Scope:     query.Scope{Filter: m.bar.Filter(), Until: m.pausedAt, Range: m.span},
		Clock:     view.Clock{Format: m.time, Zero: status.First},
		Slow:      m.options.Slow,
		Live:      m.session.Source.Streaming() && !status.Ended,
	}
	if m.pausedAt != 0 {
		ctx.Diagnosis = m.ctx.Diagnosis
	}
	return ctx
}

func (m *Model) statusBar() statusbar.Model {
	first, last := m.session.Bounds()
	bar := statusbar.Model{
		Status:    m.ctx.Status,
		Streaming: m.session.Source.Streaming(),
		Zone:      m.time.Zone(),
		Gone:      first - 1,
		Paused:    m.pausedAt != 0,
		Withheld:  last - m.pausedAt + 1,
		Notice:    m.notice,
	}
	if bar.Notice == nil {
		bar.Notice = m.bar.Status()
	}
	if !m.areas.tabs.Wide() { // a wide screen has it beside the tabs
		bar.Name = m.session.Name
	}
	return bar
}
