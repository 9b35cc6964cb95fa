package redact

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"rmqsniff/internal/textfmt"
)

// mapHeading begins the lines of each run in a map.
const mapHeading = "pseudonym\toriginal"

const (
	// maxUnsorted is about how much memory a Map takes. A capture can have millions of keys and ids.
	maxUnsorted = 16 << 20
	lineCost    = 64
)

// Map collects each name and address that was replaced, with what replaced it. What does not fit
// in memory goes to a temporary file, in sorted parts that are merged at the end.
type Map struct {
	lines map[string]bool
	size  int
	limit int

	file  *scratch
	parts []*io.SectionReader
}

// NewMap returns an empty Map, which must be closed.
func NewMap() (*Map, error) {
	file, err := newScratch()
	if err != nil {
		return nil, err
	}
	return &Map{lines: map[string]bool{}, limit: maxUnsorted, file: file}, nil
}

// Close removes the temporary file.
func (m *Map) Close() { m.file.close() }

// BeginsMap reports whether r begins as a map of any release does. An editor may have put a byte order mark in front.
func BeginsMap(r io.Reader) bool {
	const byteOrderMark = "\ufeff"
	start, _ := io.ReadAll(io.LimitReader(r, int64(len(byteOrderMark+mapHeading)))) // what could be read decides
	return bytes.HasPrefix(bytes.TrimPrefix(start, []byte(byteOrderMark)), []byte(mapHeading))
}

func (m *Map) add(original, pseudonym string) {
	line := textfmt.AppendCell(nil, pseudonym, textfmt.SplitsTSV)
	line = append(line, '\t')
	line = textfmt.AppendCell(line, original, textfmt.SplitsTSV)
	line = append(line, '\n')
	if m.lines[string(line)] {
		return
	}
	m.lines[string(line)] = true
	m.size += len(line) + lineCost
	if m.size >= m.limit {
		m.storePart()
	}
}

func (m *Map) storePart() {
	start := m.file.size
	for _, line := range slices.SortedFunc(maps.Keys(m.lines), byOriginal) {
		m.file.store([]byte(line))
	}
	m.parts = append(m.parts, io.NewSectionReader(m.file.file, start, m.file.size-start))
	clear(m.lines)
	m.size = 0
}

func byOriginal(a, b string) int {
	pseudonymA, originalA, _ := strings.Cut(a, "\t")
	pseudonymB, originalB, _ := strings.Cut(b, "\t")
	return cmp.Or(strings.Compare(originalA, originalB), strings.Compare(pseudonymA, pseudonymB))
}

// part is a sorted part that is being merged. line is its first that has not been written.
type part struct {
	line string
	rest *bufio.Reader
}

// Write writes the heading, and then a line for each original, in order: its pseudonym, a tab and itself.
func (m *Map) Write(w io.Writer) error {
	m.storePart()
	err := m.file.Flush()
	if err != nil {
		return scratchError(err)
	}
	var waiting []part // in the order of their lines
	advance := func(rest *bufio.Reader) {
		line, readErr := rest.ReadString('\n')
		if readErr == nil {
			at, _ := slices.BinarySearchFunc(waiting, line, func(p part, line string) int { return byOriginal(p.line, line) })
			waiting = slices.Insert(waiting, at, part{line: line, rest: rest})
		} else if readErr != io.EOF {
			err = scratchError(readErr)
		}
	}
	for _, section := range m.parts {
		advance(bufio.NewReader(section))
	}

	out := bufio.NewWriter(w) // remembers its first error
	out.WriteString(mapHeading + "\n")
	written := ""
	for len(waiting) > 0 {
		first := waiting[0]
		waiting = slices.Delete(waiting, 0, 1)
		if first.line != written {
			out.WriteString(first.line)
			written = first.line
		}
		advance(first.rest)
	}
	return cmp.Or(err, out.Flush())
}
