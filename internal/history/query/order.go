package query

import (
	"cmp"
	"slices"
	"strconv"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// Order is that of a listing: one of these, or the name of a field.
// By a field, large numbers come first, then text from A to Z, then the rows without a value.
type Order string

// The orders that are no field's.
const (
	ByTime    Order = ""
	ByLatency Order = "latency" // unanswered requests, then the slowest; polls after all else
	BySize    Order = "bytes"   // of both halves together, the largest first
)

const (
	// beyondAll is larger than any number that a row has.
	beyondAll = 1 << 62
	// Rows are sorted by the first sortedTextSize bytes of a text, and by maxSortedTexts different ones at most.
	// Those with any further text come last.
	sortedTextSize = 80
	maxSortedTexts = 1 << 19
)

// rankedRow is small and has no pointers, because there may be millions.
type rankedRow struct {
	// number is higher for a row that comes earlier.
	number int64
	// text is a place in ranking.texts.
	text int32
	// fraction is what a number in a body has after its point.
	fraction float32
	key      Key
}

// ranking gathers the rows of a listing that is not in the order of time.
type ranking struct {
	order Order
	// field is nil unless the order is by one.
	field  *field.Field
	rows   []rankedRow
	texts  []string
	places map[string]int32
	buffer []byte
}

// rank returns a pass for such a listing.
func (s *Session) rank(l Listing) pass[Rows] {
	r := &ranking{order: l.Order, texts: []string{""}, places: map[string]int32{}}
	var fields []*field.Field
	if l.Order != ByLatency && l.Order != BySize {
		r.field = field.Named(string(l.Order))
		fields = append(fields, r.field)
	}
	m := s.newMatcher(l.Filter, l.Unit, fields...)
	unfiltered := 0
	add := r.add
	visit := func(number int64) {
		if head, held := s.Head(number); held {
			unfiltered += l.Unit.unfilteredRowsOf(head)
			m.match(number, head, add)
		}
	}
	result := func() Rows { return Rows{Keys: r.sorted(), Order: l.Order, Of: unfiltered} }
	return pass[Rows]{visit: visit, result: result}
}

func (r *ranking) add(key Key, s *field.Subject) {
	row := rankedRow{key: key}
	switch r.order {
	case ByLatency:
		row.number = latencyRank(s)
	case BySize:
		row.number = int64(ExchangeSize(s))
	default:
		values := s.Shown(r.field)
		row.number, row.text = r.fieldRank(values)
		row.fraction = fractionOf(values)
	}
	r.rows = append(r.rows, row)
}

func latencyRank(s *field.Subject) int64 {
	elapsed, answered := LastOf(s).Elapsed()
	switch {
	case !answered && s.Outcome == record.Unanswered:
		return beyondAll
	case !answered:
		return -beyondAll
	case s.Poll:
		return int64(elapsed) - beyondAll
	}
	return int64(elapsed)
}

func (r *ranking) fieldRank(values []field.Value) (number int64, text int32) {
	const ofText, ofNothing = -beyondAll, -beyondAll - 1
	if len(values) == 0 {
		return ofNothing, 0
	}
	switch r.field.Kind {
	case field.Number, field.Size, field.Duration, field.Millis, field.Time, field.Bool:
		return values[0].Num, 0
	case field.Loose:
		if values[0].IsNumberInMessage() {
			return max(values[0].Num, ofText+1), 0
		}
		number, err := strconv.ParseInt(string(values[0].Text), 10, 64)
		if err == nil {
			return number, 0
		}
	}

	r.buffer = textfmt.Head(r.field.Kind.AppendText(r.buffer[:0], &values[0]), sortedTextSize)
	place, known := r.places[string(r.buffer)]
	if !known && len(r.texts) >= maxSortedTexts {
		return ofNothing, 0
	}
	if !known {
		place = int32(len(r.texts))
		r.texts = append(r.texts, string(r.buffer))
		r.places[r.texts[place]] = place
	}
	return ofText, place
}

func fractionOf(values []field.Value) float32 {
	if len(values) == 0 || !values[0].IsNumberInMessage() {
		return 0
	}
	number, _ := strconv.ParseFloat(string(values[0].Text), 64) // out of range it is infinite, and still in order
	return float32(number - float64(values[0].Num))
}

func (r *ranking) sorted() []Key {
	slices.SortFunc(r.rows, func(a, b rankedRow) int {
		switch {
		case a.number != b.number:
			return cmp.Compare(b.number, a.number)
		case a.fraction != b.fraction:
			return cmp.Compare(b.fraction, a.fraction)
		case a.text != b.text:
			return cmp.Compare(r.texts[a.text], r.texts[b.text])
		}
		return cmp.Compare(a.key, b.key)
	})
	keys := make([]Key, len(r.rows))
	for i, row := range r.rows {
		keys[i] = row.key
	}
	return keys
}
