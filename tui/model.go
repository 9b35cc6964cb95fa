package tui

import (
	"cmp"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/describe"
	"rmqsniff/tui/internal/browser"
	"rmqsniff/tui/internal/commands"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/start"
	"rmqsniff/tui/internal/terminal"
	"rmqsniff/tui/internal/view"
)

// model is the root. It shows the start screen or the browser.
type model struct {
	config   Config
	terminal terminal.Terminal
	area     layout.Rect

	// start is nil unless the program began without a source.
	start  *start.Model
	offers func() []start.Offer
	// session and browser are nil while the start screen is shown.
	session *query.Session
	browser *browser.Model
	typed   typeahead

	// notes and failure are for when the terminal has been restored.
	notes   []string
	failure error
}

type (
	// changedMsg says that a session may have something new to show.
	changedMsg struct{ session *query.Session }
	// failedMsg says that work in the background has panicked.
	failedMsg struct{ err error }
)

func newModel(config Config, output terminal.Terminal, offers func() []start.Offer) *model {
	m := &model{config: config, terminal: output, offers: offers}
	if config.Session == nil {
		m.start = start.New(offers())
	} else {
		m.browse(config.Session)
	}
	m.refresh()
	return m
}

func (m *model) browse(session *query.Session) {
	columns, _ := commands.Columns.Parse(cmp.Or(m.config.Columns, commands.Columns.Standard)) // the caller has checked them
	m.session = session
	m.browser = browser.New(session, browser.Options{
		Terminal:  m.terminal,
		Filter:    m.config.Filter,
		Time:      m.config.Time,
		Slow:      cmp.Or(m.config.Slow, describe.Slow),
		Columns:   columns,
		FromStart: m.start != nil,
	})
}

func (m *model) closeBrowser() {
	if m.browser == nil {
		return
	}
	notes, err := m.browser.Close()
	m.notes = append(m.notes, notes...)
	m.failure = cmp.Or(m.failure, err)
	m.session = nil
	m.browser = nil
}

// listen waits for news of a session. Its pause keeps the screen from being drawn for each packet.
func listen(session *query.Session) tea.Cmd {
	return func() tea.Msg {
		pause := 30 * time.Millisecond
		if session.Source.Streaming() && !session.Status().Ended {
			pause = 60 * time.Millisecond
		}
		time.Sleep(pause)
		select {
		case <-session.Changed:
			return changedMsg{session: session}
		case err := <-session.Failed:
			return failedMsg{err: err}
		}
	}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	if m.session == nil {
		return nil
	}
	return listen(m.session)
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.session != nil {
		m.session.StartWaitBudget()
	}
	var command tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return m, tea.Batch(m.press(msg), m.takeTyped())
	case tea.MouseMsg:
		if msg.Action != tea.MouseActionPress {
			return m, nil
		}
		m.typed.add(msg)
		return m, m.takeTyped()
	case tea.WindowSizeMsg:
		m.area = layout.Rect{Width: msg.Width, Height: msg.Height}
	case tea.ResumeMsg:
		command = tea.EnableMouseCellMotion
	case changedMsg:
		if msg.session == m.session { // and not one that has been closed
			command = listen(m.session)
		}
	case failedMsg:
		m.failure = msg.err
		command = tea.Quit
	}
	m.refresh()
	return m, tea.Batch(command, m.takeTyped())
}

// press acts at once on the keys that work whatever is on the screen, and puts the others in line.
func (m *model) press(msg tea.KeyMsg) tea.Cmd {
	var batch []tea.Cmd
	for _, pressed := range terminal.Separate(msg) {
		command := terminal.Keys().Command(pressed)
		if command == nil {
			m.typed.add(pressed)
		}
		batch = append(batch, command)
	}
	return tea.Batch(batch...)
}

// takeTyped takes keys one by one, because what a key does depends on what the one before brought to the screen.
// It stops at one that has to wait for that.
func (m *model) takeTyped() tea.Cmd {
	mustWait := func(pressed tea.KeyMsg) bool { return m.browser != nil && m.browser.Awaits(pressed) }
	var batch []tea.Cmd
	for {
		msg, ready := m.typed.next(mustWait)
		if !ready {
			break
		}
		batch = append(batch, m.pass(msg))
		m.refresh()
	}
	if m.typed.hasWaitedLong() {
		m.browser.SayKeysWait()
	}
	return tea.Batch(batch...)
}

// pass hands a key or a press of the mouse to the screen that is shown.
func (m *model) pass(msg tea.Msg) tea.Cmd {
	if m.browser != nil {
		return m.follow(m.browser.Update(msg))
	}
	chosen, command := m.start.Update(msg)
	if chosen == nil {
		return command
	}
	session, err := m.config.Open(chosen.Interface, chosen.File)
	if err != nil {
		m.start.Refuse(err)
		return nil
	}
	m.browse(session)
	return listen(session)
}

// follow goes where the user has left the browser for, if anywhere.
func (m *model) follow(exit *view.Exit) tea.Cmd {
	switch {
	case exit == nil:
		return nil
	case !exit.ToStart:
		m.typed = typeahead{}
		return tea.Quit
	}
	m.closeBrowser()
	m.failure = nil // the status line has shown it
	m.start = start.New(m.offers())
	return nil
}

func (m *model) refresh() {
	if m.browser != nil {
		m.browser.Refresh(m.area)
	} else {
		m.start.Refresh(m.area)
	}
}

// View implements tea.Model.
func (m *model) View() string {
	if m.browser != nil {
		return m.terminal.Adapt(m.browser.View())
	}
	return m.terminal.Adapt(m.start.View())
}
