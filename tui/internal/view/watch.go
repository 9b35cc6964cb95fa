package view

import "rmqsniff/internal/history/query"

// Watch holds the answer to a question, and abandons the work when the question changes.
// The zero value is ready to use.
type Watch[Q comparable, T any] struct {
	query.Result[T]
	question Q
	job      *query.Job[T]
	// taken is the result that the job published last.
	taken   *query.Result[T]
	version int
}

// Ask brings Result up to date, and reports whether it has a new value. Until new work
// has something to show, the old value stands, with a Percent of 0.
func (w *Watch[Q, T]) Ask(question Q, start func(Q) *query.Job[T]) (changed bool) {
	if w.job == nil || question != w.question {
		w.Stop()
		w.question = question
		w.Percent = 0
		w.job = start(question)
	}
	latest := w.job.Latest()
	if latest == nil || latest == w.taken {
		return false
	}
	w.taken = latest
	w.version++
	w.Result = *latest
	return true
}

// Loading reports whether work on the latest question is under way.
func (w *Watch[Q, T]) Loading() bool { return w.job != nil && !w.Done() }

// Version changes whenever Result does.
func (w *Watch[Q, T]) Version() int { return w.version }

// Question returns the latest that was asked.
func (w *Watch[Q, T]) Question() Q { return w.question }

// Job returns the work on the latest question, or nil.
func (w *Watch[Q, T]) Job() *query.Job[T] { return w.job }

// Leave abandons work that is unfinished, or that would be repeated as the capture grows.
// A finished answer is kept for the next Ask.
func (w *Watch[Q, T]) Leave(growing bool) {
	if growing || !w.Done() {
		w.Stop()
	}
}

// Stop abandons the work.
func (w *Watch[Q, T]) Stop() {
	if w.job != nil {
		w.job.Stop()
		w.job = nil
	}
}
