package main

import (
	"slices"
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/diagnosis"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// findingsPrinter prints findings as a live source makes them certain, and the report at the end.
type findingsPrinter struct {
	record.Ignore
	doctor  *doctor.Doctor
	printer diagnosis.Printer
	live    bool
	looked  time.Time                 // when the doctor was last asked
	told    map[string]doctor.Finding // the latest findings, as they were when printed
	// These are of the final report.
	worst    doctor.Severity
	unjudged prose.Sentences
}

func (p *findingsPrinter) Record(*record.Record) {}

func (p *findingsPrinter) Progress(report *record.Report) error {
	if report.Final {
		p.finish()
		return nil
	}
	// By the wall clock, so that a file that is piped in at once gets only the report.
	if !p.live || time.Since(p.looked) < time.Second {
		return nil
	}
	told := map[string]doctor.Finding{}
	var news []doctor.Finding
	for _, f := range p.doctor.Findings() {
		old, known := p.told[f.Key]
		if known && old.Severity >= f.Severity {
			told[f.Key] = old
			continue
		}
		news = append(news, f)
		told[f.Key] = f
	}
	p.printer.Findings(news, report.First)
	p.told = told
	p.looked = time.Now()
	return p.printer.Out.Flush()
}

func (p *findingsPrinter) finish() {
	report := p.doctor.Report()
	p.worst = report.Verdict.Severity
	p.unjudged = report.Coverage.Unjudged
	if p.printer.JSON {
		report.Findings = slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return p.told[f.Key].Summary == f.Summary })
	} else if len(p.told) > 0 {
		p.printer.Out.WriteByte('\n')
	}
	p.printer.Report(report)
}
