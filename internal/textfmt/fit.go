package textfmt

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Ellipsis marks where text is left out.
const Ellipsis = "…"

// Cut returns as much of escaped text as fits in width, and the cells that it takes.
func Cut(escaped string, width int) (head string, used int) {
	rest := escaped
	for rest != "" {
		size, cells := firstCharacter(rest)
		if used+cells > width {
			break
		}
		rest = rest[size:]
		used += cells
	}
	return escaped[:len(escaped)-len(rest)], used
}

// firstCharacter returns the bytes and the cells of the first character, with any marks that combine with it.
func firstCharacter(s string) (size, cells int) {
	isPlainASCII := s[0] < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf)
	if isPlainASCII {
		return 1, 1
	}
	cluster, _, cells, _ := uniseg.FirstGraphemeClusterInString(s, -1)
	return len(cluster), cells
}

// Clip returns escaped text if it fits in width, or else its start and an Ellipsis.
func Clip(escaped string, width int) string {
	if Width(escaped) <= width {
		return escaped
	}
	head, _ := Cut(escaped, width-1)
	return TrimNumber(head) + Ellipsis
}

// TrimNumber takes a number or an address off the end of text that was cut there. Its start would read as another.
func TrimNumber(head string) string {
	withoutIPv6 := strings.TrimRight(head, ipv6Characters)
	if strings.Count(head[len(withoutIPv6):], ":") >= 2 {
		return withoutIPv6
	}
	return strings.TrimRight(head, numberCharacters)
}

const (
	numberCharacters = "0123456789.,:"
	ipv6Characters   = "0123456789abcdef.:[]"
)

// IsNumber reports whether text is nothing but a number, a time of day or an address.
func IsNumber(text string) bool { return text != "" && TrimNumber(text) == "" }
