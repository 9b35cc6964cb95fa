package text

import (
	"iter"
	"strings"

	"rmqsniff/internal/textfmt"
)

// Piece is one line of wrapped text. It is escaped already, and smaller than a Line.
type Piece struct{ escaped string }

// NewPiece escapes words that need no wrapping.
func NewPiece(words string) Piece { return Piece{escaped: textfmt.Escape(words)} }

// In gives the piece a style.
func (p Piece) In(style Style) Line { return Line{{text: p.escaped, style: style}} }

// Wrap escapes words and yields their lines. A line is broken after a space where one is near its end.
func Wrap(words string, width int) iter.Seq[Piece] {
	const widestCharacter = 4
	width = max(width, widestCharacter)
	return func(yield func(Piece) bool) {
		for source := range strings.Lines(words) {
			rest := textfmt.Escape(strings.TrimRight(source, "\r\n"))
			for {
				head := textfmt.FirstLine(rest, width)
				if !yield(Piece{escaped: head}) {
					return
				}
				rest = rest[len(head):]
				if rest == "" {
					break
				}
			}
		}
	}
}

// Paragraph wraps words after a caption, and indents the later lines as far.
func Paragraph(caption Line, style Style, words string, width int) []Line {
	var lines []Line
	indent := caption.Width()
	for piece := range Wrap(words, width-indent) {
		lines = append(lines, Join(caption, piece.In(style)))
		caption = Blank(indent)
	}
	return lines
}
