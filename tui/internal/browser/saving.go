package browser

import (
	"rmqsniff/internal/history/query"
	"rmqsniff/tui/internal/saver"
)

// saveRequest is for the view as it is shown.
func (m *Model) saveRequest() saver.Request {
	began := m.ctx.Status.First.Std().In(m.time.Zone())
	return saver.Request{
		Export:           m.current.Export(),
		Unfinished:       m.current.Tally().Percent < 100 || m.session.StillReadingFile(),
		Scope:            m.ctx.Scope,
		ReportFilter:     m.bar.Filter(),
		ReportFilterText: m.bar.Text(),
		Time:             m.time,
		Stem:             "rmqsniff-" + began.Format("20060102-150405"),
	}
}

// askToSaveAll offers all packets, whatever the view and the filter.
func (m *Model) askToSaveAll() {
	request := m.saveRequest()
	request.Listing = &query.Listing{}
	request.Report = false
	request.Body = nil
	request.ReportFilter = nil
	request.ReportFilterText = ""
	m.do(m.saver.Ask(request))
}

func (m *Model) askToSave() {
	request := m.saveRequest()
	if !m.filterApplies() {
		request.Scope.Filter = nil
	}
	m.do(m.saver.Ask(request))
}
