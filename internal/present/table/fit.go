package table

import (
	"slices"
	"strings"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

const (
	// leastProse is the narrowest that a last column of text is made. With less room it goes on a line of its own.
	leastProse = 24
	// foldIndent is where a row goes on, if it does not fit on one line.
	foldIndent = 4
)

// terminalWidth is that of the terminal on standard output, or 0.
var terminalWidth int

// SetTerminalWidth makes all text from now on fit a terminal. A width of 0 is a pipe's, which takes lines of any length.
func SetTerminalWidth(width int) { terminalWidth = width }

// TerminalWidth returns what SetTerminalWidth was given.
func TerminalWidth() int { return terminalWidth }

// fitting is how a table is made to fit a terminal. It first loses the counts that are all 0,
// then the spare columns in their order. What is still too wide is folded.
type fitting struct {
	width int // 0 in a pipe
	// spare lists the columns that may be left out, the least useful first.
	spare   []int
	omitted []bool
	// clips says that the last column is a preview, which is cut and not wrapped.
	clips bool
	// omittedHeadings names the columns that were left out although they had something to say.
	omittedHeadings []string
}

// Spare names the columns that a narrow terminal may leave out, the least useful first.
func (c *Columns) Spare(columns ...int) { c.fit.spare = columns }

// ClipLast makes a terminal cut the last column, in place of wrapping it.
func (c *Columns) ClipLast() { c.fit.clips = true }

// WriteOmitted names the columns that did not fit, if there are any.
func (c *Columns) WriteOmitted() {
	if len(c.fit.omittedHeadings) > 0 {
		note := prose.Sprintf("A wider terminal or a pipe also shows: %s.", prose.Series(c.fit.omittedHeadings...))
		WriteLine(c.out, "", note)
	}
}

// omitColumns leaves out columns until the rows that are held fit.
func (c *Columns) omitColumns() {
	for i := range c.align {
		if c.neededWidth() > c.fit.width && c.holdsOnlyZeros(i) {
			c.fit.omitted[i] = true
		}
	}
	var left []int
	for _, i := range c.fit.spare {
		if c.neededWidth() > c.fit.width && !c.fit.omitted[i] && c.widths[i] > 0 {
			c.fit.omitted[i] = true
			left = append(left, i)
		}
	}
	for _, i := range slices.Backward(left) { // a wide column may have made room for narrow ones that went before it
		c.fit.omitted[i] = false
		c.fit.omitted[i] = c.neededWidth() > c.fit.width
		if c.fit.omitted[i] && c.headed {
			c.fit.omittedHeadings = append(c.fit.omittedHeadings, string(c.held[0].cell(i)))
		}
	}
}

// holdsOnlyZeros reports whether a column counts something that never happened. Of a table that may go on, that is not known.
func (c *Columns) holdsOnlyZeros(i int) bool {
	isWhole := c.headed && !c.growing && len(c.held) > 1 && len(c.held) < sizingRows
	return isWhole && slices.Contains(c.counts, i) &&
		!slices.ContainsFunc(c.held[1:], func(r Row) bool { return i < len(r.ends) && string(r.cell(i)) != "0" })
}

func (c *Columns) neededWidth() int {
	needed := -gutter
	for i, width := range c.widths {
		if width > 0 && !c.fit.omitted[i] {
			needed += c.least(i, width) + gutter
		}
	}
	return needed
}

// least returns the room that a column of some width needs on a line.
func (c *Columns) least(i, width int) int {
	if i == len(c.align)-1 && c.align[i] == 'l' {
		return min(width, leastProse)
	}
	return width
}

// appendFitted is appendCells for a terminal. All rows fold before the same columns, so that they still line up.
func (c *Columns) appendFitted(line []byte, r *Row) []byte {
	begins := 0  // where the column does
	written := 0 // the width of the line so far
	folded := false
	for i := range r.ends {
		cell := string(r.cell(i))
		width := textfmt.Width(cell)
		c.widen(i, width)
		room := max(c.widths[i], width)
		if c.fit.omitted[i] || room == 0 {
			continue
		}
		if begins > foldIndent && begins+c.least(i, room) > c.fit.width {
			begins = foldIndent
			folded = true
		}
		start := begins
		if c.align[i] == 'r' && begins+room <= c.fit.width {
			start += room - width
		}
		begins += room + gutter
		if cell == "" {
			continue
		}
		if folded {
			line = append(line, '\n')
			written = 0
			folded = false
		}
		if c.fit.clips && i == len(c.align)-1 {
			cell = textfmt.Clip(cell, c.fit.width-start)
		}
		line = appendSpaces(line, start-written)
		line = appendWrapped(line, cell, start, c.fit.width)
		written = start + width
	}
	return line
}

// appendWrapped appends escaped text to a line that is indent wide, and indents its later lines as far.
func appendWrapped(line []byte, text string, indent, width int) []byte {
	for {
		head := textfmt.FirstLine(text, width-indent)
		text = strings.TrimLeft(text[len(head):], " ")
		if text == "" {
			return append(line, head...)
		}
		line = append(line, strings.TrimRight(head, " ")...)
		line = appendSpaces(append(line, '\n'), indent)
	}
}
