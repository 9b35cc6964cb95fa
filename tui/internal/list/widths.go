package list

// measuring says when the columns may change their widths. That is when there are other rows, and never because the user scrolls.
type measuring struct {
	// sampled is the number of rows at the latest sample, and complete whether those were all.
	sampled  int
	complete bool
	// scrolled says that the user has moved the cursor among these rows.
	scrolled bool
}

// measure makes room for the rows in view, and now and then for a sample of all rows.
func (m *Model) measure() {
	complete := m.rows.Done() && !m.ctx.Growing()
	justCompleted := complete && !m.widths.complete
	if justCompleted { // the rows that were shown on the way, as while a filter was typed, leave no trace
		m.Grid.ForgetWidths()
	}
	if justCompleted || !m.widths.scrolled || m.place.follows {
		m.Grid.MeasureVisible()
	}
	count := len(m.rows.Value.Keys)
	grewByAQuarter := count > m.widths.sampled*5/4
	if !grewByAQuarter && !justCompleted {
		return
	}
	m.widths.sampled = count
	m.widths.complete = complete

	const sampleSize = 150
	step := 1 + count/sampleSize
	for index := count - 1; index >= 0; index -= step {
		m.Grid.Measure(m.row(index))
	}
}
