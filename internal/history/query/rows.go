package query

import (
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/record"
)

// Unit is what a row of a list stands for.
type Unit uint8

// The units.
const (
	Exchanges Unit = iota // a request with its response, or any other record alone
	Frames                // a record
	Messages
)

// rowsOf returns how many rows a record begins.
func (u Unit) rowsOf(head store.Head) int {
	switch {
	case u == Messages:
		return min(head.Messages, 1<<indexBits)
	case u == Exchanges && head.Type == record.Response && head.Partner != 0:
		return 0
	}
	return 1
}

// unfilteredRowsOf returns how many of those rows show without a filter.
func (u Unit) unfilteredRowsOf(head store.Head) int {
	if head.Hidden {
		return 0
	}
	return u.rowsOf(head)
}

// Key names a row: a record, and for Messages one of its messages. Keys are in the order of capture.
type Key int64

// indexBits is the part of a Key that holds the message's place in its record.
const indexBits = 24

// keyOf returns the key of a record's row, or of its first message.
func keyOf(number int64) Key { return Key(number << indexBits) }

// MessageKey returns the key of a record's message.
func MessageKey(number int64, index int) Key { return keyOf(number) + Key(index) }

// Number returns the record's.
func (k Key) Number() int64 { return int64(k >> indexBits) }

// Index returns the message's place in the record.
func (k Key) Index() int { return int(k & (1<<indexBits - 1)) }

// RowOf returns the row that shows a record. That of an exchange has the number of its request.
func (s *Session) RowOf(number int64, unit Unit) Key {
	head, _ := s.Head(number)
	if unit == Exchanges && head.Partner != 0 {
		number = min(number, head.Partner)
	}
	return keyOf(number)
}

// LoadRow reads the records of a row into a subject. A request gets its response as the Partner,
// unless the unit is Frames. An error means that the row has left the history.
func (u Unit) LoadRow(into *field.Subject, recall *store.Recaller, number int64, head store.Head) (err error) {
	if u != Frames && head.Type == record.Request {
		into.Record, into.Partner, err = recall.Exchange(number)
		return err
	}
	into.Partner = nil
	into.Record, err = recall.Record(number)
	return err
}
