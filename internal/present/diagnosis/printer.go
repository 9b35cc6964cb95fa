// Package diagnosis writes what the doctor has found, as text or as JSON.
package diagnosis

import (
	"bufio"
	"fmt"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/textfmt"
)

// lineWidth suits a terminal and a ticket alike.
const lineWidth = 100

// Printer writes findings and reports. Write errors stay in Out.
type Printer struct {
	Out    *bufio.Writer
	JSON   bool
	Time   textfmt.TimeFormat
	Colour bool
	// end is that of the capture, once it is known.
	end capture.Time
}

var tones = [...]textfmt.Tone{
	doctor.Info:    textfmt.Dim,
	doctor.Warning: textfmt.Warn,
	doctor.Error:   textfmt.Bad,
}

// Finding writes one finding. origin is when the capture began.
func (p *Printer) Finding(f *doctor.Finding, origin capture.Time) {
	if p.JSON {
		line := appendJSON(p.Out.AvailableBuffer(), f)
		p.Out.Write(append(line, '\n'))
		return
	}
	severity := tones[f.Severity].Paint(strings.ToUpper(f.Severity.String()), p.Colour)
	fmt.Fprintf(p.Out, "\n%s  %s  %s\n", severity, p.bold(f.Rule), p.period(f, origin))
	p.paragraph("  ", f.Summary)
	for _, effect := range Effects(f) {
		p.paragraph("  Effect:   ", effect)
	}
	p.advice(f)
	if len(f.Evidence) > 0 {
		p.paragraph("  Evidence: ", frameList(f.Evidence))
		fmt.Fprintf(p.Out, "  Show:     %s\n", showOption(f.Filter))
	}
}

// advice gives each command a line of its own, so that it can be copied whole.
func (p *Printer) advice(f *doctor.Finding) {
	label := "  Advice:   "
	for _, step := range f.Advice {
		if step.IsCommand {
			fmt.Fprintf(p.Out, "%s  %s\n", label, textfmt.Escape(step.Text))
		} else {
			p.paragraph(label, step.Text)
		}
		label = strings.Repeat(" ", len(label))
	}
}

// Explain writes what a rule means.
func (p *Printer) Explain(rule *doctor.Rule) {
	fmt.Fprintf(p.Out, "%s (%s)\n", p.bold(rule.ID), rule.Severity)
	p.paragraph("  ", rule.Meaning.String())
	p.paragraph("  Fires:    ", rule.Fires.String())
	if rule.Quiet != "" {
		p.paragraph("  Quiet on: ", rule.Quiet.String())
	}
	if len(rule.Explains) > 0 {
		p.paragraph("  Explains: ", strings.Join(rule.Effects(), ", "))
	}
	p.paragraph("  Advice:   ", rule.Advice.String())
}

func (p *Printer) bold(text string) string { return textfmt.Bold.Paint(text, p.Colour) }

func (p *Printer) heading(text string) { fmt.Fprintf(p.Out, "\n%s\n", p.bold(text)) }

func (p *Printer) period(f *doctor.Finding, origin capture.Time) string {
	switch p.Time {
	case textfmt.Local, textfmt.UTC:
		return Period(f, TimeLayout(origin, max(p.end, f.Last), p.Time.Zone()), p.Time.Zone())
	case textfmt.Epoch:
		return fromTo(fmt.Sprint(f.First.Std().Unix()), fmt.Sprint(f.Last.Std().Unix()))
	}
	return fromTo(fmt.Sprintf("%.1f s", f.First.Sub(origin).Seconds()), fmt.Sprintf("%.1f s", f.Last.Sub(origin).Seconds()))
}

// paragraph writes text after a label. It breaks lines only at spaces, so that a name can still be searched for.
func (p *Printer) paragraph(label, text string) {
	line := label
	for i, word := range strings.Fields(textfmt.Escape(text)) {
		switch {
		case i == 0:
			line += word
		case textfmt.Width(line)+1+textfmt.Width(word) <= lineWidth:
			line += " " + word
		default:
			fmt.Fprintln(p.Out, line)
			line = strings.Repeat(" ", len(label)) + word
		}
	}
	fmt.Fprintln(p.Out, line)
}
