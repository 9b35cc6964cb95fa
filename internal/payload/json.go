package payload

import (
	"bytes"
	"errors"

	"rmqsniff/codec"
)

// readJSON reports whether text is an object, a list, or a string that holds one. Plain JSON is only checked.
// It returns a tree for the looser forms that fastjson writes, such as a map with bare numbers as keys.
func readJSON(text []byte) (tree *codec.Value, isJSON bool, err error) {
	s := scanner{text: text}
	s.skipSpace()
	if !beginsContainer(bytes.TrimPrefix(s.rest(), []byte(`"`))) {
		return nil, false, nil
	}
	first := s.peek()
	err = s.check()
	if first == '"' {
		return nil, err == nil && holdsJSON(unquoted(bytes.TrimSpace(text))), nil
	}
	if err == nil || errors.Is(err, codec.ErrLimit) {
		return nil, true, err
	}

	hasKeys := bytes.Contains(text, []byte("{")) && bytes.Contains(text, []byte(":")) // unlike [INFO]
	if !hasKeys {
		return nil, false, nil
	}
	tree, err = codec.ParseJSON(text)
	if err != nil {
		return nil, false, nil
	}
	return tree, true, nil
}

func beginsContainer(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }

// holdsJSON reports whether the content of a string is itself an object or a list.
func holdsJSON(content []byte) bool {
	s := scanner{text: content}
	s.skipSpace()
	return beginsContainer(s.rest()) && s.check() == nil
}

// Embedded returns the JSON that a string holds, or nil.
func Embedded(v *codec.Value) *codec.Value {
	if v.Kind != codec.String || !holdsJSON([]byte(v.Text)) {
		return nil
	}
	tree, _ := codec.ParseJSON([]byte(v.Text)) // it has just been checked
	return tree
}

// unquoted returns the content of a string that is given with its quotes.
func unquoted(quoted []byte) []byte {
	content := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(content, '\\') < 0 {
		return content
	}
	return codec.AppendUnescaped(make([]byte, 0, len(content)), content)
}

//prose:verbatim it is never shown
var errNotJSON = errors.New("not JSON")

// scanner moves through plain JSON without building anything, which is what makes a filter on a path quick.
type scanner struct {
	text   []byte
	at     int
	values int
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func (s *scanner) skipSpace() {
	for s.at < len(s.text) && isSpace(s.text[s.at]) {
		s.at++
	}
}

func (s *scanner) rest() []byte { return s.text[s.at:] }

// peek returns the next byte that is no white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		c := s.text[s.at]
		if c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

// accept moves past c if it comes next.
func (s *scanner) accept(c byte) bool {
	found := s.peek() == c
	if found {
		s.at++
	}
	return found
}

// check returns nil if the rest of the text is one value.
func (s *scanner) check() error {
	err := s.skipValue(0)
	s.skipSpace()
	if err == nil && len(s.rest()) > 0 {
		return errNotJSON
	}
	return err
}

// skipValue moves past a value that lies within that many containers.
func (s *scanner) skipValue(depth int) error {
	s.values++
	if s.values > codec.MaxValues {
		return errTooManyInJSON
	}
	switch s.peek() {
	case '"':
		return s.skipString()
	case '{':
		return s.skipMembers('}', depth+1)
	case '[':
		return s.skipMembers(']', depth+1)
	}
	return s.skipWord()
}

func (s *scanner) skipMembers(closer byte, depth int) error {
	if depth > codec.MaxDepth {
		return errTooDeep
	}
	s.at++
	if s.accept(closer) {
		return nil
	}
	for {
		if closer == '}' {
			s.values++
			if s.peek() != '"' || s.skipString() != nil || !s.accept(':') {
				return errNotJSON
			}
		}
		err := s.skipValue(depth)
		switch {
		case err != nil:
			return err
		case s.accept(','):
		case s.accept(closer):
			return nil
		default:
			return errNotJSON
		}
	}
}

func (s *scanner) skipString() error {
	end := closingQuote(s.text, s.at+1)
	if end >= len(s.text) {
		return errNotJSON
	}
	s.at = end + 1
	return nil
}

// closingQuote returns where the string ends whose content begins at that place. If it does not end, that is beyond the text.
func closingQuote(text []byte, at int) int {
	for start := at; at < len(text); at++ {
		length := bytes.IndexByte(text[at:], '"')
		if length < 0 {
			break
		}
		at += length
		backslashes := 0
		for at-backslashes > start && text[at-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
	return len(text)
}

// skipWord moves past a number, true, false or null.
func (s *scanner) skipWord() error {
	rest := s.rest()
	if len(rest) > 0 && (isDigit(rest[0]) || rest[0] == '-') {
		return s.skipNumber()
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if len(rest) >= len(word) && rest[0] == word[0] && string(rest[:len(word)]) == word {
			s.at += len(word)
			return nil
		}
	}
	return errNotJSON
}

func (s *scanner) skipNumber() error {
	s.accept('-')
	whole, rest := cutDigits(s.rest())
	isValid := len(whole) == 1 || len(whole) > 1 && whole[0] != '0'
	var digits []byte
	if len(rest) > 0 && rest[0] == '.' {
		digits, rest = cutDigits(rest[1:])
		isValid = isValid && len(digits) > 0
	}
	if len(rest) > 0 && (rest[0] == 'e' || rest[0] == 'E') {
		_, rest = cutSign(rest[1:])
		digits, rest = cutDigits(rest)
		isValid = isValid && len(digits) > 0
	}
	if !isValid {
		return errNotJSON
	}
	s.at = len(s.text) - len(rest)
	return nil
}

// take returns the next value as it is written. The text must have been checked.
func (s *scanner) take() []byte {
	first := s.peek()
	start := s.at
	switch first {
	case '"':
		_ = s.skipString()
	case '{', '[':
		s.skipChecked()
	default:
		_ = s.skipWord()
	}
	return s.text[start:s.at]
}

// skipChecked moves past a container by its brackets alone, which is quicker than checking it again.
func (s *scanner) skipChecked() {
	text, depth := s.text, 0
	for at := s.at; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = closingQuote(text, at+1)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			s.at = at + 1
			return
		}
	}
}

// nextMember moves to the next element or key of a container that has been checked. It reports false after the last.
func (s *scanner) nextMember() bool {
	s.accept(',')
	return !s.accept('}') && !s.accept(']')
}
