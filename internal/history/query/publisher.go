package query

import (
	"slices"
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/record"
)

// Status is how far the source has been read.
type Status struct {
	record.Report
	Rate  float64 // frames a second, lately
	Ended bool
	Err   error // why it ended early
}

// publisher is a sink that feeds a doctor, and copies what it and the pipeline know for other goroutines.
type publisher struct {
	*doctor.Doctor
	session *Session
	// nextDiagnosis is when the doctor is asked again.
	nextDiagnosis time.Time

	rate float64
	// rateSince is when the measuring of the next rate began, and rateFrames the frames until then.
	rateSince  time.Time
	rateFrames int64
}

func newPublisher(s *Session) *publisher {
	return &publisher{Doctor: doctor.New(s.doctorOptions), session: s}
}

// Progress implements record.Sink.
func (p *publisher) Progress(report *record.Report) error {
	err := p.Doctor.Progress(report)
	now := time.Now()
	if report.Final || !now.Before(p.nextDiagnosis) {
		p.session.diagnosis.Store(p.Report())
		p.nextDiagnosis = time.Now().Add(time.Second + restFactor*time.Since(now))
	}
	p.measureRate(report, now)

	status := &Status{Report: *report, Rate: p.rate}
	status.Capture.Warnings = slices.Clone(status.Capture.Warnings)
	p.session.status.Store(status)
	p.session.wake()
	return err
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
