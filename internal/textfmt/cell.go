package textfmt

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The separators at which a spreadsheet may split a cell of ours. It takes that of its user's
// country, and quotes protect only against the one that the file was written with.
const (
	SplitsCSV = ";"
	SplitsTSV = ";,"
)

// AppendCell appends text for a file that a spreadsheet may open. It is escaped, so it has no tab and no
// line break. An apostrophe stands before whatever could be taken for a formula: at the
// start, and after each of splits, which is SplitsCSV or SplitsTSV.
func AppendCell[T Chars](dst []byte, text T, splits string) []byte {
	start := len(dst)
	dst = AppendEscaped(dst, text)
	cell := dst[start:]
	isPlain := !looksLikeFormula(cell) && !bytes.ContainsAny(cell, splits)
	if isPlain || isNegativeNumber(cell) {
		return dst
	}

	rest := slices.Clone(cell)
	dst = dst[:start]
	for len(rest) > 0 {
		length := bytes.IndexAny(rest, splits) + 1
		if length == 0 {
			length = len(rest)
		}
		if looksLikeFormula(rest[:length]) {
			dst = append(dst, '\'')
		}
		dst = append(dst, rest[:length]...)
		rest = rest[length:]
	}
	return dst
}

func isNegativeNumber(cell []byte) bool {
	digits, hasSign := bytes.CutPrefix(cell, []byte("-"))
	return hasSign && len(bytes.Trim(digits, "0123456789.")) == 0
}

func looksLikeFormula(piece []byte) bool {
	piece = bytes.TrimLeftFunc(piece, func(r rune) bool { return r == '"' || unicode.IsSpace(r) })
	first, _ := utf8.DecodeRune(piece)
	return strings.ContainsRune("=+-@＝＋－＠", first)
}
