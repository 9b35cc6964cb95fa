package text

import (
	"io"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"rmqsniff/internal/textfmt"
)

// Style is one colour and any number of attributes, joined with |.
type Style uint8

// The colours are among the terminal's own 16, which its theme makes readable on its
// background. None carries meaning alone: a mark or a word always goes with it.
const (
	Plain Style = iota
	Accent
	Warn
	Bad
	Sent
	Delivered

	colourBits Style = 7
)

// The attributes.
const (
	Bold Style = (colourBits + 1) << iota
	Dim
	Reverse
	Underline

	styleCount = 2 * Underline
)

// Colour returns the style without its attributes.
func (s Style) Colour() Style { return s & colourBits }

func (s Style) has(attribute Style) bool { return s&attribute != 0 }

// Lipgloss returns the style in the form that lipgloss and bubbles take.
func (s Style) Lipgloss() lipgloss.Style { return lipglossStyles[s] }

// OfTone returns the style that shows a tone.
func OfTone(tone textfmt.Tone) Style {
	switch tone {
	case textfmt.Dim:
		return Dim
	case textfmt.Warn:
		return Warn
	case textfmt.Bad:
		return Bad
	case textfmt.Bold:
		return Bold
	}
	return Plain
}

var ansiColours = map[Style]lipgloss.Color{
	Accent:    "6",
	Warn:      "3",
	Bad:       "1",
	Sent:      "2",
	Delivered: "5",
}

var lipglossStyles = makeLipglossStyles()

func makeLipglossStyles() []lipgloss.Style {
	// The profile is fixed, because under NO_COLOR lipgloss would drop the attributes
	// too. Package terminal takes the colours out where they are not wanted.
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)

	styles := make([]lipgloss.Style, styleCount)
	for s := range styleCount {
		style := renderer.NewStyle().
			Bold(s.has(Bold)).
			Faint(s.has(Dim)).
			Reverse(s.has(Reverse)).
			Underline(s.has(Underline))
		if colour, ok := ansiColours[s.Colour()]; ok {
			style = style.Foreground(colour)
		}
		styles[s] = style
	}
	return styles
}
