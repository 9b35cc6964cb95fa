package filterbar

import (
	"slices"
)

// history is the filters that were accepted, the oldest first.
type history struct {
	filters []string
	// at is the place of the one that is shown, or len(filters) for the draft.
	at    int
	draft string
}

func (h *history) rewind() { h.at = len(h.filters) }

func (h *history) add(expression string) {
	const kept = 100
	if expression == "" {
		return
	}
	h.filters = slices.DeleteFunc(h.filters, func(old string) bool { return old == expression })
	h.filters = append(h.filters, expression)
	h.filters = h.filters[max(0, len(h.filters)-kept):]
}

// step goes back or forth, and returns what to show in place of typed.
func (h *history) step(by int, typed string) string {
	if h.at == len(h.filters) {
		h.draft = typed
	}
	all := append(slices.Clone(h.filters), h.draft)
	h.at = max(0, min(h.at+by, len(h.filters)))
	isShownAlready := all[h.at] == typed
	if by < 0 && h.at > 0 && isShownAlready {
		h.at--
	}
	return all[h.at]
}
