package capture

import (
	"slices"
	"time"

	"rmqsniff/internal/prose"
)

const (
	minSharedPackets = 3
	// Less than negligibleSkew cannot be told from the network's own delay.
	negligibleSkew = time.Millisecond
	// rotationGap is the longest silence between two files that are taken for neighbours in a ring.
	rotationGap = time.Minute
)

// alignClocks shifts each lane onto the clock of the earliest lane with which it shares
// packets, directly or through others. The lanes are sorted by their first packets.
func alignClocks(lanes []*lane, stats *Stats) {
	compareLanes(lanes, stats, func(link overlap) {
		link.other.shiftOnto(link.reference, link.placed.shift+link.skew, stats)
	})
	carryStepsOver(lanes)
}

// overlap says that other shares packets with placed, which is already on the clock of reference.
type overlap struct {
	reference, placed, other *lane
	// skew is how far the clock of placed is ahead of that of other.
	skew time.Duration
}

// compareLanes finds the lanes that share packets, and where each was captured. It calls place for all but the first of each such group.
func compareLanes(lanes []*lane, stats *Stats, place func(overlap)) {
	holders := map[uint64][]*lane{}
	for _, l := range lanes {
		for fingerprint := range l.survey.samples {
			holders[fingerprint] = append(holders[fingerprint], l)
		}
	}

	placed := map[*lane]bool{}
	for _, reference := range lanes {
		placed[reference] = true
		queue := []*lane{reference}
		for len(queue) > 0 {
			current := queue[0]
			queue = queue[1:]
			shared := sharedPackets(current, holders)
			for _, other := range lanes {
				packets := shared[other]
				if !provesOverlap(packets, current, other) {
					continue
				}
				current.overlaps = true
				stats.Overlap = true
				current.locate(packets)
				if !placed[other] {
					placed[other] = true
					queue = append(queue, other)
					place(overlap{reference: reference, placed: current, other: other, skew: skew(packets)})
					other.learnTranslations(packets, current)
				}
			}
		}
	}
}

// sharedPacket is one packet as two files have it.
type sharedPacket struct{ here, there sample }

func (p sharedPacket) delta() time.Duration { return p.here.time.Sub(p.there.time) }

// sharedPackets compares a lane with every other that holds some of its packets.
func sharedPackets(l *lane, holders map[uint64][]*lane) map[*lane][]sharedPacket {
	shared := map[*lane][]sharedPacket{}
	for fingerprint, here := range l.survey.samples {
		for _, other := range holders[fingerprint] {
			if other != l {
				shared[other] = append(shared[other], sharedPacket{here: here, there: other.survey.samples[fingerprint]})
			}
		}
	}
	return shared
}

// provesOverlap reports whether two files saw the same packets from two places. Without
// TCP timestamps a packet that is sent again, such as a SYN-ACK, has the same fingerprint,
// and may fall into the next file of a ring. A conversation is not repeated in that way.
func provesOverlap(packets []sharedPacket, a, b *lane) bool {
	if len(packets) < minSharedPackets {
		return false
	}
	var sentData [2]bool
	for _, p := range packets {
		if p.here.hasStamp {
			return true
		}
		if p.here.hasData {
			sentData[p.here.sender] = true
		}
	}
	isConversation := sentData[0] && sentData[1]
	return isConversation || a.survey.simultaneous(b.survey)
}

// skew averages the two directions, in which the network's delay has opposite signs.
func skew(packets []sharedPacket) time.Duration {
	var bySender [2][]time.Duration
	for _, p := range packets {
		bySender[p.here.sender] = append(bySender[p.here.sender], p.delta())
	}
	var sum time.Duration
	directions := 0
	for _, deltas := range bySender {
		if len(deltas) > 0 {
			sum += median(deltas)
			directions++
		}
	}
	return sum / time.Duration(directions)
}

func median(values []time.Duration) time.Duration {
	slices.Sort(values)
	return values[len(values)/2]
}

func (l *lane) shiftOnto(reference *lane, shift time.Duration, stats *Stats) {
	shift = shift.Round(time.Microsecond)
	if shift.Abs() < negligibleSkew {
		return
	}
	l.moveBy(shift)
	l.aligned = true
	l.warnOfShift(reference, shift, stats)
}

func (l *lane) warnOfShift(reference *lane, shift time.Duration, stats *Stats) {
	var warning prose.Format = "the clock of %s is %s s behind that of %s; its times are shown corrected"
	if shift < 0 {
		warning = "the clock of %s is %s s ahead of that of %s; its times are shown corrected"
	}
	stats.warn(warning, l.input.label(), inSeconds(shift.Abs()), reference.input.label())
}

func (l *lane) moveBy(shift time.Duration) {
	l.shift += shift
	l.at = l.at.Add(shift)
}

// carryStepsOver moves the later files of a ring as the end of an earlier one was moved, when
// the clock stepped there. Otherwise the step would come back at the next file's first packet.
func carryStepsOver(lanes []*lane) {
	moved := map[*lane]bool{}
	for _, stepped := range lanes {
		if stepped.survey.endOffset == 0 || moved[stepped] {
			continue
		}
		moved[stepped] = true
		for l := stepped; l != nil; {
			next := nextInRing(l, lanes, moved)
			if next != nil {
				moved[next] = true
				next.moveBy(l.shift + l.survey.endOffset)
				next.aligned = next.aligned || l.aligned
			}
			l = next
		}
	}
}

// nextInRing returns the file that begins soonest after l ends, by their own clocks, or nil.
func nextInRing(l *lane, lanes []*lane, moved map[*lane]bool) *lane {
	if !l.survey.whole {
		return nil
	}
	end := l.survey.last.Add(-l.survey.endOffset)
	var next *lane
	shortest := rotationGap
	for _, other := range lanes {
		gap := other.survey.first.Sub(end)
		if !moved[other] && !other.overlaps && gap >= 0 && gap < shortest {
			next = other
			shortest = gap
		}
	}
	return next
}
