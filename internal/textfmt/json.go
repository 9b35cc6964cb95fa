package textfmt

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"rmqsniff/codec"
)

// plainInJSON says which bytes stand in a JSON string as they are.
var plainInJSON = func() (plain [256]bool) {
	for c := range plain {
		plain[c] = isPrintableASCII(byte(c)) && c != '"' && c != '\\'
	}
	return plain
}()

// AppendJSON appends s as a JSON string. It escapes more than JSON requires, so
// that the result is safe on a terminal. Invalid UTF-8 becomes U+FFFD.
func AppendJSON[T Chars](dst []byte, s T) []byte {
	dst = append(dst, '"')
	for len(s) >= wordSize {
		// Most texts are short, so copying a word while checking it is quicker than a call to copy them.
		word := firstWord(s)
		end := len(dst)
		dst = binary.LittleEndian.AppendUint64(dst, word)
		found := findSpecial(word)
		if found == 0 {
			s = s[wordSize:]
			continue
		}
		plain := bits.TrailingZeros64(found) / 8
		dst, s = appendSpecial(dst[:end+plain], s[plain:])
	}
	for len(s) > 0 {
		if plainInJSON[s[0]] {
			dst = append(dst, s[0])
			s = s[1:]
		} else {
			dst, s = appendSpecial(dst, s)
		}
	}
	return append(dst, '"')
}

// appendSpecial appends the first character of s, which is not plainInJSON, and returns the rest of s.
func appendSpecial[T Chars](dst []byte, s T) ([]byte, T) {
	switch first := s[0]; {
	case first == '"' || first == '\\':
		return append(dst, '\\', first), s[1:]
	case first == '\n':
		return append(dst, `\n`...), s[1:]
	case first < utf8.RuneSelf:
		return appendUTF16Escape(dst, rune(first)), s[1:]
	}
	r, size := firstRune(s)
	switch {
	case size > 1 && unicode.IsGraphic(r):
		dst = append(dst, s[:size]...)
	case r > lastShortRune:
		high, low := utf16.EncodeRune(r)
		dst = appendUTF16Escape(dst, high)
		dst = appendUTF16Escape(dst, low)
	default:
		dst = appendUTF16Escape(dst, r)
	}
	return dst, s[size:]
}

// findSpecial is findUnprintable for the bytes that need an escape in JSON.
func findSpecial(word uint64) uint64 {
	return findUnprintable(word) | findByte(word, '"') | findByte(word, '\\')
}

func appendUTF16Escape(dst []byte, unit rune) []byte {
	dst = append(dst, `\u`...)
	dst = appendHexByte(dst, byte(unit>>8))
	return appendHexByte(dst, byte(unit))
}

// AppendKey begins a member of the object that dst ends in.
func AppendKey[T Chars](dst []byte, key T) []byte {
	dst = AppendComma(dst)
	dst = AppendJSON(dst, key)
	return append(dst, ':')
}

// AppendComma begins an element of the array or object that dst ends in.
func AppendComma(dst []byte) []byte {
	last := dst[len(dst)-1]
	if last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

// AppendValue appends a structured body as standard JSON. A map with objects as
// keys becomes a list of {"key", "value"}.
func AppendValue(dst []byte, v *codec.Value) []byte {
	switch v.Kind {
	case codec.Null:
		return append(dst, "null"...)
	case codec.Array:
		return appendArray(dst, v)
	case codec.Object:
		if hasStructuredKeys(v) {
			return appendPairs(dst, v)
		}
		return appendObject(dst, v)
	case codec.Bool, codec.Number:
		if json.Valid([]byte(v.Text)) { // the parser also takes forms such as 007
			return append(dst, v.Text...)
		}
	}
	return AppendJSON(dst, v.Text)
}

func appendArray(dst []byte, v *codec.Value) []byte {
	dst = append(dst, '[')
	for i := range v.Items {
		dst = AppendComma(dst)
		dst = AppendValue(dst, &v.Items[i])
	}
	return append(dst, ']')
}

func hasStructuredKeys(v *codec.Value) bool {
	for i := range v.Keys {
		kind := v.Keys[i].Kind
		if kind == codec.Array || kind == codec.Object {
			return true
		}
	}
	return false
}

func appendObject(dst []byte, v *codec.Value) []byte {
	dst = append(dst, '{')
	for i := range v.Items {
		dst = AppendKey(dst, v.Keys[i].Text)
		dst = AppendValue(dst, &v.Items[i])
	}
	return append(dst, '}')
}

func appendPairs(dst []byte, v *codec.Value) []byte {
	dst = append(dst, '[')
	for i := range v.Items {
		dst = AppendComma(dst)
		dst = append(dst, `{"key":`...)
		dst = AppendValue(dst, &v.Keys[i])
		dst = append(dst, `,"value":`...)
		dst = AppendValue(dst, &v.Items[i])
		dst = append(dst, '}')
	}
	return append(dst, ']')
}
