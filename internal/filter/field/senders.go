package field

import (
	"strconv"
	"strings"
)

// This file has what the fields need that say who sent a frame.

var credentialField = &Field{
	Name:   "credential",
	Kind:   Text,
	Traits: Shared | Fold | Derived,
	Help:   "Tells access keys apart without showing them: the first 8 hex digits of a key's SHA-256",
	get:    func(s *Subject) { s.addText(s.Credential.String()) },
}

// A release is ordered as one number, with so many bits for each of its parts.
const (
	releaseParts    = 3
	releasePartBits = 16
)

// ReleaseOrder returns the first and the last place in the order of releases that a text such as 4.9.7, 4.9 or v5 covers.
// An ending such as -SNAPSHOT makes no difference.
func ReleaseOrder(text string) (first, last int64, isRelease bool) {
	text, _, _ = strings.Cut(strings.TrimLeft(text, "vV"), "-")
	bitsLeft := releaseParts * releasePartBits
	for part := range strings.SplitSeq(text, ".") {
		number, err := strconv.ParseUint(part, 10, releasePartBits)
		if err != nil || bitsLeft == 0 {
			return 0, 0, false
		}
		bitsLeft -= releasePartBits
		first |= int64(number) << bitsLeft
	}
	return first, first + 1<<bitsLeft - 1, true
}

// addRelease gives the text a number too, by which releases are sorted and compared. It is 0 for one without a place.
func (s *Subject) addRelease() {
	release := s.Release()
	if release != "" {
		s.addText(release)
		s.values[len(s.values)-1].Num, _, _ = ReleaseOrder(release)
	}
}
