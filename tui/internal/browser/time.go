package browser

import (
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
	m.time = (m.time + 1) % textfmt.Epoch // the formats before Epoch are those that people read
	m.bar.SetZone(m.time.Zone())
	m.do(view.Say(text.Plain, timeFormatMeanings[m.time]))
}
