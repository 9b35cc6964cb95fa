package findings

import (
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Banner says in one line how the cluster is: the verdict, the worst finding, and the key that opens it.
func Banner(ctx view.Context, key string, width int) text.Line {
	report := ctx.Diagnosis
	severity := report.Verdict.Severity
	headline := prose.Sprintf("%s.", report.Verdict.Headline)
	var verdict text.Line
	switch {
	case severity == doctor.Info && !sourceOf(ctx).isFinal:
		verdict = text.Indented(3, text.Dim, "No fault so far.")
	case severity == doctor.Info:
		verdict = text.New(text.Bold, "   "+headline)
	case text.Width(headline) > width/3: // the finding needs the room
		verdict = text.New(styleOf(severity), " "+grid.Sign(view.ToneOf(severity))+" "+prose.Sprintf("%s:", terms.Severity(severity)))
	default:
		verdict = text.New(styleOf(severity), " "+grid.Sign(view.ToneOf(severity))+" "+headline)
	}
	var opens prose.Format = "for details"
	if len(report.Findings) > 0 {
		verdict = text.Join(verdict, text.New(text.Plain, " "+report.Findings[0].Summary))
		opens = "opens it"
	}
	return text.Spread(verdict, text.Join(text.New(text.Accent|text.Bold, " "+key), text.New(text.Plain, " "+opens.String()+" ")), width)
}
