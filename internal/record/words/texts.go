package words

import "rmqsniff/internal/prose"

// Strings returns texts in the language of results.
func Strings(texts []prose.Text) []string {
	var written []string
	for _, text := range texts {
		written = append(written, text.String())
	}
	return written
}

// Distinct returns texts without those that repeat an earlier one.
func Distinct(texts []prose.Text) []prose.Text {
	var distinct []prose.Text
	seen := map[string]bool{}
	for _, text := range texts {
		english := text.In(prose.English)
		if !seen[english] {
			seen[english] = true
			distinct = append(distinct, text)
		}
	}
	return distinct
}
