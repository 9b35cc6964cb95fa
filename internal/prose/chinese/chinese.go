// Package chinese is the catalogue of Simplified Chinese: a PO file for each room, and a glossary.
package chinese

import (
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"rmqsniff/internal/prose"
)

//go:generate go run rmqsniff/internal/testkit/texts/update

//go:embed *.po
var catalogue embed.FS

// Language reads the catalogue.
func Language() *prose.Language {
	const roughSize = 3000
	language := &prose.Language{Tag: "zh-CN", Translations: make(map[prose.Format]string, roughSize)}
	names, _ := fs.Glob(catalogue, "*.po")
	for _, name := range names {
		file, _ := catalogue.ReadFile(name)
		_ = Parse(string(file), language.Translations) // a test has read these files
	}
	return language
}

// Parse adds the translations of a PO file. It knows msgid, msgstr, their further lines, and comments.
func Parse(file string, translations map[prose.Format]string) error {
	var english, chinese string
	var current *string
	keep := func() {
		if english != "" && chinese != "" {
			translations[prose.Format(english)] = chinese
		}
		english, chinese = "", ""
	}
	for line := range strings.Lines(file) {
		line = strings.TrimSpace(line)
		keyword, quoted, _ := strings.Cut(line, " ")
		switch {
		case line == "" || line[0] == '#':
			continue
		case keyword == "msgid":
			keep()
			current = &english
		case keyword == "msgstr":
			current = &chinese
		default:
			quoted = line
		}
		text, err := strconv.Unquote(quoted)
		if err != nil || current == nil {
			return fmt.Errorf("unreadable: %s", line)
		}
		*current += text
	}
	keep()
	return nil
}
