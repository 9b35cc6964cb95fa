// Command update rewrites the PO files in the current folder. It adds the source's new texts, and drops those that are gone.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/prose/chinese"
	"rmqsniff/internal/testkit/texts"
)

func main() {
	source, err := texts.Find()
	check(err)
	translations := map[prose.Format]string{}
	old, _ := filepath.Glob("*.po")
	for _, name := range old {
		file, err := os.ReadFile(name)
		check(err)
		check(chinese.Parse(string(file), translations))
	}
	files := source.Catalogue(translations)
	for name, file := range files {
		check(os.WriteFile(name, []byte(file), 0o666))
	}
	for _, name := range old {
		if files[name] == "" {
			check(os.Remove(name))
		}
	}
	for _, text := range source.Texts {
		if translations[text.Format] == "" {
			fmt.Printf("%s: translate %q\n", text.File, string(text.Format))
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
