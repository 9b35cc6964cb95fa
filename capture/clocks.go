package capture

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Files from two hosts are aligned by the packets that are in both. These bound the search.
const (
	clockScanBytes    = 1 << 30  // shared among the files
	minClockScanBytes = 16 << 20 // but at least this much of each
	clockSamples      = 1 << 18  // shared among the files
	minClockSamples   = 1 << 10
	minSharedPackets  = 3
	// Less than this cannot be told from the network's own delay.
	negligibleSkew = time.Millisecond
)

// sightings are the times at which a file shows some packets, by fingerprint.
type sightings map[uint64]sighting

type sighting struct {
	time   Time
	sender int
}

// alignClocks finds when each lane starts, and shifts it onto the clock of the
// earliest lane with which it shares packets, directly or through others.
func alignClocks(lanes []*lane, stats *Stats) error {
	seen := map[*lane]sightings{}
	holders := map[uint64][]*lane{}
	for _, l := range lanes {
		var err error
		if seen[l], err = l.sample(len(lanes)); err != nil {
			return err
		}
	}
	sortLanes(lanes)
	for _, l := range lanes {
		for fingerprint := range seen[l] {
			holders[fingerprint] = append(holders[fingerprint], l)
		}
	}
	placed := map[*lane]bool{}
	for _, reference := range lanes {
		placed[reference] = true
		for queue := []*lane{reference}; len(queue) > 0; queue = queue[1:] {
			deltas := map[*lane][2][]time.Duration{}
			for fingerprint, here := range seen[queue[0]] {
				for _, other := range holders[fingerprint] {
					if d := deltas[other]; !placed[other] {
						d[here.sender] = append(d[here.sender], here.time.Sub(seen[other][fingerprint].time))
						deltas[other] = d
					}
				}
			}
			for _, other := range lanes {
				if d := deltas[other]; len(d[0])+len(d[1]) >= minSharedPackets {
					placed[other], queue = true, append(queue, other)
					other.overlaps, queue[0].overlaps = true, true
					other.shiftBy(queue[0].shift+skew(d), reference, stats)
				}
			}
		}
	}
	return nil
}

// skew averages the two directions, in which the network's delay has opposite signs.
func skew(deltas [2][]time.Duration) time.Duration {
	var sum, directions time.Duration
	for _, d := range deltas {
		if len(d) > 0 {
			slices.Sort(d)
			sum, directions = sum+d[len(d)/2], directions+1
		}
	}
	return sum / directions
}

func (l *lane) shiftBy(shift time.Duration, reference *lane, stats *Stats) {
	if shift = shift.Round(time.Microsecond); shift.Abs() < negligibleSkew {
		return
	}
	l.shift, l.at = shift, l.at.Add(shift)
	way := "behind"
	if shift < 0 {
		way = "ahead of"
	}
	stats.Warnings = append(stats.Warnings, fmt.Sprintf("the clock of %s is %.3f s %s that of %s; its times are shown corrected",
		l.input, shift.Abs().Seconds(), way, reference.input))
}

// sample reads the start of the lane's file. It keeps the packets whose fingerprints
// end in enough zero bits, so that two files keep the same ones.
func (l *lane) sample(files int) (sightings, error) {
	var stats Stats
	f, err := l.input.open(&stats)
	if err != nil {
		return nil, err
	}
	defer f.close()
	seen, mask := sightings{}, uint64(0)
	var d decoder
	var s Segment
	for budget := max(clockScanBytes/files, minClockScanBytes); budget > 0; budget -= len(s.Data) + 16 {
		if s = (Segment{}); f.next(&s.Packet) != nil {
			break
		}
		if d.decode(&s, &stats); stats.Packets == 1 {
			l.at = s.Time
		}
		fingerprint := s.Fingerprint()
		if !s.IsTCP() || fingerprint&mask != 0 {
			continue
		}
		if _, repeated := seen[fingerprint]; !repeated {
			_, sender := s.Flow()
			seen[fingerprint] = sighting{s.Time, sender}
		}
		if len(seen) > max(clockSamples/files, minClockSamples) {
			mask = mask<<1 | 1
			maps.DeleteFunc(seen, func(fingerprint uint64, _ sighting) bool { return fingerprint&mask != 0 })
		}
	}
	return seen, nil
}
