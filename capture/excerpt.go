package capture

import (
	"bytes"
	"encoding/json"
	"net/netip"
)

// Whole says what an excerpt has in full. Only there does it mean something if a packet is absent.
type Whole struct {
	// Source is set if the capture that the excerpt was saved from lacked no packets.
	Source bool `json:"source,omitempty"`
	// Groups and Hosts are those of which every request was saved, with its response.
	Groups []string     `json:"groups,omitempty"`
	Hosts  []netip.Addr `json:"hosts,omitempty"`
}

// wholeComment begins the comment that holds a Whole as JSON. The number is the version of that format.
//
//prose:verbatim it is written into files, and read from them
const wholeComment = "rmqsniff excerpt 1: "

// comments writes w as one comment for each name, because a comment's length is limited.
func (w Whole) comments() []string {
	var parts []Whole
	if w.Source {
		parts = append(parts, Whole{Source: true})
	}
	for _, group := range w.Groups {
		parts = append(parts, Whole{Groups: []string{group}})
	}
	for _, host := range w.Hosts {
		parts = append(parts, Whole{Hosts: []netip.Addr{host}})
	}
	var comments []string
	for _, part := range parts {
		text, _ := json.Marshal(part) // strings and addresses can always be written
		comments = append(comments, wholeComment+string(text))
	}
	return comments
}

// addComment adds what a comment says, if it is one of those that comments writes.
func (w *Whole) addComment(comment []byte) {
	const maxNames = 1 << 16
	text, isOurs := bytes.CutPrefix(comment, []byte(wholeComment))
	if !isOurs || len(w.Groups)+len(w.Hosts) >= maxNames {
		return
	}
	var part Whole
	err := json.Unmarshal(text, &part)
	if err != nil {
		return
	}
	w.Source = w.Source || part.Source
	w.Groups = append(w.Groups, part.Groups...)
	w.Hosts = append(w.Hosts, part.Hosts...)
}
