package terms

import (
	"fmt"
	"testing"

	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/prose"
)

func expectOwnValues[Value comparable](t *testing.T, words map[Value]prose.Format) {
	t.Helper()
	for value, word := range words {
		if prose.English.Word(word) != fmt.Sprint(value) {
			t.Errorf("programs would get %q for %v", prose.English.Word(word), value)
		}
	}
}

func TestInEnglishAWordIsItsValue(t *testing.T) {
	expectOwnValues(t, severities)
	expectOwnValues(t, states)
	expectOwnValues(t, eventKinds)
	expectOwnValues(t, directions)
	expectOwnValues(t, roles)
}

func TestEachKindOfEventHasAWord(t *testing.T) {
	for _, kind := range events.Kinds {
		if eventKinds[kind] == "" {
			t.Errorf("%s has none", kind)
		}
	}
}
