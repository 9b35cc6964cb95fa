package tui

// cursor is a place among some rows, and the window on them. Drawing tells it their number.
type cursor struct {
	at, top       int
	count, height int
	// moved, if set, is called when the user moves it.
	moved func()
}

// window keeps the cursor on a row, and in view.
func (c *cursor) window(count, height int) {
	c.count, c.height = count, max(height, 0)
	c.at = max(0, min(c.at, count-1))
	c.top = max(0, min(c.top, c.at, count-c.height), min(c.at-c.height+1, c.at))
}

// page is window for text that has no cursor of its own: at is its first line in view.
func (c *cursor) page(lines, height int) {
	c.window(max(1, min(lines, lines-height+1)), height)
	c.top = c.at
}

// end returns the row after the last in view.
func (c *cursor) end() int { return min(c.count, c.top+c.height) }

func (c *cursor) move(rows int) {
	if c.at = max(0, min(c.at+rows, c.count-1)); c.moved != nil && c.count > 0 {
		c.moved()
	}
}

func (c *cursor) turn(rows int) {
	c.top += rows
	c.move(rows)
}

// shift moves the cursor with a row whose place has changed. It stays where it was on the screen.
func (c *cursor) shift(to int) { c.at, c.top = to, c.top+to-c.at }

// clicked moves to a row of the window, and reports whether it was there already.
func (c *cursor) clicked(row int) (again bool) {
	if c.top+row >= c.count {
		return false
	}
	again = c.at == c.top+row
	c.move(c.top + row - c.at)
	return again
}

func (c *cursor) keys() []binding {
	return always(
		bind("down j", "", "down", func() { c.move(1) }),
		bind("up k", "", "up", func() { c.move(-1) }),
		bind("pgdown ctrl+f", "", "a page down", func() { c.turn(max(1, c.height-1)) }),
		bind("pgup ctrl+b", "", "a page up", func() { c.turn(-max(1, c.height-1)) }),
		bind("g home", "", "the first row", func() { c.move(-c.count) }),
		bind("G end", "", "the last row; live, follow the newest", func() { c.move(c.count) }),
	)
}
