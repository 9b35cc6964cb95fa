package prose

// Text is a Format with its arguments, whose language is chosen where it is shown: as an argument,
// it takes that of the sentence around it. It is for warnings, which may go to standard error or into a result.
type Text struct {
	format Format
	args   []any
}

// Textf returns a Text. Its arguments must not change afterwards.
func Textf(format Format, args ...any) Text { return Text{format: format, args: args} }

// IsEmpty reports whether it is the zero value.
func (t Text) IsEmpty() bool { return t.format == "" }

// In returns it in a language.
func (t Text) In(language *Language) string { return language.Sprintf(t.format, t.args...) }

// String returns it in the language of results.
func (t Text) String() string { return t.In(results) }

// Sentences is those that each stand by themselves, as notes do.
type Sentences []Text

// Add appends a sentence.
func (s *Sentences) Add(format Format, args ...any) { *s = append(*s, Textf(format, args...)) }

// Strings returns texts in the language of results.
func Strings(texts []Text) []string {
	var written []string
	for _, text := range texts {
		written = append(written, text.String())
	}
	return written
}

// Distinct returns texts without those that repeat an earlier one.
func Distinct(texts []Text) []Text {
	var distinct []Text
	seen := map[string]bool{}
	for _, text := range texts {
		english := text.In(English)
		if !seen[english] {
			seen[english] = true
			distinct = append(distinct, text)
		}
	}
	return distinct
}
