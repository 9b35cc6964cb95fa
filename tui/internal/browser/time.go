package browser

import (
	"rmqsniff/internal/prose"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

var timeFormatMeanings = map[timefmt.Format]prose.Format{
	timefmt.Local:    "local time",
	timefmt.UTC:      "time in UTC",
	timefmt.Relative: "seconds since the capture began",
	timefmt.Delta:    "seconds since the row before",
}

func (m *Model) cycleTime() {
	m.time = (m.time + 1) % timefmt.Epoch // the formats before Epoch are those that people read
	m.bar.SetZone(m.time.Zone())
	m.do(view.Say(text.Plain, timeFormatMeanings[m.time]))
}
