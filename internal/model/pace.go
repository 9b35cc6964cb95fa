package model

import (
	"time"

	"rmqsniff/capture"
)

const (
	// longestCheckpoint is how long a pull consumer may go without a new commit, until its own rhythm is known.
	// Flink gives up a checkpoint after this long.
	longestCheckpoint = 10 * time.Minute
	// missedCheckpoints is how many of its usual pauses a pull consumer may go without a new commit.
	missedCheckpoints = 3
	// shortestCheckpoint keeps a consumer that commits often from being judged by one late commit.
	shortestCheckpoint = 30 * time.Second
)

// pace follows a consumer whose application decides when to commit. Flink, for one, commits only at
// its checkpoints, and its client repeats the old offset in between. Then its pulls show its progress.
type pace struct {
	changes   uint8
	committed int64
	changedAt capture.Time
	// pulledThen is where the consumer was pulling when its commit last changed.
	pulledThen   Offset
	longestPause time.Duration
}

// progress takes a commit, and returns the offset up to which such a consumer appears to be done.
func (p *pace) progress(now capture.Time, committed int64, pulled Offset) int64 {
	if p.changedAt == 0 || committed != p.committed {
		// The first commit seen may be an old one, so the pause after it is not a whole one.
		if p.changes >= 2 {
			p.longestPause = max(p.longestPause, now.Sub(p.changedAt))
		} else {
			p.changes++
		}
		p.committed = committed
		p.changedAt = now
		p.pulledThen = Offset{}
	}
	if !p.pulledThen.Known {
		p.pulledThen = pulled
	}
	if now.Sub(p.changedAt) > p.patience() {
		return committed
	}
	return committed + max(0, pulled.Value-p.pulledThen.Value)
}

// patience returns how long the consumer may go without a new commit.
func (p *pace) patience() time.Duration {
	if p.longestPause == 0 {
		return longestCheckpoint
	}
	return max(shortestCheckpoint, missedCheckpoints*p.longestPause)
}

// AwaitsFirstCheckpoint reports whether a pull consumer has repeated its commit for that long, and its rhythm is not known.
func (p Position) AwaitsFirstCheckpoint(wait time.Duration) bool {
	h := p.place.history
	if h == nil || !p.Reading.commitsItself() {
		return false
	}
	return h.pace.longestPause == 0 && p.place.committedAt.Sub(h.pace.changedAt) >= wait
}

// NeverCommitted reports whether a pull consumer has had one commit for that long, and was never seen to change it.
func (p Position) NeverCommitted(wait time.Duration) bool {
	return p.AwaitsFirstCheckpoint(wait) && p.place.history.pace.changes == 1
}

// IsPushed reports whether the group is known to be of push consumers, whose client pulls and commits for them.
func (r *Reading) IsPushed() bool { return r.Group.Announced && !r.commitsItself() }

// commitsItself reports whether the group's application decides when to commit.
func (r *Reading) commitsItself() bool { return r.lite || r.Group.PullsItself }
