// Package tui is the browser. It and the packages under it are the only ones that use
// Bubble Tea and lipgloss. It draws what package query works out, and never waits for it.
//
// Every message takes the same two steps, both within Update. First it goes to the widget
// that has the keys, which changes its own state and may return a view.Action. Then Refresh
// goes down from the root: each widget asks query for what it needs, takes in the answers
// that have come, and is given its area. View only draws what those two steps left.
package tui

import (
	"cmp"
	"errors"
	"os"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/locale"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/commands"
	"rmqsniff/tui/internal/start"
	"rmqsniff/tui/internal/terminal"
)

// Config is what the command line tells the browser.
type Config struct {
	// Session is what to browse. Without one the start screen is shown, and Open
	// is called with the user's choice: an interface, a file, or neither for the demo.
	Session *query.Session
	Open    func(iface, file string) (*query.Session, error)
	Filter  string
	Time    timefmt.Format
	// Slow is the latency from which a request is marked, or 0 for the usual one.
	Slow time.Duration
	// Columns names those of the list of commands, or is empty. See CheckColumns.
	Columns string
	// Say is given, once the terminal is restored, what should outlast the screen.
	Say func(string)
}

const (
	// framesPerSecond puts a key on the screen within 8 ms of being handled.
	framesPerSecond = 120
	// heapGrowth is how far the heap grows between collections, in percent. Most of it is
	// the history's rows, which have no pointers and so cost the collector nothing.
	heapGrowth = 40
)

// CheckColumns says what is wrong with a list of columns, if anything is. The names are
// those of built-in columns or of fields. A list that begins with + adds to the standard one.
func CheckColumns(names string) error {
	_, err := commands.Columns.Parse(names)
	return err
}

// Run takes over the terminal until the user quits. It closes the session.
func Run(config Config) error {
	debug.SetGCPercent(heapGrowth)
	output := terminal.Terminal{
		Out:      os.Stdout,
		NoColour: os.Getenv("NO_COLOR") != "",
		Charset:  locale.CharsetOf(os.Getenv),
	}
	m := newModel(config, output, start.Offers)

	program := tea.NewProgram(m,
		tea.WithOutput(terminal.Output(os.Stdout, output.Charset)),
		tea.WithAltScreen(),
		tea.WithMouseCellMotion(),
		tea.WithFPS(framesPerSecond),
	)
	stop := quitOnHangup(program)
	defer stop()
	_, err := program.Run()
	if errors.Is(err, tea.ErrInterrupted) || terminalIsGone() {
		err = nil
	}

	m.closeBrowser()
	for _, note := range m.notes {
		config.Say(note)
	}
	return cmp.Or(err, m.failure)
}
