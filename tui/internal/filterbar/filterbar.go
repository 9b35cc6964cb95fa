// Package filterbar holds the display filter, and edits it. Each key that leaves a good filter applies it.
package filterbar

import (
	"errors"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	"rmqsniff/tui/internal/input"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is the bar.
type Model struct {
	session *query.Session
	zone    *time.Location
	// text and filter are the last good filter, which is the one that applies.
	text   string
	filter *filter.Filter

	history history
	// edit is nil unless the user is typing.
	edit *edit
}

// edit is the state of one editing of the filter.
type edit struct {
	input input.Model
	// untouched says that the old filter is still selected, so that a new word replaces it.
	untouched bool
	mistake   *filter.Error
	// good is the good filters that the edit has gone through. The first is the one from before.
	good       []string
	completion completion
}

// New returns a bar without a filter. Times of day in filters are in zone.
func New(session *query.Session, zone *time.Location) *Model {
	return &Model{session: session, zone: zone}
}

// Text returns the filter that applies, as it was typed.
func (m *Model) Text() string { return m.text }

// Filter returns the filter that applies, or nil.
func (m *Model) Filter() *filter.Filter { return m.filter }

// Editing reports whether the bar has the keys.
func (m *Model) Editing() bool { return m.edit != nil }

// Set applies a filter. If it has a mistake, the old one stays.
func (m *Model) Set(expression string) error {
	expression = filter.Unwrap(expression) // so that more can be added to it
	if expression == m.text {
		return nil // the same compiled filter lets the work on it go on
	}
	return m.compile(expression)
}

func (m *Model) compile(expression string) error {
	compiled, err := filter.Compile(expression, m.zone)
	if err != nil {
		return err
	}
	m.text = strings.TrimSpace(expression)
	m.filter = compiled
	return nil
}

// SetZone changes the zone in which the filter's times of day are read.
func (m *Model) SetZone(zone *time.Location) {
	if zone != m.zone {
		m.zone = zone
		_ = m.compile(m.text) // it was good in the other zone
	}
}

// Edit gives the bar the keys.
func (m *Model) Edit() {
	m.edit = &edit{
		input:     input.New(m.text),
		untouched: m.text != "",
		good:      []string{m.text},
	}
	m.history.rewind()
}

type keyMap struct {
	Complete, CompleteBack key.Binding
	Earlier, Later         key.Binding
	Clear                  key.Binding
	Accept, Cancel         key.Binding
}

func (m *Model) keys() keyMap {
	hasCandidates := len(m.edit.completion.candidates) > 0
	hasHistory := len(m.history.filters) > 0
	return keyMap{
		Complete:     keys.When(hasCandidates, keys.New("complete", "tab")),
		CompleteBack: keys.When(hasCandidates, keys.New("the candidate before", "shift+tab")),
		Earlier:      keys.When(hasHistory, keys.New("{#key}history", "up")),
		Later:        keys.When(hasHistory, keys.New("a later filter", "down")),
		Clear:        keys.When(m.edit.input.Value() != "", keys.New("clear", "ctrl+u")),
		Accept:       keys.New("done", "enter"),
		Cancel:       keys.New("cancel", "esc"),
	}
}

// ShortHelp lists the keys that work while the filter is edited.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	return []key.Binding{k.Complete, k.Earlier, k.Clear, k.Accept, k.Cancel}
}

// Awaits reports whether a key asks to complete a value, while none that fits has been found yet.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	c := &m.edit.completion
	completes := msg.Type == tea.KeyTab || msg.Type == tea.KeyShiftTab
	return completes && len(c.candidates) == 0 && c.values.Loading()
}

// Update takes a key while the filter is edited. It reports whether the user cancelled, which brings the old filter back.
func (m *Model) Update(msg tea.KeyMsg) (action view.Action, cancelled bool) {
	k := m.keys()
	switch {
	case key.Matches(msg, k.Cancel):
		_ = m.Set(m.edit.good[0]) // it was good before
		m.finish()
		return nil, true
	case key.Matches(msg, k.Accept):
		return m.accept(), false
	case key.Matches(msg, k.Complete):
		m.complete(1)
	case key.Matches(msg, k.CompleteBack):
		m.complete(-1)
	case key.Matches(msg, k.Earlier):
		m.replace(m.history.step(-1, m.edit.input.Value()))
	case key.Matches(msg, k.Later):
		m.replace(m.history.step(1, m.edit.input.Value()))
	case key.Matches(msg, k.Clear):
		m.replace("")
	default:
		m.typed(msg)
	}
	return nil, false
}

func (m *Model) replace(value string) {
	m.edit.input = input.New(value)
	m.edit.untouched = false
	m.edit.completion.cycling = false
	m.try()
}

func (m *Model) typed(msg tea.KeyMsg) {
	e := m.edit
	beginsWord := msg.Type == tea.KeyRunes && strings.IndexAny(string(msg.Runes), " &|,") != 0
	if e.untouched && beginsWord {
		e.input = input.New("")
	}
	e.untouched = false
	e.completion.cycling = false
	if e.input.Update(msg) {
		m.try()
	}
}

// try applies what has been typed. After a mistake it goes back to the last filter that
// lacked the mistake: in "topc == a", "topc" was good only while it could be text to search for.
func (m *Model) try() {
	e := m.edit
	typed := e.input.Value()
	err := m.Set(typed)
	e.mistake, _ = errors.AsType[*filter.Error](err)
	if e.mistake == nil {
		e.good = append(e.good, typed)
		return
	}
	for len(e.good) > 1 {
		last := e.good[len(e.good)-1]
		holdsMistake := strings.HasPrefix(typed, last) && len(strings.TrimSpace(last)) > e.mistake.Start
		if !holdsMistake {
			break
		}
		e.good = e.good[:len(e.good)-1]
	}
	_ = m.Set(e.good[len(e.good)-1]) // it was good before
}

func (m *Model) accept() view.Action {
	e := m.edit
	switch {
	case e.mistake == nil:
		m.history.add(m.text)
		m.finish()
	case len(e.completion.candidates) > 0: // they stand where the message would
		return view.Notice{Line: text.New(text.Bad, "✗ "+e.mistake.Message.String())}
	}
	return nil
}

func (m *Model) finish() {
	m.edit.completion.values.Stop()
	m.edit = nil
}
