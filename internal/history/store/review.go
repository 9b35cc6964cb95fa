package store

import (
	"slices"

	"rmqsniff/capture"
)

// Select returns an empty selection of the records so far.
func (h *History) Select() *Selection {
	s := h.spool.newSelection(h.Names)
	s.history = h
	_, s.last = h.Bounds()
	return s
}

// Write writes all that is chosen of a History. As a saver of what matches a filter does, it says
// what the file has in full and keeps the end of an outage, so that the file gives the same findings.
func (s *Selection) Write(w *capture.Writer) error {
	whole := s.review()
	err := s.writeOld(w, 0, endOfTime)
	report := s.history.report.Load()
	if s.Lost == 0 && report != nil {
		w.Whole = whole.result(report)
	}
	return err
}

// review goes through all records, as those that were left out matter too.
func (s *Selection) review() wholeness {
	slices.Sort(s.chosen)
	whole := newWholeness()
	failing := outages{}
	recall := s.history.Recall(Shallow)
	first, _ := s.history.Bounds()
	for number := first; number <= s.last; number++ {
		r, err := recall.Record(number)
		if err != nil { // it has just left the history, and its packets will be counted as lost
			continue
		}
		_, isChosen := slices.BinarySearch(s.chosen, number)
		if r.IsRequest() {
			whole.note(r, isChosen)
		}
		if isChosen && r.Type.IsFailedConnect() {
			failing.addFailure(r)
		}
		failing.keepEnd(r.Conn, s)
	}
	return whole
}
