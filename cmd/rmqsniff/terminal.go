package main

import (
	"os"

	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// isCapableTerminal reports whether a file is a terminal that understands escape sequences.
func isCapableTerminal(file *os.File) bool { return isTerminal(file) && os.Getenv("TERM") != "dumb" }

func wantsColour() bool { return isCapableTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" }

func terminalSize() (width, height int) {
	const usualWidth, usualHeight = 80, 24
	width, height, _ = term.GetSize(int(os.Stdout.Fd()))
	if width <= 0 || height <= 0 { // a container's terminal may have no size
		return usualWidth, usualHeight
	}
	return width, height
}
