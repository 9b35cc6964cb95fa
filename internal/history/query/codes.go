package query

import (
	"cmp"
	"slices"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// Code is a kind of request in the capture.
type Code struct {
	Number        int32
	Name          string
	Count, Errors int64
}

// Codes starts to count the requests by their codes, the most frequent first.
func (s *Session) Codes(scope Scope) *Job[[]Code] {
	return repeat(s, scope, func(int64) pass[[]Code] {
		counts := codeCounts{}
		return pass[[]Code]{
			visit:  s.newMatcher(scope.Filter, Exchanges).visitor(counts.add),
			result: counts.sorted,
		}
	})
}

type codeCounts map[int32]*Code

func (counts codeCounts) add(_ Key, s *field.Subject) {
	if !s.IsRequest() {
		return
	}
	number := s.RequestCode
	if s.Op.Name != "" { // a known Op has the whole code, even where a binary header has cut it to 16 bits
		number = s.Op.Code
	}
	code := counts[number]
	if code == nil {
		code = &Code{Number: number, Name: s.Op.Name}
		counts[number] = code
	}
	code.Count++
	if LastOf(s).Status == record.Error {
		code.Errors++
	}
}

func (counts codeCounts) sorted() []Code {
	var codes []Code
	for _, code := range counts {
		codes = append(codes, *code)
	}
	slices.SortFunc(codes, func(a, b Code) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Number, b.Number))
	})
	return codes
}
