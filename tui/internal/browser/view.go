package browser

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/accounts"
	"rmqsniff/tui/internal/findings"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/story"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// View draws the screen: the tabs, the filter, the view, the status and the keys.
func (m *Model) View() string {
	status := []text.Line{m.status.Line(m.areas.status.Width)}
	if m.prompt != nil {
		status = m.prompt.Lines(m.areas.status.Width)
	}
	statusLine := status[len(status)-1]
	aboveStatus := status[:len(status)-1]

	body := layout.Stack(layout.Lines(m.areas.banner, m.banner()), m.body())
	body = m.cover(body, 0, m.bar.Advice(m.areas.body.Width))
	body = m.cover(body, m.areas.banner.Height+m.areas.body.Height-len(aboveStatus), aboveStatus)

	return layout.Stack(
		layout.Lines(m.areas.tabs, m.tabLine()),
		layout.Lines(m.areas.bar, m.barLine()),
		body,
		layout.Lines(m.areas.status, statusLine),
		layout.Fill(m.areas.footer, m.footer()),
	)
}

// bannerHeight is 1 on the first screen, which is the list of commands before any jump, and else 0.
func (m *Model) bannerHeight() int {
	isFirstScreen := m.current == m.commands && len(m.trail) == 0 && m.help == nil
	if isFirstScreen && m.session.Status().Records > 0 {
		return 1
	}
	return 0
}

func (m *Model) banner() text.Line {
	key := strconv.Itoa(1 + slices.Index(m.tabs, view.View(m.findings)))
	return findings.Banner(m.ctx, key, m.areas.banner.Width)
}

func (m *Model) body() string {
	switch {
	case m.help != nil:
		return m.help.View()
	case m.picker != nil:
		return layout.Stack(m.current.View(), m.picker.View())
	}
	return m.current.View()
}

// cover draws lines over the body, from a row downwards.
func (m *Model) cover(body string, row int, lines []text.Line) string {
	area, _ := m.areas.body.Top(len(lines))
	return layout.Cover(body, row, layout.Lines(area, lines...))
}

// tabLabels returns the program's name and a label for each tab. On a narrow screen they are shorter.
func (m *Model) tabLabels() (name text.Line, labels []text.Line) {
	const roomForTitles, roomForGaps, roomForName = 80, 88, 100
	const shortTitle = 4
	width := m.areas.tabs.Width
	if width >= roomForName {
		name = text.New(text.Bold, " rmqsniff ")
	}
	gap := text.Blank(0)
	if width >= roomForGaps {
		gap = text.Blank(1)
	}
	for i, tab := range m.tabs {
		title := tab.Title()
		if width < roomForTitles && tab != m.current {
			title, _ = textfmt.Cut(title, shortTitle)
		}
		label := text.Join(text.New(text.Plain, fmt.Sprintf(" %d %s", i+1, title)), gap)
		if badge := findings.Badge(m.ctx.Diagnosis.Findings); tab == m.findings && badge != nil {
			label = text.Join(label, badge, gap)
		}
		if tab == m.current {
			label = label.Highlighted(text.Accent)
		}
		labels = append(labels, label)
	}
	return name, labels
}

func (m *Model) tabLine() text.Line {
	name, labels := m.tabLabels()
	line := text.Join(name, text.Join(labels...))
	area := m.areas.tabs
	if !area.Wide() {
		return line
	}
	source := text.New(text.Dim, m.session.Name+" ")
	room := area.Width - line.Width() - 2
	if source.Width() > room {
		source = text.New(text.Dim, filepath.Base(m.session.Name)+" ")
	}
	return text.Spread(line, source.Fit(min(source.Width(), room)), area.Width)
}

func (m *Model) clickTab(x int) {
	name, labels := m.tabLabels()
	x -= name.Width()
	for i, label := range labels {
		if x >= 0 && x < label.Width() {
			m.switchTo(m.tabs[i])
		}
		x -= label.Width()
	}
}

// barLine has the filter, and how many rows it leaves.
func (m *Model) barLine() text.Line {
	tally := m.current.Tally()
	right := text.New(text.Dim, "  "+tally.String()+" ")
	if tally.Percent < 100 {
		right = text.Join(text.Blank(2), view.Meter(tally.Percent), right)
	}
	left := text.Indented(3, text.Dim, "the whole capture")
	_, isStory := m.current.(*story.Model)
	_, isAudit := m.current.(*accounts.Model)
	rangeApplies := m.span != query.Range{} && !isStory && !isAudit
	if rangeApplies {
		span := " " + prose.Sprintf("{#time}%s to %s", m.ctx.Clock.Short(m.span.From), m.ctx.Clock.Short(m.span.To)) + " "
		right = text.Join(text.Blank(1), text.New(text.Accent|text.Reverse, span), right)
		left = text.Indented(3, text.Dim, "all traffic in the range")
	}
	if m.filterApplies() {
		left = m.bar.Line(m.areas.bar.Width - right.Width())
	}
	return text.Spread(left, right, m.areas.bar.Width)
}
