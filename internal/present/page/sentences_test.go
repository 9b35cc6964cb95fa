package page

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheTemplateHasNoWordsOfItsOwn(t *testing.T) {
	actions := regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	tags := regexp.MustCompile(`(?s)<.*?>`)
	left := tags.ReplaceAllString(actions.ReplaceAllString(pageText, ""), "")
	words := regexp.MustCompile(`\pL+`).FindAllString(left, -1)
	if len(words) > 0 {
		t.Errorf("these cannot be translated: %v", words)
	}
}

func TestTheTemplateUsesExactlyTheSentences(t *testing.T) {
	used := map[string]bool{}
	for _, call := range regexp.MustCompile(`say(?:With "\w+")? "(\w+)"`).FindAllStringSubmatch(pageText, -1) {
		used[call[1]] = true
	}
	got := slices.Sorted(maps.Keys(used))
	want := slices.Sorted(maps.Keys(sentences))
	if !slices.Equal(got, want) {
		t.Errorf("it uses\n%v\nand there are\n%v", got, want)
	}
}

func TestAnArgumentInAnElementIsEscaped(t *testing.T) {
	got := string(sayWith("strong", "forGroup", "<script>"))
	if !strings.HasSuffix(got, "<strong>&lt;script&gt;</strong>") {
		t.Error(got)
	}
}
