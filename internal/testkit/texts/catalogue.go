package texts

import (
	"fmt"
	"strings"

	"rmqsniff/internal/prose"
)

const poHeader = `msgid ""
msgstr "Language: zh_CN\nContent-Type: text/plain; charset=UTF-8\n"
`

// Catalogue returns the PO files that the source needs, by their names. A text without a translation gets an empty one.
func (s *Source) Catalogue(translations map[prose.Format]string) map[string]string {
	type entry struct {
		name   string
		format prose.Format
	}
	files := map[string]string{}
	listed := map[entry]bool{}
	previous := ""
	for _, text := range s.Texts {
		room, _, _ := strings.Cut(strings.TrimPrefix(text.File, "internal/"), "/")
		name := room + ".po"
		if listed[entry{name: name, format: text.Format}] {
			continue
		}
		listed[entry{name: name, format: text.Format}] = true
		if files[name] == "" {
			files[name] = poHeader
		}
		files[name] += "\n"
		if text.File != previous {
			files[name] += "#: " + text.File + "\n"
		}
		previous = text.File
		files[name] += fmt.Sprintf("msgid %q\nmsgstr %q\n", string(text.Format), translations[text.Format])
	}
	return files
}
