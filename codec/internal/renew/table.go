//prose:verbatim only developers run it
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// empty stands in a cell that has nothing.
const empty = "-"

// row has its cells by their columns.
type row map[string]string

func (r row) number(column string) int {
	number, _ := strconv.Atoi(r[column]) // codec's tests check the tables
	return number
}

// table is a file of values with tabs between them, under a heading.
type table struct {
	path    string
	columns []string
	rows    []row
}

type tables struct{ requests, responses, languages, versions, headers *table }

func readTables(folder string) (tables, error) {
	var failure error
	read := func(name string) *table {
		t, err := readTable(filepath.Join(folder, name))
		failure = errors.Join(failure, err)
		return t
	}
	all := tables{
		requests:  read("requests.tsv"),
		responses: read("responses.tsv"),
		languages: read("languages.tsv"),
		versions:  read("versions.tsv"),
		headers:   read("headers.tsv"),
	}
	return all, failure
}

func (all tables) write() error {
	return errors.Join(all.requests.write(), all.responses.write(), all.languages.write(), all.versions.write(), all.headers.write())
}

func readTable(path string) (*table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := &table{path: path}
	for line := range strings.Lines(string(data)) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if t.columns == nil {
			t.columns = cells
			continue
		}
		if len(cells) != len(t.columns) {
			return nil, fmt.Errorf("%s:%d: expected %d cells, and found %d", path, len(t.rows)+2, len(t.columns), len(cells))
		}
		r := row{}
		for i, column := range t.columns {
			r[column] = cells[i]
		}
		t.rows = append(t.rows, r)
	}
	return t, nil
}

func (t *table) write() error {
	lines := []string{strings.Join(t.columns, "\t")}
	for _, r := range t.rows {
		lines = append(lines, strings.Join(t.cells(r), "\t"))
	}
	return os.WriteFile(t.path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func (t *table) cells(r row) []string {
	var cells []string
	for _, column := range t.columns {
		cell := r[column]
		if cell == "" {
			cell = empty
		}
		cells = append(cells, cell)
	}
	return cells
}

// where returns the rows that have a value in a column.
func (t *table) where(column, value string) []row {
	return slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return r[column] != value })
}

// insert keeps the order of the first column, which has numbers or else names. A row goes after its equals.
func (t *table) insert(added row) {
	key := t.columns[0]
	at := slices.IndexFunc(t.rows, func(r row) bool {
		if r.number(key) != added.number(key) {
			return r.number(key) > added.number(key)
		}
		return r[key] > added[key]
	})
	if at < 0 {
		at = len(t.rows)
	}
	t.rows = slices.Insert(t.rows, at, added)
}
