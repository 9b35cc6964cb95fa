package record

import (
	"cmp"
	"strings"

	"rmqsniff/internal/prose"
)

// The Detail of a Gap record.
const (
	GapLost    = "lost"    // packets are missing
	GapSnaplen = "snaplen" // packets were cut short
	GapStart   = "start"   // the capture began inside a frame
)

// A Detail is English, because it is the value of a field. These are the ones that have an argument.
const (
	DetailCountsItself  prose.Format = "the length word of the frame before, which begins %s, is 4 too large: it must not count itself"
	DetailWrongLength   prose.Format = "expected a frame here, but found %s; this length word is wrong, or that of the frame before"
	DetailUnknownCipher prose.Format = "its cipher %s is not supported"
)

// DetailIn returns the Detail of a Malformed or a TLS record for people. An error of codec stays English.
func (r *Facts) DetailIn(language *prose.Language) string {
	for _, format := range [...]prose.Format{DetailCountsItself, DetailWrongLength, DetailUnknownCipher} {
		before, after, _ := strings.Cut(string(format), "%s")
		rest, begins := strings.CutPrefix(r.Detail, before)
		if begins {
			return language.Sprintf(format, strings.TrimSuffix(rest, after))
		}
	}
	return cmp.Or(language.Translations[prose.Format(r.Detail)], r.Detail)
}
