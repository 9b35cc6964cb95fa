package run

import (
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether a file is one.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// IsCapableTerminal reports whether a file is a terminal that understands escape sequences.
func IsCapableTerminal(file *os.File) bool { return IsTerminal(file) && os.Getenv("TERM") != "dumb" }

// WantsColour reports whether standard output is to be coloured.
func WantsColour() bool { return IsCapableTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" }

// OutputWidth returns the width of the terminal on standard output, or 0 if there is none.
func OutputWidth() int {
	if !IsTerminal(os.Stdout) {
		return 0
	}
	width, _ := terminalSize()
	return width
}

func terminalSize() (width, height int) { return sizeOf(os.Stdout) }

func sizeOf(terminal *os.File) (width, height int) {
	const usualWidth, usualHeight = 80, 24
	width, height, _ = term.GetSize(int(terminal.Fd()))
	if width <= 0 || height <= 0 { // a container's terminal may have no size
		return usualWidth, usualHeight
	}
	return width, height
}
