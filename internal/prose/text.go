package prose

import (
	"errors"
	"strings"
)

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

// Errorf returns an error whose Error method gives English. As an argument of a Format, it is translated.
func Errorf(format Format, args ...any) error { return &textError{text: Textf(format, args...)} }

type textError struct{ text Text }

func (e *textError) Error() string { return e.text.In(English) }

// Unwrap returns the argument of %w.
func (e *textError) Unwrap() error {
	for _, verb := range Verbs(string(e.text.format)) {
		if verb.Letter == 'w' && verb.Argument < len(e.text.args) {
			wrapped, _ := e.text.args[verb.Argument].(error)
			return wrapped
		}
	}
	return nil
}

// systemErrors is those of the operating system and of Go that users meet most. They are listed so that they get a translation.
var systemErrors = map[Format]bool{
	"no such file or directory":          true,
	"permission denied":                  true,
	"operation not permitted":            true,
	"is a directory":                     true,
	"not a directory":                    true,
	"file exists":                        true,
	"file name too long":                 true,
	"read-only file system":              true,
	"no space left on device":            true,
	"disk quota exceeded":                true,
	"input/output error":                 true,
	"too many open files":                true,
	"cannot allocate memory":             true,
	"no such device":                     true,
	"network is down":                    true,
	"address already in use":             true,
	"cannot assign requested address":    true,
	"unexpected EOF":                     true,
	"executable file not found in $PATH": true,
}

// explain returns an error in the language. Of one that another package made, only what it wraps is translated.
func (l *Language) explain(err error) string {
	ours, isOurs := err.(*textError)
	if isOurs {
		return ours.text.In(l)
	}
	message := err.Error()
	wrapped := errors.Unwrap(err)
	switch {
	case wrapped != nil:
		return strings.Replace(message, wrapped.Error(), l.explain(wrapped), 1)
	case systemErrors[Format(message)]:
		return l.translate(Format(message))
	}
	return message
}
