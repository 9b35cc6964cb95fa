package text

import "regexp"

// jsonToken matches a string with the colon that makes it a key, or a number. The string may be cut short.
var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?(:)?|-?[0-9][0-9.eE+-]*|true|false|null`)

// JSON colours the keys, the strings and the numbers of text that begins like JSON. Other text stays plain.
func JSON(words string) Line {
	if words == "" || words[0] != '{' && words[0] != '[' {
		return New(Plain, words)
	}
	var line Line
	done := 0
	for _, match := range jsonToken.FindAllStringSubmatchIndex(words, -1) {
		start, end, colon := match[0], match[1], match[2]
		style := Delivered
		if colon >= 0 {
			style = Accent
		} else if words[start] == '"' {
			style = Sent
		}
		line = append(line, New(Dim, words[done:start])...)
		line = append(line, New(style, words[start:end])...)
		done = end
	}
	return append(line, New(Dim, words[done:])...)
}
