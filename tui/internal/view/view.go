// Package view is the contract between the browser and the views that fill its middle.
//
// State goes down as a Context, which is a copy. Wishes come up as an Action. No view
// holds a pointer to the browser or to another view.
package view

import (
	"github.com/charmbracelet/bubbles/help"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
)

// View is what fills the middle of the screen. Update, Refresh and Leave are called only
// from the program's Update. The other methods change nothing and start nothing.
type View interface {
	help.KeyMap
	Title() string
	// Update takes a key or a press of the mouse.
	Update(tea.Msg) Action
	// Refresh follows every message. It asks for what the view needs, takes in the
	// answers that have come, and lays the view out.
	Refresh(Context) Action
	// Leave stops the work that nobody would see while another view is shown.
	Leave()
	Tally() Tally
	// Export says what saving the view can write.
	Export() Export
	// View returns a block that fills the Context's area.
	View() string
}

// Export is what a view can be saved as. Any view can also be saved as the packets in its scope, or as the report.
type Export struct {
	// Listing is set if the view is a list of records or messages.
	Listing *query.Listing
	// Sheet is its rows as a table.
	Sheet *Sheet
	// Report says that the report is the nearest to what the view shows.
	Report bool
	// Body is set if the cursor is in one. Then that is what is saved.
	Body *words.Original
}

// Sheet is a table to be saved as CSV.
type Sheet struct {
	Names []string
	Rows  int
	// Cells is called in the background, for one row after the other.
	Cells func(row int) []cells.Cell
}

// Nested is a view with something inside it that Esc closes first.
type Nested interface {
	// BackHint says in a word or two what Back would do, or returns "" if there is nothing to close.
	BackHint() prose.Format
	Back()
}

// Loader is a view with parts that load by themselves, after its rows.
type Loader interface {
	// Awaits reports whether a key is for a part that is still loading. The key is then held until it is not.
	Awaits(tea.KeyMsg) bool
}

// Tally says how much a view shows, and how far the work on that is.
type Tally struct {
	Shown int
	// Of is how many there are without the filter, or 0 if that is not known.
	Of int
	// Unit counts the rows, as in "%d {frame|frames}".
	Unit    prose.Format
	Percent int
}

// String puts the tally into words.
func (t Tally) String() string {
	if t.Of > t.Shown {
		return prose.Sprintf("{#tally}%d of %s", t.Shown, prose.Textf(t.Unit, t.Of))
	}
	return prose.Sprintf(t.Unit, t.Shown)
}
