package list

import (
	"strconv"
	"strings"
	"time"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

type direction bool

const (
	forwards  direction = false
	backwards direction = true
)

// search moves the cursor to the next error, the next hit or a time.
type search struct {
	// typed and filter are what the user last asked to find.
	typed  string
	filter *filter.Filter

	job *query.Job[query.Hit]
	// from is the row that was selected when the job began.
	from query.Key
	// ifNone is what to say if there is no hit.
	ifNone prose.Text
}

func (s *search) stop() {
	if s.job != nil {
		s.job.Stop()
		s.job = nil
	}
}

// Searching reports whether the cursor is about to move to what is being searched for.
func (m *Model) Searching() bool { return m.search.job != nil }

func (m *Model) seekError(d direction) {
	seek := query.Seek{From: m.Grid.Cursor.At(), Backwards: d == backwards, Tone: m.ctx.Tone}
	m.seek(seek, prose.Textf("no error or warning in these rows"))
}

func (m *Model) seekHit(d direction) {
	seek := query.Seek{Filter: m.search.filter, From: m.Grid.Cursor.At(), Backwards: d == backwards}
	m.seek(seek, prose.Textf("no row matches %s", m.search.typed))
}

// find starts a new search, which begins with the selected row.
func (m *Model) find(typed string) (view.Action, error) {
	compiled, err := filter.Compile(typed, m.ctx.Clock.Format.Zone())
	if compiled == nil {
		return nil, err
	}
	m.search.typed = strings.TrimSpace(typed)
	m.search.filter = compiled
	m.seek(query.Seek{Filter: compiled, From: m.Grid.Cursor.At() - 1}, prose.Textf("no row matches %s", m.search.typed))
	return nil, nil
}

func (m *Model) goToTyped(typed string) (view.Action, error) {
	typed = strings.TrimSpace(typed)
	digits := strings.NewReplacer(",", "", "#", "").Replace(typed)
	number, err := strconv.ParseInt(digits, 10, 64)
	if err == nil && !strings.HasPrefix(typed, "+") {
		return m.goToNumber(number)
	}

	compiled, err := filter.Compile("time >= "+filter.Quote(m.moment(typed)), m.ctx.Clock.Format.Zone())
	if err != nil {
		return nil, prose.Errorf("expected a number, a time such as 03:12:05, or +90s")
	}
	m.seek(query.Seek{Filter: compiled, From: -1, InTime: true}, prose.Textf("no row is from %s or later", typed))
	return nil, nil
}

// moment turns "+90s" and "+90" into the time that long after the start. It leaves other text as it is.
func (m *Model) moment(typed string) string {
	for _, written := range []string{typed, typed + "s"} {
		since, err := time.ParseDuration(written)
		if err == nil {
			return string(timefmt.AppendRFC3339(nil, m.ctx.Clock.Zero.Add(since)))
		}
	}
	return typed
}

func (m *Model) goToNumber(number int64) (view.Action, error) {
	first, last := m.session.Bounds()
	if number < first || number > last {
		return nil, prose.Errorf("the records are %s to %s", first, last)
	}
	m.GoTo(number)
	_, shown := m.rows.Value.Find(m.place.wanted, 0)
	if !shown && m.rows.Done() {
		return view.Say(text.Warn, "record %s is not among these rows", number), nil
	}
	return nil, nil
}

func (m *Model) seek(seek query.Seek, ifNone prose.Text) {
	m.search.stop()
	m.Hold()
	seek.Keys = m.rows.Value.Keys
	seek.Unit = m.unit
	m.search.job = m.session.Seek(seek)
	m.search.from = m.place.wanted
	m.search.ifNone = ifNone
}

// collectSearch acts on the search that is under way, unless the user has moved on.
func (m *Model) collectSearch() view.Action {
	s := &m.search
	if s.job == nil {
		return nil
	}
	if m.place.wanted != s.from {
		s.stop()
		return view.Notice{}
	}
	result := s.job.Result()
	if !result.Done() {
		return view.Progress(result.Percent, "searching")
	}

	s.stop()
	hit := result.Value
	if hit.Key == 0 {
		return view.Say(text.Warn, "%s", s.ifNone)
	}
	m.Select(hit.Key)
	switch {
	case hit.OnlyForWarning:
		return view.Say(text.Plain, "no errors in these rows; this is a warning")
	case hit.Wrapped:
		return view.Say(text.Plain, "went round the end of the list")
	}
	return view.Notice{}
}
