package query

import (
	"slices"
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Status is how far the source has been read.
type Status struct {
	record.Report
	Rate  float64 // frames a second, lately
	Ended bool
	Err   error // why it ended early
}

// publisher copies what a doctor and the pipeline know for other goroutines.
type publisher struct {
	doctor  *doctor.Doctor
	session *Session
	// nextDiagnosis is when the doctor is asked again.
	nextDiagnosis time.Time

	rate float64
	// rateSince is when the measuring of the next rate began, and rateFrames the frames until then.
	rateSince  time.Time
	rateFrames int64
}

// newPublishedModel returns the model that follows the source as it is read.
func (s *Session) newPublishedModel() *model.Model {
	m := model.New(model.Options{Memory: s.memory, Forgets: s.Source.Streaming()})
	p := &publisher{doctor: doctor.New(m, rules.All(), s.rules), session: s}
	m.OnProgress(func() { p.publish(&m.Run) })
	return m
}

func (p *publisher) publish(report *record.Report) {
	now := time.Now()
	if report.Final || !now.Before(p.nextDiagnosis) {
		p.session.promises.Store(new(p.doctor.Audit().Rows()))
		p.session.diagnosis.Store(p.doctor.Report())
		p.nextDiagnosis = time.Now().Add(time.Second + restFactor*time.Since(now))
	}
	p.measureRate(report, now)

	status := &Status{Report: *report, Rate: p.rate}
	status.Capture.Warnings = slices.Clone(status.Capture.Warnings)
	p.session.status.Store(status)
	p.session.wake()
}

func (p *publisher) measureRate(report *record.Report, now time.Time) {
	elapsed := now.Sub(p.rateSince)
	if elapsed < time.Second {
		return
	}
	p.rate = float64(report.Frames-p.rateFrames) / elapsed.Seconds()
	p.rateSince = now
	p.rateFrames = report.Frames
}
