package capture

import (
	"maps"
	"time"
)

const (
	// A joiner compares the hosts after each comparePause. It keeps up to rollingSamples
	// of each host's packets, until sampleLife after they were passed on.
	comparePause   = 250 * time.Millisecond
	rollingSamples = 1 << 13
	sampleLife     = 10 * time.Second

	// roughSkew is the least difference that is taken from the hosts' own word for their time, which the
	// way to each host blurs. Less than that does no harm to the sorting of shared packets.
	roughSkew = 150 * time.Millisecond
	// A shift that is in use changes by at most 1/slewShare of the time that passes, so that no latency shows it.
	slewShare = 2000
)

func newRollingSurvey() *survey {
	v := newSurvey()
	v.last = endOfTime // all hosts capture at the same time
	return v
}

// guessClocks puts each host on the first one's clock by what it said of its time, until shared packets tell better.
func (j *joiner) guessClocks() {
	for _, l := range j.lanes {
		first := j.lanes[0]
		l.reference = first.lane
		guess := first.remote.ClockLead() - l.remote.ClockLead()
		if guess.Abs() >= roughSkew {
			l.target = guess.Round(time.Microsecond)
			l.shift = l.target
		}
	}
}

// compareIfDue does for the latest packets what alignClocks does for files.
func (j *joiner) compareIfDue() {
	mayBeginEarly := j.latestLane == nil && (j.allClosed() || j.isShortOfRoom())
	if !j.hasNewSamples || time.Since(j.compared) < comparePause && !mayBeginEarly {
		return
	}
	j.hasNewSamples = false
	j.compared = time.Now()

	var lanes []*lane
	remoteOf := map[*lane]*remoteLane{}
	for _, l := range j.lanes {
		lanes = append(lanes, l.lane)
		remoteOf[l.lane] = l
		l.forgetOld()
		// A later finding takes the place of an earlier one, and is not added to it.
		earlier := l.nearest
		l.nearest = nil
		defer l.keepUnlessKnown(earlier)
	}
	compareLanes(lanes, &j.stats, func(link overlap) {
		target := remoteOf[link.placed].target + link.skew
		remoteOf[link.other].aimAt(target, link.reference, &j.stats)
	})
}

// forgetOld bounds what a lane remembers of its packets.
func (l *remoteLane) forgetOld() {
	v := l.survey
	if l.begun {
		oldest := l.at.Add(-l.shift - sampleLife)
		maps.DeleteFunc(v.samples, func(_ uint64, s sample) bool { return s.time < oldest })
	}
	if len(v.samples) < rollingSamples/4 {
		v.zeroBits >>= 1
	}
	clear(v.flows)
	if len(l.translations) > maxSharedFlows {
		l.translations = nil
	}
	if len(l.nearest) > maxSharedFlows {
		l.nearest = nil
	}
}

// aimAt takes a new measure of the shift that the lane needs.
func (l *remoteLane) aimAt(target time.Duration, reference *lane, stats *Stats) {
	target = target.Round(time.Microsecond)
	if target.Abs() < negligibleSkew {
		target = 0
	}
	if l.begun && (target-l.target).Abs() < negligibleSkew {
		return
	}
	l.target = target
	l.reference = reference
	isFarOff := (target - l.shift).Abs() > roughSkew
	if l.begun && !isFarOff {
		return
	}
	if l.begun {
		stats.warn("the times of %s were moved by %s s during the capture, to keep them on the clock of %s; requests that were open then are timed wrongly",
			l.input.Name, inSeconds(target-l.shift), reference.input.Name)
	}
	l.at = l.at.Add(target - l.shift)
	l.shift = target
}

// begin is called before the lane's first packet is passed on.
func (l *remoteLane) begin(stats *Stats) {
	l.begun = true
	l.at = l.nextTime()
	if l.shift != 0 {
		l.warnOfShift(l.reference, l.shift, stats)
	}
}

// slew moves the shift towards its target, as far as is allowed for a packet that the host stamped with that time.
func (l *remoteLane) slew(stamped Time) {
	most := max(stamped.Add(l.shift).Sub(l.at), 0) / slewShare
	l.shift += min(max(l.target-l.shift, -most), most)
}
