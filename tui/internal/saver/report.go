package saver

import (
	"io"
	"path/filepath"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/page"
	"rmqsniff/internal/prose"
)

const lacksReplication prose.Format = "The capture has a replication link, which a filtered page from the browser does not cover. " +
	"To have it judged, make the page with rmqsniff report -Y."

// reportName says what the page is of. A range of time and a pause do not narrow it.
func (r Request) reportName() prose.Format {
	if r.ReportFilter != nil {
		return "the report on what matches the filter"
	}
	return "the report on the whole capture"
}

// startReport begins to write the page that the report command makes, with ReportFilter as its -Y.
func (r Request) startReport(session *query.Session, path string) *query.Job[query.Saved] {
	isPart := session.StillReadingFile()
	findings := session.Diagnosis()
	return session.SaveDocument(path, r.reportName().String(), func(out io.Writer, replay query.Replayer) error {
		collector := page.NewCollector(page.Options{Memory: session.Memory(), Rules: session.Rules(), Filter: r.ReportFilter})
		replay(collector)
		contents := collector.Contents()
		if r.ReportFilter == nil {
			contents.Report = findings // the session's doctor has seen the packets too, which a replay lacks
		} else if len(findings.Overview.Replicas) > 0 {
			coverage := &contents.Report.Coverage
			coverage.Unjudged = append(coverage.Unjudged, prose.Textf(lacksReplication))
		}
		contents.Source = filepath.Base(session.Name)
		contents.Selection = r.ReportFilterText
		contents.Zone = r.Time.Zone()
		contents.Interrupted = isPart

		if len(contents.Messages()) > 0 {
			stories := contents.NewStories(false)
			replay(stories)
			contents.Stories = stories.Result()
		}
		return page.Write(out, contents)
	})
}
