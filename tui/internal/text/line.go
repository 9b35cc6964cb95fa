// Package text holds styled lines that are safe for a terminal. Text from the wire may
// hold escape sequences, and lipgloss would pass them on, so all text goes through New.
package text

import (
	"slices"
	"strings"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// span is escaped text in one style.
type span struct {
	text  string
	style Style
}

// Line is pieces of styled text, side by side. Its methods return new lines.
type Line []span

// New escapes words and gives them a style.
func New(style Style, words string) Line {
	return Line{{text: textfmt.Escape(words), style: style}}
}

// Words is New for our own words, in the user's language.
func Words(style Style, format prose.Format, args ...any) Line {
	return New(style, prose.Sprintf(format, args...))
}

// Indented is Words after some spaces.
func Indented(by int, style Style, format prose.Format, args ...any) Line {
	return New(style, strings.Repeat(" ", by)+prose.Sprintf(format, args...))
}

// Failure shows an error.
func Failure(err error) Line { return New(Bad, "✗ "+prose.Sprintf("%s", err)) }

// Blank returns that many spaces.
func Blank(width int) Line {
	return Line{{text: strings.Repeat(" ", max(width, 0))}}
}

// Join puts lines side by side.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Width returns the number of cells that words take once they are escaped.
func Width(words string) int { return textfmt.Width(textfmt.Escape(words)) }

// Width returns the number of cells that the line takes.
func (l Line) Width() int {
	width := 0
	for _, s := range l {
		width += textfmt.Width(s.text)
	}
	return width
}

// With adds attributes to the whole line.
func (l Line) With(attributes Style) Line {
	changed := slices.Clone(l)
	for i := range changed {
		changed[i].style |= attributes
	}
	return changed
}

// Highlighted turns the line into a bar of one colour, as under the cursor.
func (l Line) Highlighted(style Style) Line {
	changed := slices.Clone(l)
	for i := range changed {
		changed[i].style = style.Colour() | Reverse
	}
	return changed
}

// Emphasised makes the line bold and keeps its colours, as under the cursor of a pane without the focus.
func (l Line) Emphasised() Line {
	changed := slices.Clone(l)
	for i := range changed {
		changed[i].style = changed[i].style.Colour() | Bold
	}
	return changed
}

// Fit cuts or pads the line to exactly that width. A cut is shown by an ellipsis, and is never within a number.
func (l Line) Fit(width int) Line {
	if width <= 0 {
		return nil
	}
	have := l.Width()
	if have <= width {
		return Join(l, Blank(width-have))
	}

	var kept Line
	room := width - 1
	for _, s := range l {
		head, used := textfmt.Cut(s.text, room)
		if len(head) < len(s.text) {
			head = textfmt.TrimNumber(head)
			kept = append(kept, span{text: head + textfmt.Ellipsis, style: s.style})
			room -= textfmt.Width(head)
			break
		}
		kept = append(kept, s)
		room -= used
	}
	return Join(kept, Blank(room))
}

// Right is Fit with the padding on the left.
func (l Line) Right(width int) Line {
	return Join(Blank(width-l.Width()), l).Fit(width)
}

// Centred is Fit with the padding on both sides.
func (l Line) Centred(width int) Line {
	return Join(Blank((width-l.Width()+1)/2), l).Fit(width)
}

// Spread puts right at the right edge. If room is short, left is cut.
func Spread(left, right Line, width int) Line {
	return Join(left.Fit(width-right.Width()), right)
}

// Render returns the line as a terminal takes it.
func (l Line) Render() string {
	var rendered, run strings.Builder
	style := Plain
	flush := func() {
		if style == Plain {
			rendered.WriteString(run.String())
		} else if run.Len() > 0 {
			rendered.WriteString(style.Lipgloss().Render(run.String()))
		}
		run.Reset()
	}
	for _, s := range l {
		if s.style != style && s.text != "" {
			flush()
			style = s.style
		}
		run.WriteString(s.text)
	}
	flush()
	return rendered.String()
}

// Render returns lines as a terminal takes them, one below the other.
func Render(lines []Line) string {
	rendered := make([]string, len(lines))
	for i, l := range lines {
		rendered[i] = l.Render()
	}
	return strings.Join(rendered, "\n")
}
