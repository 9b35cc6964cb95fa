package list

import (
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/view"
)

// rowFormat is all that the cells of a row depend on besides its records. It is replaced
// and never changed, because work in the background reads it.
type rowFormat struct {
	unit    query.Unit
	columns []column.Column
	clock   view.Clock
	tone    func(*column.Row) textfmt.Tone
}

// rowVersion is a row as it is now, and in one format. When the row's response arrives, head
// changes. So cells that are kept under a rowVersion are never out of date.
type rowVersion struct {
	key    query.Key
	head   store.Head
	format *rowFormat
}

func versionOf(session *query.Session, key query.Key, format *rowFormat) rowVersion {
	head, _ := session.Head(key.Number())
	return rowVersion{key: key, head: head, format: format}
}

// hasRecordsOf reports whether two rows are made from the same records, as the messages of one frame are.
func (v rowVersion) hasRecordsOf(other rowVersion) bool {
	return v.key.Number() == other.key.Number() && v.head == other.head && v.format == other.format
}

// deepCells is the part of a row that needs the frame's bytes, and so is made in the background.
type deepCells struct {
	// texts has one for each column, which is empty unless the column is Deep. It is nil if the row could not be read.
	texts []string
	tone  textfmt.Tone
}

// rowReader rebuilds the records of rows. It reads a frame once for all its messages.
type rowReader struct {
	recall *store.Recaller
	// row holds the records that were read for the version loaded, unless that gave err.
	loaded rowVersion
	row    column.Row
	err    error
}

// read returns a row, which is valid until the next call, or nil if it has left the history.
func (rr *rowReader) read(v rowVersion) *column.Row {
	row := &rr.row
	if !v.hasRecordsOf(rr.loaded) {
		rr.loaded = v
		rr.err = v.format.unit.LoadRow(&row.Subject, rr.recall, v.key.Number(), v.head)
	}
	if rr.err != nil {
		return nil
	}
	row.Clock = v.format.clock
	row.Message = nil
	if v.format.unit == query.Messages && v.key.Index() < len(row.Messages()) {
		row.Index = v.key.Index()
		row.Message = &row.Messages()[row.Index]
	}
	return row
}

func (rr *rowReader) deepCells(v rowVersion) deepCells {
	row := rr.read(v)
	if row == nil {
		return deepCells{}
	}
	made := deepCells{texts: make([]string, len(v.format.columns))}
	for i, c := range v.format.columns {
		if c.Deep {
			made.texts[i] = c.Cell(row).Text
		}
	}
	if v.format.tone != nil {
		made.tone = v.format.tone(row)
	}
	isLastMessage := v.key.Index() == v.head.Messages-1
	if isLastMessage { // an expanded body may be large, and no later row needs it
		row.DropContent()
	}
	return made
}
