package filter

import (
	"cmp"
	"slices"
	"strings"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/textfmt/spelling"
)

// Completion says what may follow in an expression that is being typed.
type Completion struct {
	// Start is where the word that is being typed begins.
	Start int
	// Field is set if that is one of its values. The paths into bodies are the values of field.BodyPaths.
	Field *field.Field

	typed string
	words []string
}

// Complete looks at an expression as far as the cursor.
func Complete(text string) Completion {
	tokens, _ := lex(text)
	before := typedTokens(tokens[:len(tokens)-1])
	c := Completion{Start: len(text)}

	last := before.back(1)
	touchesCursor := len(before) > 0 && last.end == len(text)
	if touchesCursor && last.kind == quoted {
		return c
	}
	if touchesCursor && mayGrow(last) {
		c.Start = last.start
		c.typed = strings.TrimLeft(text[last.start:], `"'`)
		before = before[:len(before)-1]
	}
	c.chooseWords(before)
	return c
}

// mayGrow reports whether a token may be the start of a longer word: "in" may become "incomplete".
func mayGrow(t token) bool {
	_, isKeyword := keywords[strings.ToLower(t.text)]
	isOpenQuotation := t.kind == end
	return t.kind == word || isKeyword || isOpenQuotation
}

// typedTokens are those before the cursor.
type typedTokens []token

// back returns the n-th token from the last, which is 1. Beyond the first there are ends.
func (tokens typedTokens) back(n int) token {
	if n > len(tokens) {
		return token{kind: end}
	}
	return tokens[len(tokens)-n]
}

// openSetField returns the field's name in "field in {a, b", if the tokens end like that.
func (tokens typedTokens) openSetField() (name token, found bool) {
	n := 1
	for tokens.back(n).is(word, quoted, comma) {
		n++
	}
	return tokens.back(n + 2), tokens.back(n).kind == openSet
}

// chooseWords sets what may follow the tokens.
func (c *Completion) chooseWords(before typedTokens) {
	previous := before.back(1)
	setField, inSet := before.openSetField()
	switch {
	case inSet:
		c.offerValuesOf(setField)
	case previous.kind.compares():
		c.offerValuesOf(before.back(2))
	case previous.kind == comma:
		c.words = codeNames()
	case previous.kind == word && !before.back(2).kind.compares():
		c.offerOperatorsFor(previous)
	case previous.is(word, quoted, closeGroup, closeSet):
		// A test is complete, and only && or || can follow.
	case strings.HasPrefix(strings.ToLower(c.typed), "header."):
		c.words = field.HeaderNames()
	case strings.HasPrefix(strings.TrimPrefix(strings.ToLower(c.typed), field.MessagePrefix), field.BodyPrefix):
		c.Field = field.BodyPaths
		c.typed = c.typed[strings.Index(strings.ToLower(c.typed), field.BodyPrefix):]
	case c.typed != "":
		c.words = slices.Concat(field.Names(), []string{field.BodyPrefix, "header.", "property.", "ext."}, codeNames())
	}
}

func (c *Completion) offerOperatorsFor(name token) {
	_, err := field.Lookup(name.text)
	if err == nil {
		c.words = []string{"==", "!=", ">=", "<=", "in", "matches", "contains"}
	}
}

func (c *Completion) offerValuesOf(name token) {
	f, err := field.Lookup(name.text)
	if err != nil {
		return
	}
	c.words = f.Values
	switch f.Kind {
	case field.Text, field.Loose, field.Number, field.Address, field.IP:
		c.Field = f
	}
}

// Candidates returns what the word could become, ready to put in its place. Words that
// begin with it come first, and then words that contain it. If there are none, a value
// with a similar spelling is offered. seen is the values of Field that are in the capture.
func (c Completion) Candidates(seen []string) []string {
	const shortestInfix = 3
	words := slices.Concat(seen, c.words)
	typed := strings.ToLower(c.typed)
	offered := map[string]bool{}
	var beginning, containing []string
	for _, word := range words {
		if c.Field != nil {
			word = Quote(word)
		}
		if offered[word] {
			continue
		}
		offered[word] = true
		at := strings.Index(strings.ToLower(strings.TrimPrefix(word, `"`)), typed)
		if at == 0 {
			beginning = append(beginning, word)
		} else if at > 0 && len(typed) >= shortestInfix {
			containing = append(containing, word)
		}
	}
	if c.Field == nil { // among names the shorter is the likelier; values keep their order
		slices.SortStableFunc(beginning, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	}
	candidates := append(beginning, containing...)
	if len(candidates) > 0 || c.Field == nil {
		return candidates
	}
	nearest := spelling.Nearest(c.typed, words)
	if nearest == "" {
		return nil
	}
	return []string{Quote(nearest)}
}
