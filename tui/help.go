package tui

import (
	"slices"
	"strings"
)

// help lists the keys of the view that it was opened from, and shows how filters look.
type help struct {
	browser *browser
	scroll  cursor
}

var filterExamples = [][2]string{
	{"310   10,310   send", "request codes, names or families, with their responses"},
	{`order-1042   "no route"`, "text anywhere: keys, ids, remarks, bodies"},
	{"topic == orders", "also != < > contains matches; tab completes"},
	{"send && latency > 100ms", "join with && || ! and parentheses"},
	{"status == error", "or warning, empty, ok"},
	{"unanswered", "requests that got no response"},
	{"ip == 10.20.0.0/16", "either end; also port, client, server"},
	{"time >= 03:12:05", "in the zone that is shown"},
	{"property.TAGS == paid", "also header.NAME and message.keys"},
}

var marks = [][2]string{
	{"✗", "an error, or no response"},
	{"!", "a warning, 1 s or slower, or damage to the capture"},
	{"held", "a long poll, which waits on purpose; dim if nothing came"},
	{"mouse", "the wheel scrolls and a click selects; hold shift to select text"},
}

func (h *help) keys() []binding {
	keys := h.scroll.keys()
	if h.scroll.count > 1 {
		keys[0].hint = "more"
	}
	return append(keys, bind("esc q ? enter", "close", "", func() { h.browser.help = nil }))
}

// entries lists bindings as keys and what they do.
func entries(bindings []binding) (listed [][2]string) {
	for _, b := range bindings {
		if entry := [2]string{strings.Join(b.labels(), " "), b.help}; b.help != "" && !slices.Contains(listed, entry) {
			listed = append(listed, entry)
		}
	}
	return listed
}

func helpSection(heading string, entries [][2]string, width int) []line {
	if len(entries) == 0 {
		return nil
	}
	keys := 0
	for _, entry := range entries {
		keys = max(keys, text(plain, entry[0]).width())
	}
	lines := []line{text(bold, " "+heading)}
	for _, entry := range entries {
		lines = append(lines, paragraph(text(accent, "   "+entry[0]).fit(keys+5), plain, entry[1], width)...)
	}
	return append(lines, nil)
}

func (h *help) draw(c *canvas, r rect) {
	b, width := h.browser, r.w
	if r.w >= wide {
		width = r.w / 2
	}
	moving := entries(h.scroll.keys())
	own := func(off bool) [][2]string {
		listed := entries(slices.DeleteFunc(b.view.keys(), func(k binding) bool { return k.off != off }))
		return slices.DeleteFunc(listed, func(entry [2]string) bool { return slices.Contains(moving, entry) })
	}
	everywhere := entries(slices.Concat(b.filterKeys(), b.generalKeys(), b.model.keys()))
	now, later := helpSection(b.view.title(), own(false), width), helpSection(b.view.title()+", in another pane or on another row", own(true), width)
	later = append(later, helpSection("Moving", moving, width)...)
	right := slices.Concat(helpSection("Everywhere", everywhere, width), helpSection("Filters", filterExamples, width), helpSection("Marks", marks, width))
	left, lines := slices.Concat(now, later), slices.Concat(now, right, later)
	if r.w >= wide {
		lines = make([]line, max(len(left), len(right)))
		copy(lines, left)
		for i, l := range right {
			lines[i] = join(lines[i].fit(width), l)
		}
	}
	c.pager(r, text(bold, "Help"), &h.scroll, true, lines)
}
