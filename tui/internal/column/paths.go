package column

import (
	"slices"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/query"
)

// Completer returns Complete for a prompt, with the paths that the capture's bodies have. It starts to gather those.
func Completer(session *query.Session, extra ...string) func(typed string) string {
	paths := session.Values(field.BodyPaths)
	return func(typed string) string { return Complete(typed, slices.Concat(extra, paths.Result().Value)...) }
}
