package browser

import (
	"rmqsniff/capture"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

var timeFormatMeanings = map[textfmt.TimeFormat]string{
	textfmt.Local:    "local time",
	textfmt.UTC:      "time in UTC",
	textfmt.Relative: "seconds since the capture began",
	textfmt.Delta:    "seconds since the row before",
}

func (m *Model) cycleTime() {
	m.zero = 0
	m.time = (m.time + 1) % textfmt.Epoch // the formats before Epoch are those that people read
	m.bar.SetZone(m.time.Zone())
	m.do(view.Say(text.Plain, timeFormatMeanings[m.time]))
}

// toggleZero counts time from a moment, or goes back to the format from before.
func (m *Model) toggleZero(moment capture.Time) {
	if m.zero == moment {
		m.zero = 0
		m.time = m.timeBeforeZero
		return
	}
	if m.zero == 0 {
		m.timeBeforeZero = m.time
	}
	m.zero = moment
	m.time = textfmt.Relative // the filter keeps its zone
	m.do(view.Say(text.Plain, "time counts from this row; press 0 on it again to stop that"))
}
