// Package statusbar draws the status line: what just happened or else the source, and what the capture lacks.
package statusbar

import (
	"fmt"
	"math"
	"strings"
	"time"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is all that the line says.
type Model struct {
	Status    *query.Status
	Streaming bool
	Zone      *time.Location
	// Name is the source's, if it is to be shown here.
	Name string
	// Gone counts the records that have left the history.
	Gone int64
	// Paused says that the screen is, and Withheld counts the records that have come since.
	Paused   bool
	Withheld int64
	// Notice, if set, stands in place of the source, and of the rest too if it needs the room.
	Notice text.Line
}

// Line draws the status line.
func (m Model) Line(width int) text.Line {
	const margins = 2
	left := m.Notice
	if left == nil {
		left = m.source()
	}
	right := m.damage()
	withName := text.Join(right, item(text.Dim, m.Name))
	switch {
	case m.Name != "" && left.Width()+withName.Width()+margins <= width:
		right = withName
	case m.Notice != nil && left.Width()+right.Width()+margins > width:
		right = nil
	}
	return text.Spread(text.Join(text.Blank(1), left), text.Join(right, text.Blank(1)), width)
}

func item(style text.Style, words string) text.Line { return text.New(style, "  "+words) }

// damage says what the capture lacks. Live, it also says that nothing is lacking.
func (m Model) damage() text.Line {
	var line text.Line
	figure := func(format prose.Format, n int64) {
		words := prose.Sprintf(format, n)
		if n > 0 {
			line = text.Join(line, item(text.Warn, words))
		} else if m.Streaming {
			line = text.Join(line, item(text.Dim, words))
		}
	}
	if m.Gone > 0 {
		figure("history full: oldest %d gone", m.Gone)
	}
	failed := int64(len(m.Status.Capture.HostFailures))
	if failed > 0 {
		figure("%d {host|hosts} failed, see Findings", failed)
	}
	figure("%d dropped", m.Status.Capture.Dropped)
	if m.Status.Capture.Excerpt {
		line = text.Join(line, item(text.Warn, prose.Sprintf("an excerpt")))
	} else {
		figure("%d {gap|gaps}", m.Status.Reassembly.Gaps)
	}
	incomplete := m.Status.Reassembly.Incomplete
	if incomplete > 0 {
		figure("%d incomplete", incomplete)
	}
	return line
}

// source says how far the source has been read.
func (m Model) source() text.Line {
	status := m.Status
	frames := prose.Sprintf("%d {frame|frames}", status.Frames)
	switch {
	case status.Err != nil:
		firstLine, _, _ := strings.Cut(prose.Sprintf("%s", status.Err), "\n")
		return text.New(text.Bad, "✗ "+firstLine)
	case m.Paused:
		return text.Join(text.New(text.Warn|text.Reverse, " "+prose.Sprintf("PAUSED")+" "), text.Indented(1, text.Plain, "%d new {record|records}", m.Withheld))
	case !status.Ended && m.Streaming:
		rate := textfmt.Commas(int64(math.Round(status.Rate)))
		return text.Join(text.New(text.Accent|text.Bold, "● "+prose.Sprintf("{#source}live")+" "), text.New(text.Plain, fmt.Sprintf(" %s  %s/s", frames, rate)))
	case !status.Ended && status.Capture.Size > 0:
		percent := min(100*status.Capture.Read/status.Capture.Size, 99)
		return view.Progress(int(percent), "reading, %s", frames).Line
	case !status.Ended:
		return text.Words(text.Plain, "reading, %s", frames)
	case status.First == 0 && status.Frames > 0:
		return text.Words(text.Dim, "%s, without times", frames)
	case status.First == 0:
		return text.Words(text.Dim, "no packets")
	case m.Streaming:
		frames = prose.Sprintf("ended: %s", frames)
	}
	span := textfmt.Duration(status.Now.Sub(status.First))
	began := status.First.Std().In(m.Zone).Format(time.DateTime + " MST")
	return text.Words(text.Dim, "%s in %s from %s", frames, span, began)
}
