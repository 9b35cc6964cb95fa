package codec

import (
	"embed"
	"iter"
	"slices"
	"strconv"
	"strings"
)

//go:generate go run ./internal/renew

//go:embed tables/*.tsv
var tables embed.FS

// tableRow is one line of a table. Its cells are found by the table's heading.
type tableRow struct {
	heading []string
	cells   []string
}

// text returns a cell. A lone "-" is an empty one.
func (r tableRow) text(column string) string {
	cell := r.cells[slices.Index(r.heading, column)]
	if cell == "-" {
		return ""
	}
	return cell
}

func (r tableRow) number(column string) int32 {
	number, _ := parseInt32([]byte(r.text(column)))
	return number
}

// rowsOf yields the rows of an embedded table.
func rowsOf(table string) iter.Seq[tableRow] {
	data, err := tables.ReadFile("tables/" + table)
	if err != nil {
		panic(err)
	}
	heading, body, _ := strings.Cut(string(data), "\n")
	return func(yield func(tableRow) bool) {
		row := tableRow{heading: cellsOf(heading)}
		for line := range strings.Lines(body) {
			row.cells = cellsOf(line)
			if !yield(row) {
				return
			}
		}
	}
}

func cellsOf(line string) []string {
	return strings.Split(strings.TrimRight(line, "\r\n"), "\t")
}

func readColumn(table, column string) []string {
	var cells []string
	for row := range rowsOf(table) {
		cells = append(cells, row.text(column))
	}
	return cells
}

// The rows of these two tables are numbered from 0.
var (
	languages = readColumn("languages.tsv", "name")
	releases  = readColumn("versions.tsv", "release")
)

func languageName(number int) string {
	if number >= 0 && number < len(languages) {
		return languages[number]
	}
	return strconv.Itoa(number)
}

// languageOf names the language of a JSON header, which gives a name or a number.
// It allocates nothing for a known language.
func languageOf(value []byte) string {
	for _, name := range languages {
		if sameMemberName(value, name) {
			return name
		}
	}
	number, isNumber := parseInt32(value)
	if isNumber {
		return languageName(int(number))
	}
	return string(value)
}

// Release names a header's version, as in "5.3.3". It is empty for a number
// outside the table, and for 0, which a Java process sends if it never set one.
func Release(version int32) string {
	if version <= 0 || int(version) >= len(releases) {
		return ""
	}
	return releases[version]
}
