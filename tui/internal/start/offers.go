package start

import (
	"os"
	"regexp"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// Offer is a source to choose: an interface, a file, or with neither the demo.
type Offer struct {
	Interface, File string
	About           string
}

// Demo returns the capture that is built in.
func Demo() Offer { return Offer{About: prose.Sprintf("real traffic, with three things wrong")} }

func (o *Offer) kind() prose.Format {
	switch {
	case o.Interface != "":
		return "{#source}live"
	case o.File != "":
		return "{#source}file"
	}
	return "{#source}demo"
}

// Offers lists the demo, the captures in the current folder and the interfaces.
func Offers() []Offer { return slices.Concat([]Offer{Demo()}, captures(), interfaces()) }

// captureName also takes the numbers that tcpdump -C puts after a name.
var captureName = regexp.MustCompile(`(?i)\.(pcapng|pcap|cap)\d*(\.gz|\.zst)?$`)

// captures lists those in the current folder, the newest first.
func captures() []Offer {
	entries, _ := os.ReadDir(".") // a folder that cannot be read has none to offer
	var offers []Offer
	modified := map[string]time.Time{}
	for _, entry := range entries {
		name := entry.Name()
		if !captureName.MatchString(name) {
			continue
		}
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		modified[name] = info.ModTime()
		offers = append(offers, Offer{File: name, About: info.ModTime().Format("2006-01-02 15:04  ") + textfmt.Size(info.Size())})
	}
	slices.SortStableFunc(offers, func(a, b Offer) int { return modified[b.File].Compare(modified[a.File]) })
	return offers
}

func interfaces() []Offer {
	found, _ := capture.Interfaces() // a build that cannot capture has none to offer
	var offers []Offer
	for _, i := range found {
		offers = append(offers, Offer{Interface: i.Name, About: i.Summary()})
	}
	return offers
}
