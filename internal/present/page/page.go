package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/insight/latency"
	"rmqsniff/internal/present/diagnosis"
	"rmqsniff/internal/present/ladder"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// These keep a page readable, however large the installation.
const (
	maxTableRows = 40
	maxAlike     = 1000
	maxSteps     = 40
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string
)

// Write writes the page.
func Write(w io.Writer, contents *Contents) error {
	reader := contents.audience
	if reader != nil && reader.isFull {
		return errTooManyNames
	}
	functions := template.FuncMap{
		// text shows control characters and invalid UTF-8 as escapes, as the terminal does. All text from the wire passes it or lines.
		"text":     func(s string) string { return textfmt.Escape(reader.conceal(s)) },
		"lines":    func(s string) string { return textfmt.EscapeLines(reader.conceal(s)) },
		"duration": textfmt.Duration,
		"commas":   textfmt.Commas[int],
		"count":    textfmt.Commas[int64],
		"say":      say,
		"sayWith":  sayWith,
		"severity": terms.Severity,
		"event":    terms.Event,
		"join":     func(sentences []string) string { return prose.Join(sentences...) },
	}
	return template.Must(template.New("page").Funcs(functions).Parse(pageText)).Execute(w, newView(contents))
}

// view is the contents, in the form in which the template reads them.
type view struct {
	*Contents
	Language     string
	Style        template.CSS
	Capture      string
	Findings     []findingView
	Chart        *chart
	Ledger       []tableView
	Map          *talkMap
	Slowest      []latency.Exchange
	LatencyNotes []string
	Told         []storyView
	Books        []bookView
	Promises     []promiseView
	Events       []events.Event
	// MoreBooks and EarlierEvents count those that are left out.
	MoreBooks, EarlierEvents int
	NotVisible               []audit.Check
	Unjudged                 []string
}

type findingView struct {
	doctor.Entry
	Number       int
	EffectTexts  []string
	Observations []string
	// Frames has the numbers of its evidence.
	Frames    string
	Period    string
	AlikeText string
	// Story is the number of its message's story, or 0.
	Story int
}

type tableView struct {
	diagnosis.Table
	More int // rows that are left out
}

type storyView struct {
	Story
	Number int
	Title  string
	More   int // steps that are left out
}

func newView(c *Contents) *view {
	report := c.Report
	entries := doctor.Fold(report.Findings)
	v := &view{
		Contents:     c,
		Language:     prose.Results().Tag,
		Style:        template.CSS(styleText),
		Capture:      diagnosis.CaptureLine(report, c.zone()),
		Chart:        newChart(c.timeline, entries),
		Map:          newTalkMap(c.latency.Pairs, report, c.audience),
		Slowest:      c.latency.Slowest,
		LatencyNotes: prose.Strings(c.latency.Notes),
		Unjudged:     prose.Strings(report.Coverage.Unjudged),
	}
	v.addFindings(entries)
	v.addStories()
	for _, table := range diagnosis.Overview(report) {
		more := max(0, len(table.Rows)-maxTableRows)
		table.Rows = table.Rows[:len(table.Rows)-more]
		v.Ledger = append(v.Ledger, tableView{Table: table, More: more})
	}
	v.addBooks(report.Books)
	v.addPromises(report.Coverage.Checks)
	v.EarlierEvents = max(0, len(report.Events)-maxEvents)
	v.Events = report.Events[v.EarlierEvents:]
	if v.Chart != nil {
		v.Chart.addLanes(report.Events)
	}
	v.NotVisible = report.Coverage.ChecksIn(audit.NotVisible)
	return v
}

func (v *view) addFindings(entries []doctor.Entry) {
	for i, entry := range entries {
		f := findingView{Entry: entry, Number: i + 1, EffectTexts: diagnosis.Effects(&entry.Finding)}
		f.Observations = diagnosis.Observations(&entry.Finding)
		f.Frames = strings.Trim(fmt.Sprint(entry.Evidence), "[]")
		f.Period = diagnosis.Period(&entry.Finding, v.layout(), v.zone())
		if v.audience.hides(entry.Filter) { // with a name taken out it would show something else
			f.Filter = ""
		}
		if len(entry.Alike) > 0 {
			f.AlikeText = diagnosis.Alike(&entry)
			f.Alike = entry.Alike[:min(len(entry.Alike), maxAlike)]
		}
		f.Story = 1 + slices.IndexFunc(v.Stories, func(story Story) bool { return story.Name == entry.Message })
		v.Findings = append(v.Findings, f)
	}
}

func (v *view) addStories() {
	for i, story := range v.Stories {
		more := max(0, len(story.Steps)-maxSteps)
		story.Steps = story.Steps[:len(story.Steps)-more]
		v.Told = append(v.Told, storyView{Story: story, Number: i + 1, Title: ladder.Title(&story.Story), More: more})
	}
}

func (c *Contents) zone() *time.Location { return cmp.Or(c.Zone, time.Local) }

// Clock writes a time of day.
func (v *view) Clock(t capture.Time) string { return t.Std().In(v.zone()).Format(v.layout()) }

// ExactClock writes a time of day to the millisecond.
func (v *view) ExactClock(t capture.Time) string {
	return t.Std().In(v.zone()).Format(v.layout() + ".000")
}

func (v *view) layout() string {
	return diagnosis.TimeLayout(v.Report.Coverage.First, v.Report.Coverage.Last, v.zone())
}
