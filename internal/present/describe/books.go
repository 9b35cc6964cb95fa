package describe

import (
	"strings"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/textfmt"
)

// Share is the messages of a book that are in one place.
type Share struct {
	Place audit.Place
	Count int64
}

// Shares returns the places of a book that are not empty, in their order.
func Shares(book *audit.Book) []Share {
	var shares []Share
	for place, count := range book.In {
		if count > 0 {
			shares = append(shares, Share{Place: audit.Place(place), Count: count})
		}
	}
	return shares
}

// Name is that of the place, as in JSON.
func (s Share) Name() string { return audit.PlaceNames[s.Place] }

func (s Share) String() string {
	return textfmt.Commas(s.Count) + " " + strings.ReplaceAll(s.Name(), "_", " ")
}

// BookRemarks says what a book's places leave out, in whole sentences.
func BookRemarks(book *audit.Book) []string {
	var remarks []string
	if book.Others > 0 {
		remarks = append(remarks, "It also got "+textfmt.Count(book.Others, "message")+" whose send is not in the capture.")
	}
	if book.Backlog > 0 {
		remarks = append(remarks, "It has a backlog of "+textfmt.Count(book.Backlog, "message")+" whose send is not in the capture.")
	}
	return remarks
}

var promiseMeanings = map[audit.Promise]string{
	audit.Connects: "Servers can be reached.",
	audit.Answers:  "Requests are answered in time.",
	audit.Accepts:  "Requests are accepted.",
	audit.Stores:   "What is sent is stored, safely and once.",
	audit.Delivers: "What is stored reaches each group on time.",
	audit.Once:     "No message is delivered again without cause.",
	audit.Order:    "Ordered messages keep their order.",
	audit.Finishes: "What is delivered is finished.",
	audit.Agrees:   "Members, routes and clocks agree.",
	audit.Steady:   "Members, routes and clients stay settled.",
}

// Promise says what is promised, in a sentence.
func Promise(promise audit.Promise) string { return promiseMeanings[promise] }

// State puts a promise's state into words.
func State(state audit.State) string { return strings.ReplaceAll(string(state), "-", " ") }
