// Package messages is the view of the messages that were sent and delivered.
package messages

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/explorer"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/list"
	"rmqsniff/tui/internal/outline"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/tree"
	"rmqsniff/tui/internal/view"
)

// Model is the view.
type Model struct {
	session  *query.Session
	explorer *explorer.Model
	list     *list.Model
	// filters holds, for the selected message, a filter for the frames that carry or name it.
	filters *query.Memo[query.Key, string]
}

// New returns the view.
func New(session *query.Session) *Model {
	standard, _ := columns.Parse(columns.Standard) // those are built in
	e := explorer.New(session, list.Config{
		Unit:    query.Messages,
		Set:     columns,
		Columns: standard,
		Orders:  []query.Order{query.ByLatency, bySize},
		Tone:    tone,
	})
	return &Model{session: session, explorer: e, list: e.List, filters: query.NewMemo(session, 0, framesFilter(session))}
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Messages") }

// Leave implements view.View.
func (m *Model) Leave() { m.explorer.Leave() }

// Tally implements view.View.
func (m *Model) Tally() view.Tally { return m.list.Tally("%d {message|messages}") }

// Awaits implements view.Loader.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	selected, _ := m.list.Selected()
	_, knowsFrames := m.filters.Get(selected)
	return key.Matches(msg, m.keys().Frames) && !knowsFrames || m.explorer.Awaits(msg)
}

// BackHint implements view.Nested.
func (m *Model) BackHint() prose.Format { return m.explorer.BackHint() }

// Back implements view.Nested.
func (m *Model) Back() { m.explorer.Back() }

// Export implements view.View.
func (m *Model) Export() view.Export { return m.explorer.Export() }

type keyMap struct {
	Trace, Frames, Read key.Binding
}

func (m *Model) keys() keyMap {
	onList := m.explorer.OnList()
	return keyMap{
		Trace:  keys.When(!m.list.Empty(), keys.New("the message's story", "t")),
		Frames: keys.When(onList, keys.New("the frames that carry or name the message", "enter")),
		Read:   keys.When(onList, keys.New("go into the message", "tab")),
	}
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	return m.explorer.Hints(keys.Hint(k.Trace, "trace"), keys.Hint(k.Frames, "frames"), keys.Hint(k.Read, "{#key}read"))
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return m.explorer.Help(k.Trace, k.Frames, k.Read)
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	k := m.keys()
	switch {
	case keys.Pressed(msg, k.Trace):
		m.list.Hold()
		selected, _ := m.list.Selected()
		return view.ShowStory{Message: selected}
	case keys.Pressed(msg, k.Frames):
		return m.showFrames()
	}
	action, clickedAgain := m.explorer.Update(msg)
	if clickedAgain {
		return m.showFrames()
	}
	return action
}

func (m *Model) showFrames() view.Action {
	selected, _ := m.list.Selected()
	frames, ready := m.filters.Get(selected)
	if !ready {
		return nil
	}
	m.list.Hold()
	return view.ShowFrames{Filter: frames, Record: selected.Number()}
}

// framesFilter returns what makes the filter for a message's frames.
func framesFilter(session *query.Session) func(query.Key) string {
	whole := session.Whole()
	return func(message query.Key) string {
		r, err := whole.Record(message.Number())
		if err == nil && message.Index() < len(r.Messages()) {
			own := &r.Messages()[message.Index()]
			for _, id := range [][]byte{own.SentID(), own.ID()} {
				if id != nil { // a search also finds the transaction's end and a send-back
					return filter.Quoted(string(id))
				}
			}
		}
		return fmt.Sprint("frame == ", message.Number())
	}
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	action := m.explorer.Refresh(ctx, m.subjects)
	if selected, ok := m.list.Selected(); ok {
		m.filters.Want(selected)
	}
	return action
}

func (m *Model) subjects(row query.Key) []tree.Subject {
	head, _ := m.session.Head(row.Number())
	return []tree.Subject{{
		Source: outline.Source{Number: row.Number(), Message: row.Index()},
		Title:  text.Words(text.Bold, "Message %d of %d in record %s", row.Index()+1, head.Messages, row.Number()),
	}}
}

// View implements view.View.
func (m *Model) View() string { return m.explorer.View("messages") }
