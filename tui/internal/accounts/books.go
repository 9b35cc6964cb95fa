package accounts

import (
	"cmp"
	"slices"
	"strings"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

const barWidth = 16

// The blocks of a book's bar differ in shade, so that they need no colour.
const (
	finishedBlock = '█'
	underWayBlock = '▒'
	lostBlock     = '✗'
	otherBlock    = '░'
)

var blockStyles = map[rune]text.Style{finishedBlock: text.Sent, underWayBlock: text.Warn, lostBlock: text.Bad, otherBlock: text.Dim}

func blockOf(place audit.Place) rune {
	switch place {
	case audit.Finished:
		return finishedBlock
	case audit.Working, audit.Retrying, audit.Waiting:
		return underWayBlock
	case audit.DeadLettered, audit.Skipped:
		return lostBlock
	}
	return otherBlock
}

func paintBar(bar string) text.Line {
	var line text.Line
	for _, block := range bar {
		line = text.Join(line, text.New(blockStyles[block], string(block)))
	}
	return line
}

// bar gives each share at least one block.
func bar(shares []describe.Share, total int64) string {
	var blocks strings.Builder
	room := int64(barWidth - len(shares))
	var before int64
	for _, share := range shares {
		width := 1 + room*(before+share.Count)/total - room*before/total
		blocks.WriteString(strings.Repeat(string(blockOf(share.Place)), int(width)))
		before += share.Count
	}
	return blocks.String()
}

func booksPart() *part {
	picture := grid.Column{Least: barWidth, Most: barWidth, Rank: 7, Paint: paintBar}
	return &part{
		title:   prose.Sprintf("Books"),
		unit:    "%d {book|books}",
		name:    "books",
		leadsTo: "frames",
		ifEmpty: "No message was seen to be stored or delivered.",
		rows:    bookRows,
		table:   newTable(name("Topic"), name("{#of consumers}Group"), figure("Stored", 9), picture, sentence("Where they are")),
	}
}

func bookRows(from source) []row {
	var rows []row
	for _, book := range from.report.Books {
		rows = append(rows, bookRow(&book))
	}
	return rows
}

func bookRow(book *audit.Book) row {
	shares := describe.Shares(book)
	r := row{id: book.Topic + " " + book.Group, title: prose.Sprintf("%s, with no group seen", book.Topic)}
	r.frames = view.ShowFrames{Filter: filter.Equal("topic", book.Topic)}
	if book.Group != "" {
		r.title = prose.Sprintf("%s for group %s", book.Topic, book.Group)
		r.frames.Filter += " && " + view.SendsOrOf(book.Group)
	}
	var places []string
	for _, share := range slices.Backward(shares) { // the finished come last, because a narrow screen cuts off the end
		places = append(places, share.String())
	}
	for _, share := range shares {
		r.text = append(r.text, string(blockOf(share.Place))+" "+share.String())
	}
	r.text = append(r.text, describe.BookRemarks(book)...)
	r.cells = []cells.Cell{
		cells.String(book.Topic),
		cells.String(book.Group),
		cells.Int(book.Stored),
		cells.String(bar(shares, book.Stored)),
		cells.String(cmp.Or(prose.Series(places...).String(), prose.Join(r.text...))),
	}
	if book.In[audit.Skipped]+book.In[audit.DeadLettered] > 0 {
		r.tone = textfmt.Warn
	}
	return r
}
