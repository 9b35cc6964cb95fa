package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

// rect is a part of the screen.
type rect struct{ x, y, w, h int }

// top splits off the first rows, or as many as there are.
func (r rect) top(rows int) (top, rest rect) {
	rows = max(0, min(rows, r.h))
	return rect{r.x, r.y, r.w, rows}, rect{r.x, r.y + rows, r.w, r.h - rows}
}

func (r rect) bottom(rows int) (rest, bottom rect) { return r.top(r.h - rows) }

func (r rect) left(columns int) (left, rest rect) {
	columns = max(0, min(columns, r.w))
	return rect{r.x, r.y, columns, r.h}, rect{r.x + columns, r.y, r.w - columns, r.h}
}

// wide is the width from which panes stand side by side.
const wide = 110

// canvas is the screen being drawn. Within a row, draw from left to right.
type canvas struct {
	rows  []line
	zones []zone
}

// zone is where the mouse does something.
type zone struct {
	rect
	click func(row int)
	wheel func(rows int)
}

// put draws lines from the top of r, as far as they fit.
func (c *canvas) put(r rect, lines ...line) {
	for i, l := range lines[:min(len(lines), r.h)] {
		row := &c.rows[r.y+i]
		*row = join(row.fit(r.x), l.fit(r.w))
	}
}

// say fills r with sentences, where there is nothing else to show.
func (c *canvas) say(r rect, s style, sentences ...string) {
	lines := []line{nil}
	for _, sentence := range sentences {
		lines = append(lines, paragraph(blank(2), s, sentence, r.w-1)...)
	}
	c.put(r, lines...)
}

// pane draws a title, with a note at its right end, and returns the room under it.
func (c *canvas) pane(r rect, title line, note string, focused bool) rect {
	stroke, s := "─", dim
	if focused {
		stroke, s = "━", accent
	}
	if note != "" {
		note = " " + note + " "
	}
	left, right := join(text(s, stroke+" "), title, blank(1)), join(text(dim, note), text(s, stroke))
	rule := text(s, strings.Repeat(stroke, max(0, r.w-left.width()-right.width())))
	head, rest := r.top(1)
	c.put(head, spread(join(left, rule), right, r.w))
	return rest
}

// beside draws two things with a rule between them. The first gets that many columns.
func (c *canvas) beside(r rect, columns int, first, second func(rect)) {
	left, rest := r.left(columns)
	rule, right := rest.left(1)
	first(left)
	c.put(rule, append([]line{text(dim, "┬")}, slices.Repeat([]line{text(dim, "│")}, r.h)...)...)
	second(right)
}

// pager draws lines under a title, scrolled by p.
func (c *canvas) pager(r rect, title line, p *cursor, focused bool, lines []line) {
	p.page(len(lines), r.h-1)
	body := c.pane(r, title, p.more(len(lines)), focused)
	c.put(body, lines[p.at:]...)
	c.zones = append(c.zones, zone{rect: r, wheel: p.move})
}

// more says how many of so many lines lie below the window.
func (p *cursor) more(lines int) string {
	if below := lines - p.top - p.height; below > 0 && p.height > 0 {
		return fmt.Sprintf("↓ %d more", below)
	}
	return ""
}

func (c *canvas) mouse(event tea.MouseMsg) {
	const wheelRows = 3
	for _, z := range slices.Backward(c.zones) {
		switch {
		case event.Action != tea.MouseActionPress || event.X < z.x || event.X >= z.x+z.w || event.Y < z.y || event.Y >= z.y+z.h:
			continue
		case event.Button == tea.MouseButtonLeft && z.click != nil:
			z.click(event.Y - z.y)
		case event.Button == tea.MouseButtonWheelUp && z.wheel != nil:
			z.wheel(-wheelRows)
		case event.Button == tea.MouseButtonWheelDown && z.wheel != nil:
			z.wheel(wheelRows)
		default:
			continue
		}
		return
	}
}
