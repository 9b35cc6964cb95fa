package browser

import (
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// firstLook is how long the first part of an unfinished view is shown before keys act on it. A key
// that comes sooner was typed for the whole. One that comes later is meant for what the user sees.
const firstLook = 500 * time.Millisecond

// Awaits reports whether a key is for something that is still loading, so that it would be lost or do the wrong thing.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	switch {
	case m.prompt != nil, m.help != nil:
		return false
	case m.bar.Editing():
		return m.bar.Awaits(msg)
	case m.picker != nil:
		return m.picker.Awaits(msg) || m.session.StillReadingFile() && m.isFirstLook()
	}
	k := m.keys()
	loader, hasParts := m.current.(view.Loader)
	if key.Matches(msg, k.Save) { // the cursor may be about to be in a body
		return m.isFirstLook() || hasParts && loader.Awaits(msg)
	}
	if keys.Among(msg, k.all()...) || msg.Paste {
		return false
	}
	tally := m.current.Tally()
	isBlank := tally.Percent == 0 || tally.Shown == 0 && tally.Percent < 100
	return isBlank || m.isFirstLook() || hasParts && loader.Awaits(msg)
}

func (m *Model) isFirstLook() bool {
	return !m.unfinishedSince.IsZero() && time.Since(m.unfinishedSince) < firstLook
}

// noteLoading keeps the time since which the view has been unfinished. It starts again while the view has nothing to show.
func (m *Model) noteLoading() {
	percent := m.current.Tally().Percent
	switch {
	case percent == 100 && !m.session.StillReadingFile():
		m.unfinishedSince = time.Time{}
	case percent == 0 || m.unfinishedSince.IsZero():
		m.unfinishedSince = time.Now()
	}
}

// SayKeysWait tells the user, until the next key is taken, that keys are being held.
func (m *Model) SayKeysWait() {
	m.status.Notice = text.Words(text.Warn, "your keys wait until this has loaded; Esc drops them")
}
