package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	clitest.Check(t, err)
	return string(text)
}

// firstColumn returns the pieces of code in the first column of a page's table.
func firstColumn(t *testing.T, page, heading string) []string {
	t.Helper()
	_, rest, found := strings.Cut(page, heading)
	if !found {
		t.Fatalf("no table begins %s", heading)
	}
	rows, _, _ := strings.Cut(rest, "\n\n")
	var pieces []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(rows, -1) {
		pieces = append(pieces, strings.Split(cell[1], "`, `")...)
	}
	return pieces
}

func TestFiltersAndFieldsOfTheManualExist(t *testing.T) {
	english, chinese := readPage(t, "docs/filters.md"), readPage(t, "docs/filters.zh-CN.md")
	for _, text := range slices.Concat(firstColumn(t, english, "| Filter |"), firstColumn(t, chinese, "| 过滤器 |")) {
		_, err := filter.Compile(text, time.UTC)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, name := range slices.Concat(firstColumn(t, english, "| Fields |"), firstColumn(t, chinese, "| 字段 |")) {
		_, err := field.Lookup(name)
		if err != nil {
			t.Error(err)
		}
	}
}

func TestEverySampleIsDescribed(t *testing.T) {
	page := readPage(t, "samples/README.md")
	for _, name := range wiretest.Samples() {
		if !strings.Contains(page, "| `"+name+"` |") {
			t.Errorf("samples/README.md lacks %s", name)
		}
	}
}
