package findings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/diagnosis"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/text"
)

// explain returns the whole text of a finding.
func (m *Model) explain(f *doctor.Finding, width int) []text.Line {
	captioned := func(label prose.Format, words string) []text.Line {
		return text.Paragraph(caption(label), text.Plain, words, width)
	}
	var effects []text.Line
	for _, effect := range diagnosis.Effects(f) {
		effects = append(effects, captioned("Effect", effect)...)
	}
	for _, observation := range diagnosis.Observations(f) {
		effects = append(effects, captioned("Observed", observation)...)
	}
	return slices.Concat(
		text.Paragraph(text.Blank(2), text.Plain, f.Summary, width),
		[]text.Line{nil},
		effects,
		advice(f, width),
		captioned("Evidence", m.evidence(f)),
		captioned("Filter", f.Filter),
	)
}

// written returns a finding for the clipboard.
func written(f *doctor.Finding) string {
	lines := prose.Sentences{}
	lines.Add("%s %s: %s", terms.Severity(f.Severity), f.Rule, f.Summary)
	for _, effect := range diagnosis.Effects(f) {
		lines.Add("Effect: %s", effect)
	}
	lines.Add("Advice: %s", f.AdviceText())
	lines.Add("Filter: %s", f.Filter)
	return strings.Join(prose.Strings(lines), "\n") + "\n"
}

func caption(label prose.Format) text.Line {
	const width = 12
	return text.Indented(2, text.Accent, label).Fit(width)
}

// advice sets each command on a line of its own, from where it can be copied.
func advice(f *doctor.Finding, width int) []text.Line {
	var lines []text.Line
	var label prose.Format = "Advice"
	for _, step := range f.Advice {
		style := text.Plain
		if step.IsCommand {
			style = text.Bold
		}
		lines = append(lines, text.Paragraph(caption(label), style, step.Text, width)...)
		label = ""
	}
	return lines
}

func (m *Model) evidence(f *doctor.Finding) string {
	words := m.ctx.Clock.Time(f.First)
	if f.Last != f.First {
		words = prose.Sprintf("{#time}%s to %s", words, m.ctx.Clock.After(f.Last, f.First))
	}
	var rows []string
	for _, number := range f.Evidence {
		row := strconv.FormatInt(m.session.RowOf(number, query.Exchanges).Number(), 10)
		if !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	const mostCited = 8
	if len(rows) > 0 {
		return prose.Sprintf("%s, as in frames %s", words, strings.Join(rows[:min(len(rows), mostCited)], " "))
	}
	return words
}

// coverage returns the text about the capture as a whole: what was checked, and what could not be.
func (m *Model) coverage(width int) []text.Line {
	report := m.ctx.Diagnosis
	opening := prose.Sprintf("%s.", diagnosis.CaptureLine(report, m.ctx.Clock.Format.Zone()))
	return slices.Concat(
		text.Paragraph(text.Blank(2), text.Plain, opening, width),
		checks(report.Coverage.Checks, width),
		section("What this capture cannot show", prose.Strings(report.Coverage.Unjudged), width),
		section("Warnings about the capture", prose.Strings(m.ctx.Status.Warnings()), width),
	)
}

// checks lists those that held, then those that did not, then those that the capture cannot show.
func checks(all []audit.Check, width int) []text.Line {
	held := text.Words(text.Sent, "{#promise}ok")
	widest := 0
	for _, check := range all {
		widest = max(widest, text.Width(check.Promise.Title().String()))
	}
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b audit.Check) int {
		return cmp.Compare(slices.Index(audit.States, a.State), slices.Index(audit.States, b.State))
	})

	var lines []text.Line
	for _, check := range all {
		state := held
		style := text.Plain
		summary := check.Summary
		switch check.State {
		case audit.Broken:
			state = text.New(text.Bad, "✗")
			summary = prose.Sprintf("See the findings.")
		case audit.NotVisible:
			state = text.New(text.Dim, "?")
			style = text.Dim
		}
		caption := text.Join(text.Blank(2), state.Fit(held.Width()+2), text.New(text.Bold, check.Promise.Title().String()).Fit(widest+2))
		lines = append(lines, text.Paragraph(caption, style, summary, width)...)
	}
	return lines
}

func section(heading prose.Format, items []string, width int) []text.Line {
	if len(items) == 0 {
		return nil
	}
	lines := []text.Line{nil, text.Indented(2, text.Bold, heading)}
	for _, item := range items {
		lines = append(lines, text.Paragraph(text.New(text.Dim, "  - "), text.Plain, item, width)...)
	}
	return lines
}
