package diagnosis

import (
	"cmp"
	"fmt"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// tableRows keeps the report short, however large the installation.
const tableRows = 12

// Report writes the verdict, the findings, the overview, and what was and was not checked. As JSON it writes only the findings.
func (p *Printer) Report(report *doctor.Report) {
	origin := report.Coverage.First
	p.end = report.Coverage.Last
	if p.JSON {
		p.Findings(report.Findings, origin)
		return
	}
	fmt.Fprintln(p.Out, p.bold(textfmt.Escape(report.Verdict.Headline)))
	if report.Verdict.Detail != "" {
		p.paragraph("", report.Verdict.Detail)
	}
	p.paragraph("Capture: ", CaptureLine(report, p.Time.Zone()))
	p.Findings(report.Findings, origin)
	for _, part := range Overview(report) {
		p.table(part)
	}
	p.checks(&report.Coverage)
}

// Findings writes some findings. In text, many of one kind are folded into one entry.
func (p *Printer) Findings(findings []doctor.Finding, origin capture.Time) {
	if p.JSON {
		for i := range findings {
			p.Finding(&findings[i], origin)
		}
		return
	}
	for _, entry := range doctor.Fold(findings) {
		p.Finding(&entry.Finding, origin)
		if len(entry.Alike) > 0 {
			p.paragraph("  Alike:    ", prose.Sprintf("%s -T json lists them all.", Alike(&entry)))
		}
	}
}

// Alike says how many findings an entry stands for, and names some of their subjects.
func Alike(entry *doctor.Entry) string {
	var subjects prose.List
	for _, f := range entry.Alike {
		subjects.Add(subjectName(f.Subject))
	}
	return prose.Sprintf("There are %d findings of this kind. The others are about %s.", len(entry.Alike)+1, subjects)
}

// subjectName names who is at fault in a word or two.
func subjectName(subject doctor.Subject) string {
	if subject.Group != "" && subject.Topic != "" {
		return subject.Group + "/" + subject.Topic
	}
	return cmp.Or(subject.Group, subject.Topic, subject.ClientID, subject.Address)
}

func (p *Printer) table(part Table) {
	p.heading(part.Title)
	columns := table.NewColumns(p.Out, strings.Repeat("l", len(part.Rows[0])), p.Colour)
	var row table.Row
	for _, cells := range part.Rows[:min(len(part.Rows), tableRows)] {
		row.Reset()
		row.Add("  " + cells[0])
		row.Add(cells[1:]...)
		columns.Write(&row)
	}
	columns.Flush()
	if len(part.Rows) > tableRows {
		fmt.Fprintln(p.Out, " ", prose.Sprintf("and %d more", len(part.Rows)-tableRows))
	}
}

func (p *Printer) checks(coverage *doctor.Coverage) {
	held := coverage.ChecksIn(doctor.Held)
	notVisible := coverage.ChecksIn(doctor.NotVisible)
	if len(held) > 0 {
		p.heading("Checked, no problem")
		p.checkLines(held)
	}
	if len(notVisible) > 0 || len(coverage.Unjudged) > 0 {
		p.heading("What this capture cannot show")
		p.checkLines(notVisible)
	}
	for _, text := range coverage.Unjudged {
		p.paragraph("  - ", text)
	}
}

func (p *Printer) checkLines(checks []doctor.Check) {
	for _, check := range checks {
		p.paragraph(fmt.Sprintf("  %-13s", check.Section), check.Summary)
	}
}
