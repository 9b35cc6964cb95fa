package tui

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	// longWait is when the user is told that keys are waiting, and Esc drops them.
	longWait = time.Second
	// maxWaitingKeys is more than anybody types ahead. Further ones come from a key that is held down, and are dropped.
	maxWaitingKeys = 4096
)

// typeahead holds keys and clicks in their order, while the first of them is for something that is still loading.
type typeahead struct {
	waiting []tea.Msg
	// since is when the first of them became the first.
	since time.Time
}

func (t *typeahead) add(msg tea.Msg) {
	pressed, isKey := msg.(tea.KeyMsg)
	switch {
	case isKey && pressed.Type == tea.KeyEsc && t.hasWaitedLong():
		t.waiting = nil
	case len(t.waiting) == 0:
		t.waiting = []tea.Msg{msg}
		t.since = time.Now()
	case len(t.waiting) < maxWaitingKeys:
		t.waiting = append(t.waiting, msg)
	}
}

// next takes out the first, unless there is none or it is a key that must wait.
func (t *typeahead) next(mustWait func(tea.KeyMsg) bool) (msg tea.Msg, ready bool) {
	if len(t.waiting) == 0 {
		return nil, false
	}
	msg = t.waiting[0]
	pressed, isKey := msg.(tea.KeyMsg)
	if isKey && mustWait(pressed) {
		return nil, false
	}
	t.waiting = t.waiting[1:]
	t.since = time.Now()
	return msg, true
}

func (t *typeahead) hasWaitedLong() bool {
	return len(t.waiting) > 0 && time.Since(t.since) > longWait
}
