package list

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/view"
)

// KeyMap is the keys of every list.
type KeyMap struct {
	NextError, PreviousError key.Binding
	Find                     key.Binding
	NextHit, PreviousHit     key.Binding
	GoTo                     key.Binding
	Copy                     key.Binding
	Sort, SortByField        key.Binding
	Columns                  key.Binding
	Mark                     key.Binding
	Compare                  key.Binding
	hasMarks                 bool
}

// Keys returns the list's keys.
func (m *Model) Keys() KeyMap {
	works := !m.Empty() && !m.Grid.Blurred
	searched := works && m.search.filter != nil
	return KeyMap{
		NextError:     keys.When(works, keys.New("the next error, or if there is none, warning", "e")),
		PreviousError: keys.When(works, keys.New("the error before", "E")),
		Find:          keys.When(works, keys.New("search for text or by a filter, hiding nothing", "f")),
		NextHit:       keys.When(searched, keys.New("the next hit of a search", "n")),
		PreviousHit:   keys.When(searched, keys.New("the hit before", "N")),
		GoTo:          keys.When(works, keys.New("go to a record's number or a time", ":")),
		Sort:          keys.When(works && m.orders != nil, keys.New("sort by the next of time, latency and size", "s")),
		SortByField:   keys.When(works && m.orders != nil, keys.New("sort by a column or a field that you type", "S")),
		Columns:       keys.When(works && m.set.BuiltIn != nil, keys.New("choose the columns, from any fields", "C")),
		Mark:          keys.When(works, keys.New("mark the row for d, or take its mark away", "m")),
		Compare:       keys.When(works, keys.New("compare two marked rows, field by field", "d")),
		hasMarks:      len(m.marks) > 0,
		Copy:          keys.When(works, keys.New("copy the row", "y")),
	}
}

// All lists the keys for the help page.
func (k KeyMap) All() []key.Binding {
	return []key.Binding{
		keys.Pair(k.NextError, k.PreviousError, "the next error or warning, or the one before"),
		k.Find, keys.Pair(k.NextHit, k.PreviousHit, "the next hit, or the one before"), k.GoTo,
		k.Sort, k.SortByField, k.Columns, k.Mark, k.Compare, k.Copy,
	}
}

// Hints lists the keys for the footer, with a view's own among them in the order in which they matter.
func (k KeyMap) Hints(own ...key.Binding) []key.Binding {
	compare := keys.When(k.hasMarks, keys.Hint(k.Compare, "compare"))
	hints := []key.Binding{keys.Hint(k.NextHit, "next hit"), compare, keys.Hint(k.NextError, "{#key}error")}
	hints = append(hints, own...)
	return append(hints, keys.Hint(k.Sort, "sort"), keys.Hint(k.Find, "find"), keys.Hint(k.Columns, "columns"), keys.Hint(k.Mark, "mark"))
}

func (m *Model) press(msg tea.KeyMsg) view.Action {
	k := m.Keys()
	hitWithoutSearch := keys.When(!m.Empty(), keys.New("", "n", "N"))
	switch {
	case key.Matches(msg, k.NextError):
		m.seekError(forwards)
	case key.Matches(msg, k.PreviousError):
		m.seekError(backwards)
	case key.Matches(msg, k.NextHit):
		m.seekHit(forwards)
	case key.Matches(msg, k.PreviousHit):
		m.seekHit(backwards)
	case key.Matches(msg, k.Find, hitWithoutSearch):
		return view.Ask{Label: prose.Sprintf("Find:"), Hint: "text, or a filter", Accept: m.find}
	case key.Matches(msg, k.GoTo):
		return view.Ask{Label: prose.Sprintf("Go to:"), Hint: "a number, a time such as 03:12:05, or +90s from the start", Accept: m.goToTyped}
	case key.Matches(msg, k.Sort):
		m.sortByNext()
	case key.Matches(msg, k.SortByField):
		return m.askForOrder()
	case key.Matches(msg, k.Columns):
		return m.askForColumns()
	case key.Matches(msg, k.Mark):
		m.toggleMark()
	case key.Matches(msg, k.Compare):
		return m.compareMarked()
	case key.Matches(msg, k.Copy):
		return view.Copy{Text: m.Grid.SelectedText()}
	}
	return nil
}
