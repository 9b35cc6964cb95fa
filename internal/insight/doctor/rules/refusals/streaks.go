package refusals

import (
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// A refusal that a heartbeat puts right counts once it has come this often in a row, over this long.
const (
	minStreak     = 3
	minStreakTime = 2 * time.Second
)

// Streaks follows refusals that are routine when a request overtakes the heartbeat that it depends on.
type Streaks struct {
	pass *doctor.Pass
	runs *bounded.Table[streakKey, Streak]
}

// streakKey is one kind of request that one host makes again and again.
type streakKey struct {
	model.Path
	group, topic string
	request      *record.Op
	queue        int32
}

// Streak is the refusals of such a request since it last succeeded.
type Streak struct {
	doctor.Evidence
	// earlier is those before the latest that are not yet part of a finding.
	earlier doctor.Evidence
	latest  model.Mark
	codes   []int32
}

// NewStreaks returns an empty set, in which each success ends a streak.
func NewStreaks(p *doctor.Pass) *Streaks {
	s := &Streaks{pass: p, runs: doctor.NewTable[streakKey, Streak](p, "refused consumers", time.Minute)}
	p.OnResponse(func(step *model.Step) {
		r := step.Response
		if s.runs.Len() > 0 && (r.Status == record.OK || r.Status == record.Empty) {
			s.runs.Delete(streakOf(r))
		}
	})
	return s
}

func streakOf(r *record.Record) streakKey {
	return streakKey{Path: model.PathOf(r.Conn), group: r.Group, topic: r.Topic, request: r.Op, queue: r.QueueID}
}

// Extend adds a refusal to its streak, and returns that.
func (s *Streaks) Extend(r *record.Record) *Streak {
	run := s.runs.Touch(streakOf(r))
	if run.latest.Frame != 0 {
		run.earlier.Add(run.latest)
	}
	run.latest = s.pass.Mark(r)
	run.Add(run.latest)
	run.codes = withCode(run.codes, r.Code)
	return run
}

// Outlasts reports whether the streak is longer than a healthy group's can be.
func (s *Streak) Outlasts(reason record.Reason) bool {
	patience := minStreakTime
	// After a rebalance or a new connection, only the next heartbeat may put these right. It also makes the retry topic.
	if reason == record.StaleSubscription || reason == record.NoHeartbeat || reason == record.NoSuchTopic {
		patience = model.HeartbeatPeriod + time.Second
	}
	return s.Count >= minStreak && s.Span() >= patience
}

// MoveTo counts the streak's latest refusal, which is r, and takes along those that have not been counted.
func (s *Streak) MoveTo(sum *Refused, p *doctor.Pass, r *record.Record) {
	sum.Merge(&s.earlier)
	sum.Take(p, r)
	for _, code := range s.codes {
		sum.codes = withCode(sum.codes, code)
	}
	s.earlier = doctor.Evidence{}
	s.latest = model.Mark{}
}
