package browser

import (
	"slices"
	"strconv"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/helppage"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/picker"
	"rmqsniff/tui/internal/terminal"
)

// keyMap is the keys that work in every view. No view uses any of them.
type keyMap struct {
	Back          key.Binding
	Filter, Codes key.Binding
	Pause         key.Binding
	Time          key.Binding
	Tabs          []key.Binding
	Save          key.Binding
	Help, Quit    key.Binding
}

func (m *Model) keys() keyMap {
	k := keyMap{
		Back:   keys.When(m.wayBack().take != nil, keys.New("go back, step by step; then clear the filter", "esc")),
		Filter: keys.New("type a filter", "/"),
		Codes:  keys.New("pick request codes to show", "c"),
		Pause:  keys.When(m.ctx.Live || m.pausedAt != 0, keys.New("live: pause the screen, or resume; the capture goes on", " ")),
		Time:   keys.New("time as local, UTC, relative or delta", "T"),
		Save:   keys.New("save packets, JSON, CSV, the report, or a body", "w"),
		Help:   keys.New("this help", "?", "f1"),
		Quit:   keys.New("go back; from the first view, quit", "q"),
	}
	for i := range m.tabs {
		k.Tabs = append(k.Tabs, keys.New("", strconv.Itoa(i+1)))
	}
	return k
}

func (m *Model) pressInView(msg tea.KeyMsg) {
	k := m.keys()
	tab := slices.IndexFunc(k.Tabs, func(b key.Binding) bool { return key.Matches(msg, b) })
	switch {
	case tab >= 0:
		m.switchTo(m.tabs[tab])
	case key.Matches(msg, k.Back):
		m.wayBack().take()
	case key.Matches(msg, k.Filter):
		m.editFilter()
	case key.Matches(msg, k.Codes):
		m.goWhereFilterApplies()
		m.picker = picker.New(m.session, m.bar.Text())
	case key.Matches(msg, k.Pause):
		m.togglePause()
	case key.Matches(msg, k.Time):
		m.cycleTime()
	case key.Matches(msg, k.Save):
		m.askToSave()
	case key.Matches(msg, k.Help):
		m.help = helppage.New(m.current.Title(), m.current.FullHelp(), k.help())
	case key.Matches(msg, k.Quit):
		m.backOrQuit()
	default:
		m.do(m.current.Update(msg))
	}
}

// help lists the keys for the help page, which need not name each tab or what every terminal knows.
func (k keyMap) help() []key.Binding {
	return []key.Binding{k.Back, k.Filter, k.Pause, k.Codes, k.Time, k.Save, k.Help, k.Quit}
}

func (k keyMap) all() []key.Binding {
	return slices.Concat(
		[]key.Binding{k.Back, k.Filter, k.Pause, k.Codes, k.Time},
		k.Tabs,
		[]key.Binding{k.Save, k.Help, k.Quit},
		terminal.Keys().All(),
	)
}

// footer draws the keys that work now. The early ones are kept on a narrow screen.
func (m *Model) footer() string {
	width := m.areas.footer.Width
	switch {
	case m.prompt != nil:
		return keys.Footer(width, m.prompt.ShortHelp())
	case m.bar.Editing():
		return keys.Footer(width, m.bar.ShortHelp())
	case m.picker != nil:
		return keys.Footer(width, m.picker.ShortHelp())
	case m.help != nil:
		return keys.Footer(width, m.help.ShortHelp())
	}

	k := m.keys()
	var pause prose.Format = "pause"
	if m.pausedAt != 0 {
		pause = "resume"
	}
	inPane := m.current == m.commands && m.commands.InPane() // its own keys need the room
	early := []key.Binding{
		keys.Hint(k.Back, m.wayBack().hint),
		keys.When(!inPane, keys.Hint(k.Filter, "{#key}filter")),
		keys.Hint(k.Pause, pause),
	}
	hints := slices.Concat(early, m.current.ShortHelp(), []key.Binding{keys.Hint(k.Codes, "{#key}codes")})
	quit := keys.When(!m.wayBack().isInside, keys.Hint(k.Quit, "quit"))
	return keys.Footer(width, hints, keys.Hint(k.Save, "save"), keys.Hint(k.Help, "help"), quit)
}

func (m *Model) editFilter() {
	m.goWhereFilterApplies()
	m.bar.Edit()
}

func (m *Model) togglePause() {
	if m.pausedAt != 0 {
		m.pausedAt = 0
		return
	}
	_, last := m.session.Bounds()
	m.pausedAt = last + 1
}
