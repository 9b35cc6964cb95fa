package grid

import (
	"strings"

	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
)

// measure is what is known of a column's cells.
type measure struct {
	widest int
	// widestNumber is the width of the widest cell that is a number or an address, which cannot be shortened.
	widestNumber int
	// first is the first cell with any text, and varies says that another differed from it.
	first  string
	varies bool
}

func (m *measure) add(cell string) {
	m.widest = max(m.widest, text.Width(cell))
	m.addNumber(cell)
	if m.first == "" {
		m.first = cell
	}
	m.varies = m.varies || cell != "" && cell != m.first
}

// addNumber makes room for a cell only if it is a number, which may follow a sign or a word.
func (m *measure) addNumber(cell string) {
	if strings.Count(cell, " ") <= 2 && textfmt.IsNumber(cell[strings.LastIndexByte(cell, ' ')+1:]) {
		m.widestNumber = max(m.widestNumber, text.Width(cell))
		m.widest = max(m.widest, m.widestNumber)
	}
}
