package capture

import (
	"io"
	"maps"
	"time"
)

// Before several files are merged, the start of each is surveyed. These bound the work.
const (
	surveyBytes      = 1 << 30  // shared among the files
	minSurveyBytes   = 16 << 20 // but at least this much of each
	surveySamples    = 1 << 17  // shared among the files
	minSurveySamples = 1 << 10
)

// survey is what a first reading found out about a file.
type survey struct {
	// first and last are the times of the first and last packets read, after repairs.
	first, last Time
	// whole is set if the file was read to its end.
	whole bool
	// endOffset is what the repair of steps in the clock added to the last times.
	endOffset time.Duration
	// samples has some of the packets, by fingerprint.
	samples map[uint64]sample
	// zeroBits must be 0 in the fingerprint of a sample, so that two files keep the same packets.
	zeroBits uint64
	// flows has one copy of each connection that the samples point to.
	flows map[Flow]*Flow
}

// sample is the first sighting of a packet in a file.
type sample struct {
	time     Time
	flow     *Flow
	sender   uint8 // the index in flow
	hasStamp bool
	hasData  bool
}

func newSurvey() *survey { return &survey{samples: map[uint64]sample{}, flows: map[Flow]*Flow{}} }

// surveyFile reads the start of one of several files.
func surveyFile(input Input, files int) (*survey, error) {
	const recordOverhead = 16
	var discarded metadata
	opened, err := input.open(&discarded)
	if err != nil {
		return nil, err
	}
	defer opened.close()

	result := newSurvey()
	packets := &timeline{file: opened}
	var d decoder
	mostSamples := max(surveySamples/files, minSurveySamples)
	budget := max(surveyBytes/files, minSurveyBytes)
	var s Segment
	for budget > 0 {
		s = Segment{}
		err := packets.next(&s.Packet)
		if err != nil {
			result.whole = err == io.EOF || err == io.ErrUnexpectedEOF
			break
		}
		budget -= len(s.Data) + recordOverhead
		d.decode(&s, &discarded.stats)
		packets.history.remember(&s)
		if discarded.stats.Packets == 1 {
			result.first = s.Time
		}
		result.last = s.Time
		result.consider(&s, mostSamples)
	}
	result.endOffset = packets.offset
	return result, nil
}

// consider keeps a packet if it is among the samples, and halves those when there are more than most.
func (v *survey) consider(s *Segment, most int) {
	fingerprint := s.Fingerprint()
	if !s.IsTCP() || fingerprint&v.zeroBits != 0 {
		return
	}
	v.add(fingerprint, s)
	if len(v.samples) > most {
		v.zeroBits = v.zeroBits<<1 | 1
		maps.DeleteFunc(v.samples, func(fingerprint uint64, _ sample) bool { return fingerprint&v.zeroBits != 0 })
	}
}

func (v *survey) add(fingerprint uint64, s *Segment) {
	_, repeated := v.samples[fingerprint]
	if repeated {
		return
	}
	flow, sender := s.Flow()
	if v.flows[flow] == nil {
		v.flows[flow] = new(flow)
	}
	v.samples[fingerprint] = sample{
		time:     s.Time,
		flow:     v.flows[flow],
		sender:   uint8(sender),
		hasStamp: s.Stamp != 0,
		hasData:  s.length() > 0,
	}
}

// simultaneous reports whether the two files cover some of the same time by their own
// clocks. The files that one tcpdump writes in turn never do.
func (v *survey) simultaneous(other *survey) bool {
	return v.first < other.last && other.first < v.last
}
