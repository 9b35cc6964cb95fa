package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// The tokens that JSON headers and JSON bodies share. Both accept what RocketMQ's
// Java reader does: either kind of quote, or none.

func skipSpace(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' && (b[i] == ' ' || b[i] == '\n' || b[i] == '\r' || b[i] == '\t') {
		i++
	}
	return i
}

// Text is searched eight bytes at a time, with one bit of these in each byte.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainEnd returns the index of the first double quote or backslash from i on. Within
// eight bytes of the end it may stop short of that. It is small enough to be inlined.
func plainEnd(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		if found := ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}

// closingQuote returns the index of the quote that ends the string whose first
// character is at i, or -1, and whether the string holds an escape.
func closingQuote(b []byte, i int, quote byte) (end int, escaped bool) {
	quotes := ones * uint64(quote)
	for i < len(b) {
		if i+8 <= len(b) {
			// Eight bytes at a time: the lowest set bit marks the first quote or backslash.
			word := binary.LittleEndian.Uint64(b[i:])
			q, s := word^quotes, word^(ones*'\\')
			found := ((q-ones)&^q | (s-ones)&^s) & highs
			if found == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(found) >> 3
		}
		switch b[i] {
		case quote:
			return i, escaped
		case '\\':
			escaped = true
			i++
		}
		i++
	}
	return -1, escaped
}

var endsWord = func() (set [256]bool) {
	for c := range set {
		set[c] = c <= ' '
	}
	for _, c := range `,:{}[]"'` {
		set[c] = true
	}
	return set
}()

// wordEnd returns the end of the unquoted token at i.
func wordEnd(b []byte, i int) int {
	for i < len(b) && !endsWord[b[i]] {
		i++
	}
	return i
}

var shortEscapes = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendUnescaped appends a string's content. The result is shorter than s if s
// holds an escape. An unknown escape stands for its own character.
func appendUnescaped(dst, s []byte) []byte {
	for i := 0; i < len(s); i++ {
		plain := bytes.IndexByte(s[i:], '\\')
		if plain < 0 || i+plain+1 == len(s) {
			return append(dst, s[i:]...)
		}
		dst, i = append(dst, s[i:i+plain]...), i+plain
		r, ok := unicodeEscape(s[i:])
		if !ok {
			i++
			if c := shortEscapes[s[i]]; c != 0 {
				dst = append(dst, c)
			} else {
				dst = append(dst, s[i])
			}
			continue
		}
		i += 5
		if utf16.IsSurrogate(r) {
			low, _ := unicodeEscape(s[i+1:])
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				i += 6
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

func unicodeEscape(s []byte) (rune, bool) {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return 0, false
	}
	var r rune
	for _, c := range s[2:6] {
		switch {
		case '0' <= c && c <= '9':
			r = r<<4 | rune(c-'0')
		case 'a' <= c|0x20 && c|0x20 <= 'f':
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// parseInt reads a decimal integer.
func parseInt(b []byte) (int64, bool) {
	var n int64
	for i, c := range b {
		if c-'0' > 9 || i == 18 {
			n, err := strconv.ParseInt(string(b), 10, 64)
			return n, err == nil
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(b) > 0
}

func parseInt32(b []byte) (int32, bool) {
	n, ok := parseInt(b)
	return int32(n), ok && n >= math.MinInt32 && n <= math.MaxInt32
}
