package model

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
)

const (
	// A history covers a little over two minutes, from commits that come every 5 s.
	commitPeriod = 5 * time.Second
	samplePause  = 4 * time.Second
	maxSamples   = 32
	historySpan  = 125 * time.Second
	// TimerJitter is how much earlier than its period a client's timer may seem to fire.
	TimerJitter = time.Second / 2
	// After this long without a commit, the next does not continue a run.
	commitsLapse = time.Minute

	historyCost = int(unsafe.Sizeof(history{}))
	sampleCost  = int(unsafe.Sizeof(pastSample{}))
)

// history is the recent past of a place that has moved or been behind.
type history struct {
	// done and lag are those of the latest commit.
	done, lag int64
	// waiting is the first of the latest commits that have one offset and messages behind it.
	waiting Sample
	// samples is commits at which the queue's end was known, oldest first.
	samples []pastSample
	// delivered and skipped are when a pull last brought messages, and last passed over some that the filter rejects.
	delivered, skipped capture.Time
	firstDelivered     capture.Time
	// awaitsPull is set from a delivery until the next pull.
	awaitsPull bool
	// previous is the reader before the present one. takenBackAt is when a reader last took the queue back from it.
	previous    *Member
	takenBackAt capture.Time
	pace        pace
	// work is the pulled messages that no commit has passed, in the order of their offsets.
	work []*Delivery
}

// pastSample is a Sample in less room.
type pastSample struct {
	frame    int64
	time     capture.Time
	done     int64
	lag      uint32
	selected bool
}

func pack(s Sample) pastSample {
	return pastSample{
		frame:    s.Frame,
		time:     s.Time,
		done:     s.Done,
		lag:      uint32(min(s.Lag, math.MaxUint32)),
		selected: s.Selected,
	}
}

func (s pastSample) unpack() Sample {
	return Sample{Mark: Mark{Frame: s.frame, Time: s.time, Selected: s.selected}, Done: s.done, Lag: int64(s.lag)}
}

func (h *history) cost() int { return historyCost + cap(h.samples)*sampleCost }

// historyOf returns a place's history, which it begins if need be. It returns nil if there is no room.
func (m *Model) historyOf(p Position) *history {
	if p.place.history != nil {
		return p.place.history
	}
	if !m.chargeReading(p.Reading, historyCost, bounded.Urgent) {
		return nil
	}
	latest := p.Latest()
	h := &history{done: latest.Done, lag: latest.Lag}
	p.place.history = h
	p.Reading.busy++
	if latest.Time != 0 {
		h.pace.progress(latest.Time, latest.Done, offsetOf(p.place.pulled))
	}
	if latest.Lag == 0 {
		m.recallRest(p, latest)
	}
	return h
}

// recallRest begins a history with the time during which the place was at rest. Only its last commit can be cited.
func (m *Model) recallRest(p Position, latest Sample) {
	for age := p.place.restedFor.duration(); age >= samplePause; age -= commitPeriod {
		m.addSample(p, Sample{Mark: Mark{Time: latest.Time.Add(-age)}, Done: latest.Done})
	}
	m.addSample(p, latest)
}

func (m *Model) dropHistory(reading *Reading, p *place) {
	h := p.history
	if h == nil {
		return
	}
	m.dropWork(h, len(h.work))
	m.refundReading(reading, h.cost())
	reading.busy--
	p.history = nil
	p.restedFor = tenths(historySpan / tenth)
	p.set(caughtUp, h.lag == 0)
}

// isAtRest reports whether the history holds nothing but commits of one offset with nothing to read.
func (h *history) isAtRest(now capture.Time) bool {
	if h == nil || h.lag != 0 || now.Sub(max(h.delivered, h.skipped, h.pace.changedAt)) < historySpan {
		return false
	}
	return !slices.ContainsFunc(h.samples, func(s pastSample) bool { return s.lag != 0 || s.done != h.done })
}

// sample enters a commit in a place's history. The queue is nil if its end is unknown.
func (m *Model) sample(p Position, mark Mark, offset int64, queue *QueueState) {
	h := p.place.history
	progress := h.pace.progress(mark.Time, offset, offsetOf(p.place.pulled))
	h.done = offset
	if p.Reading.commitsItself() {
		h.done = progress
	}
	h.lag = UnknownLag
	if h.done != h.waiting.Done || mark.Time.Sub(p.place.committedAt) > commitsLapse {
		h.waiting = Sample{}
	}
	if queue == nil {
		return
	}
	h.lag = max(0, queue.End-h.done)
	now := Sample{Mark: mark, Done: h.done, Lag: h.lag}
	if h.waiting.Lag == 0 {
		h.waiting = now
	}
	m.addSample(p, now)
}

func (m *Model) addSample(p Position, s Sample) {
	h := p.place.history
	n := len(h.samples)
	if n > 0 && s.Time.Sub(h.samples[n-1].time).Abs() < samplePause {
		return
	}
	if n == cap(h.samples) && !m.growHistory(p) {
		if n == 0 {
			return
		}
		h.samples = slices.Delete(h.samples, 0, 1)
	}
	h.samples = append(h.samples, pack(s))
}

func (m *Model) growHistory(p Position) bool {
	const step = 8
	h := p.place.history
	if cap(h.samples) >= maxSamples || !m.chargeReading(p.Reading, step*sampleCost, bounded.Urgent) {
		return false
	}
	h.samples = append(make([]pastSample, 0, cap(h.samples)+step), h.samples...)
	return true
}

// Waiting returns the first of the latest commits that have one offset and messages behind it.
// Its Lag is 0 if there is none.
func (p Position) Waiting() Sample {
	if p.place.history == nil {
		return Sample{}
	}
	return p.place.history.waiting
}

// Before returns the last sample from at least that long before the latest commit.
// A position that has been at rest all the time has none.
func (p Position) Before(age time.Duration) (Sample, bool) {
	if p.place.history == nil {
		return Sample{}, false
	}
	for _, s := range slices.Backward(p.place.history.samples) {
		if p.place.committedAt.Sub(s.time) >= age-TimerJitter {
			return s.unpack(), true
		}
	}
	return Sample{}, false
}

// OnlySkips reports whether all that the queue has offered since then were messages that
// the group's filter rejects. Some clients commit only when they have been given one.
func (p Position) OnlySkips(since capture.Time) bool {
	h := p.place.history
	return h != nil && h.skipped > since && h.delivered < since.Add(-commitPeriod)
}

// changeHands notes a new reader. The history may be nil.
func (h *history) changeHands(from, to *Member, now capture.Time) {
	if h == nil {
		return
	}
	if to == h.previous {
		h.takenBackAt = now
	}
	h.previous = from
}

// SecondReader names another client that takes turns with the queue's reader, or returns "".
func (p Position) SecondReader(now capture.Time) string {
	h := p.place.history
	if h == nil || h.previous == nil || h.previous.Left() != 0 || now.Sub(h.takenBackAt) > commitOverdue {
		return ""
	}
	if h.previous.Name() == p.Consumer() {
		return ""
	}
	return h.previous.Name()
}
