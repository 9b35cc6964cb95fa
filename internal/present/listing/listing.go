// Package listing prints the program's own tables: its fields, and the codes that it knows.
package listing

import (
	"bufio"
	"io"
	"strings"

	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/textfmt/spelling"
)

// Listing is a table whose rows can be picked by a word.
type Listing struct {
	Columns []table.Column
	// Words lists those that pick a row.
	Words func() []string

	what prose.Format
	// rows returns those that a word in lower case picks. The empty word picks all.
	rows func(word string) [][]table.Cell
}

// Pick returns the rows of each word in turn, or all rows if there is no word.
func (l *Listing) Pick(words []string) ([][]table.Cell, error) {
	if len(words) == 0 {
		return l.rows(""), nil
	}
	var found [][]table.Cell
	for _, word := range words {
		rows := l.rows(strings.ToLower(word))
		if len(rows) == 0 {
			return nil, l.notFound(word)
		}
		found = append(found, rows...)
	}
	return found, nil
}

func (l *Listing) notFound(word string) error {
	nearest := spelling.Nearest(word, l.Words())
	if nearest == "" {
		return prose.Errorf("no %s matches %q", l.what, word)
	}
	return prose.Errorf("no %s matches %q; did you mean %s?", l.what, word, nearest)
}

// Write prints rows as a whole table.
func Write(w io.Writer, format table.Format, columns []table.Column, rows [][]table.Cell) error {
	out := bufio.NewWriter(w)
	t := table.NewTable(out, format, false, columns)
	for _, row := range rows {
		t.Write(textfmt.Plain, row...)
	}
	t.Flush()
	return out.Flush()
}
