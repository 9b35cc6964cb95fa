package chinese

import (
	"cmp"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/testkit/texts"
	"rmqsniff/internal/textfmt"
)

func TestEachTextOfTheSourceIsTranslated(t *testing.T) {
	source, err := texts.Find()
	if err != nil {
		t.Fatal(err)
	}
	for _, mistake := range source.Mistakes {
		t.Error(mistake)
	}
	translations := Language().Translations
	for _, text := range source.Texts {
		if translations[text.Format] == "" {
			t.Errorf("%s: %q has no translation", text.File, string(text.Format))
		}
	}
	for _, format := range source.InOrder {
		if strings.Contains(translations[format], "%[") {
			t.Errorf("%q is part of a summary line, and must keep its arguments in order", translations[format])
		}
	}
	wanted := source.Catalogue(translations)
	names, _ := fs.Glob(catalogue, "*.po")
	if len(names) != len(wanted) {
		t.Errorf("there are %d files, and should be %d; run go generate ./internal/prose/chinese", len(names), len(wanted))
	}
	for _, name := range names {
		file, _ := catalogue.ReadFile(name)
		if string(file) != wanted[name] {
			t.Errorf("%s is out of date; run go generate ./internal/prose/chinese", name)
		}
	}
}

func TestRoomsAgreeOnATextThatTheyShare(t *testing.T) {
	all := Language().Translations
	names, _ := fs.Glob(catalogue, "*.po")
	for _, name := range names {
		file, _ := catalogue.ReadFile(name)
		own := map[prose.Format]string{}
		err := Parse(string(file), own)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for english, translation := range own {
			if all[english] != translation {
				t.Errorf("%s: %q is %q, and elsewhere %q; agree on one, or tell them apart with {#meaning}", name, string(english), translation, all[english])
			}
		}
	}
}

func TestATranslationHasTheSameArguments(t *testing.T) {
	verbs := func(format string) []prose.Verb {
		found := prose.Verbs(format)
		slices.SortFunc(found, func(a, b prose.Verb) int { return cmp.Compare(a.Argument, b.Argument) })
		return slices.Compact(found)
	}
	for english, translation := range Language().Translations {
		hasChoice := strings.Contains(strings.ReplaceAll(translation, "%{", ""), "{")
		if !slices.Equal(verbs(string(english)), verbs(translation)) || hasChoice {
			t.Errorf("%q does not fit %q", translation, string(english))
		}
	}
}

// typed matches what people type or search for: a flag, a setting or class, a constant, a field, and a number of several digits.
var typed = regexp.MustCompile(`\B--[a-z][a-z-]+|\b[A-Za-z][a-z]+[A-Z]\w+|\b[A-Za-z]+_\w+|\b\d{2,}\b`)

func TestATranslationKeepsWhatPeopleType(t *testing.T) {
	for english, translation := range Language().Translations {
		for _, name := range typed.FindAllString(string(english), -1) {
			if !strings.Contains(translation, name) {
				t.Errorf("%q lacks %s", translation, name)
			}
		}
	}
}

// A character such as a curly quote takes one cell in UTF-8 and two in GBK, so it would break a line on one of them.
func TestATranslationIsAsWideOnAGBKTerminal(t *testing.T) {
	encoder := simplifiedchinese.GBK.NewEncoder()
	for english, translation := range Language().Translations {
		for _, r := range translation {
			if r < utf8.RuneSelf || strings.ContainsRune(string(english), r) {
				continue
			}
			_, err := encoder.String(string(r))
			if err != nil || textfmt.Width(string(r)) != 2 {
				t.Errorf("%q has %q", translation, r)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("#: a.go\nmsgid \"\"\n\"a \"\n\"b\"\nmsgstr \"甲\"\n", "a \"b\"\n")
	f.Fuzz(func(t *testing.T, file, text string) {
		_ = Parse(file, map[prose.Format]string{})
		read := map[prose.Format]string{}
		err := Parse("msgid \"a\"\n\"b\"\nmsgstr "+strconv.Quote(text), read)
		if err != nil || read["ab"] != text {
			t.Errorf("%q came back as %q: %v", text, read["ab"], err)
		}
	})
}

func BenchmarkLanguage(b *testing.B) {
	for b.Loop() {
		Language()
	}
}
