package tui

import "slices"

// detail is the panes under a list: a tree for each half of an exchange, and the bytes of one.
type detail struct {
	browser *browser
	list    *list
	trees   []*tree
	hex     hexPane
	// focus is the pane that has the keys: a tree's place, onHex or onList.
	focus int
	// last is the tree whose bytes are shown.
	last             int
	zoomed, showsHex bool
}

const (
	onList = -1
	onHex  = 2
)

// subject is what a tree shows. Without a source, its title says why there is none.
type subject struct {
	source
	title line
	route string
}

func newDetail(b *browser, l *list, trees int) *detail {
	d := &detail{browser: b, list: l, focus: onList}
	for i := range trees {
		d.trees = append(d.trees, newTree(b, func() { d.focusOn(i) }, d.close))
	}
	l.entered, l.focus = d.next, d.close
	return d
}

func (d *detail) focused() bool { return d.focus != onList }

func (d *detail) close() { d.focus, d.zoomed = onList, false }

func (d *detail) focusOn(pane int) {
	if d.focus = pane; pane == onList {
		d.close()
		return
	}
	if d.list.hold(); pane != onHex {
		d.last = pane
	}
}

// panes lists those that can take the keys.
func (d *detail) panes() (panes []int) {
	if !d.zoomed {
		panes = append(panes, onList)
	}
	for i, t := range d.trees {
		if t.number != 0 {
			panes = append(panes, i)
		}
	}
	if d.showsHex {
		panes = append(panes, onHex)
	}
	return panes
}

func (d *detail) step(by int) {
	if panes := d.panes(); len(panes) > 0 {
		d.focusOn(panes[(slices.Index(panes, d.focus)+by+len(panes))%len(panes)])
	}
}

func (d *detail) next() { d.step(1) }

func (d *detail) toggleZoom() {
	if !d.focused() {
		d.focusOn(d.last)
	}
	d.zoomed = !d.zoomed
}

func (d *detail) toggleHex() {
	if d.showsHex = !d.showsHex; d.focus == onHex {
		d.focusOn(d.last)
	}
}

// message returns the place of the message that the cursor is in, if that is in a record's tree.
func (d *detail) message(number int64) int {
	if t := d.trees[d.last]; d.focused() && t.number == number {
		return t.message()
	}
	return 0
}

func (d *detail) keys() []binding {
	tree := d.trees[d.last]
	zoom := "zoom"
	if d.zoomed {
		zoom = "" // the footer has esc for it
	}
	return when(!d.list.empty(), slices.Concat(
		when(d.zoomed, bind("esc", "unzoom", "", d.toggleZoom)),
		when(d.focused(), bind("esc", "list", "", d.close)),
		when(d.showsHex, bind("esc", "no hex", "", d.toggleHex)),
		when(!d.focused(), bind("enter", "open", "go into the row's detail", d.next)),
		when(d.focused() && d.focus != onHex, tree.keys(d.toggleZoom)...),
		when(d.focus == onHex, d.hex.keys()...),
		when(d.focused(), bind("tab", "pane", "the next pane", d.next),
			bind("x", "hex", "show the frame's bytes, with the selected field's marked", d.toggleHex),
			bind("z", zoom, "zoom a pane, which also shows bodies whole", d.toggleZoom),
			bind("y", "copy", "copy the value or the body", tree.copy),
			bind("J", "", "in a pane: the next row of the list", func() { d.list.move(1) }),
			bind("K", "", "in a pane: the row before", func() { d.list.move(-1) })),
		always(bind("tab", "", "", d.next), bind("shift+tab", "", "", func() { d.step(-1) }), bind("z", "", "", d.toggleZoom), bind("x", "", "", d.toggleHex)),
	)...)
}

// split shares r between the list and the panes. On a small screen, what has the keys gets more.
func (d *detail) split(r rect) (list, panes rect) {
	const tooLow, tall = 10, 32
	switch {
	case d.zoomed:
		return r.top(0)
	case r.h < tooLow && !d.focused():
		return r.top(r.h)
	case r.h < tall && d.focused():
		return r.top(r.h / 5)
	case d.showsHex:
		return r.top(r.h * 2 / 5)
	}
	return r.top((r.h + 1) / 2)
}

// draw shows subjects. selected is the record under the list's cursor.
func (d *detail) draw(c *canvas, r rect, selected int64, subjects []subject) {
	for i, t := range d.trees {
		if t.subject = (subject{}); i < len(subjects) {
			t.subject = subjects[i]
		}
		if t.number == selected && !d.focused() {
			d.last = i
		}
	}
	if d.trees[d.last].number == 0 {
		d.last = len(d.trees) - 1 - d.last
	}
	if d.focused() && d.focus != onHex {
		d.focus = d.last
	}
	var hex rect
	if d.showsHex {
		r, hex = r.bottom(d.hexHeight(r))
	}
	tree := func(i int) func(rect) {
		return func(r rect) { d.trees[i].draw(c, r, d.focus == i, d.zoomed) }
	}
	switch {
	case len(subjects) == 1 || d.zoomed || d.showsHex && r.w < wide:
		tree(d.last)(r)
	case r.w >= wide:
		c.beside(r, r.w/2, tree(0), tree(1))
	default:
		first, second := r.top(d.firstHeight(r.h))
		tree(0)(first)
		tree(1)(second)
	}
	if d.showsHex {
		d.hex.draw(c, hex, d.trees[d.last], d.focus == onHex, func() { d.focusOn(onHex) })
	}
}

func (d *detail) hexHeight(r rect) int {
	if d.zoomed && d.focus == onHex {
		return r.h - 1
	}
	return r.h * 2 / 5
}

// firstHeight shares rows between two stacked trees.
func (d *detail) firstHeight(rows int) int {
	const glimpse = 3
	switch {
	case d.trees[0].number == 0:
		return 1
	case d.trees[1].number == 0:
		return rows - 1
	case d.focus == 0:
		return rows - max(glimpse, rows/5)
	case d.focus == 1:
		return max(glimpse, rows/5)
	}
	return (rows + 1) / 2
}
