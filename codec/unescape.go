package codec

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// shortEscapes gives the byte that a letter after a backslash stands for.
var shortEscapes = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const unicodeEscapeSize = len(`\u0000`)

// AppendUnescaped appends a JSON string's content. The result is shorter than s if
// s holds an escape. An unknown escape stands for its own character.
func AppendUnescaped(dst, s []byte) []byte {
	for {
		backslash := bytes.IndexByte(s, '\\')
		if backslash < 0 || backslash == len(s)-1 {
			return append(dst, s...)
		}
		dst = append(dst, s[:backslash]...)
		s = s[backslash:]

		character, isUnicode := unicodeEscape(s)
		if !isUnicode {
			dst = append(dst, shortEscape(s[1]))
			s = s[2:]
			continue
		}
		s = s[unicodeEscapeSize:]
		if utf16.IsSurrogate(character) {
			second, _ := unicodeEscape(s)
			character = utf16.DecodeRune(character, second)
			if character != utf8.RuneError {
				s = s[unicodeEscapeSize:]
			}
		}
		dst = utf8.AppendRune(dst, character)
	}
}

func shortEscape(letter byte) byte {
	if shortEscapes[letter] != 0 {
		return shortEscapes[letter]
	}
	return letter
}

// unicodeEscape reads the \uXXXX that begins s.
func unicodeEscape(s []byte) (rune, bool) {
	if len(s) < unicodeEscapeSize || s[0] != '\\' || s[1] != 'u' {
		return 0, false
	}
	var character rune
	for _, c := range s[2:unicodeEscapeSize] {
		if isDigit(c) {
			character = character<<4 | rune(c-'0')
			continue
		}
		letter := lowerCase(c)
		if letter < 'a' || letter > 'f' {
			return 0, false
		}
		character = character<<4 | rune(letter-'a'+10)
	}
	return character, true
}

// escapedOffsets returns the offset in a JSON string of each byte of its content, and then of its end.
func escapedOffsets(s []byte) []int32 {
	offsets := make([]int32, 0, len(s)+1)
	var room [utf8.UTFMax]byte
	for i := 0; i < len(s); {
		size := writtenSize(s[i:])
		for range AppendUnescaped(room[:0], s[i:i+size]) {
			offsets = append(offsets, int32(i))
		}
		i += size
	}
	return append(offsets, int32(len(s)))
}

// writtenSize returns the size of the escape that begins s, or 1 if none does.
func writtenSize(s []byte) int {
	if s[0] != '\\' || len(s) == 1 {
		return 1
	}
	first, isUnicode := unicodeEscape(s)
	if !isUnicode {
		return 2
	}
	second, _ := unicodeEscape(s[unicodeEscapeSize:])
	if utf16.DecodeRune(first, second) != utf8.RuneError {
		return 2 * unicodeEscapeSize
	}
	return unicodeEscapeSize
}
