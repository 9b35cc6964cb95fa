package capture

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"rmqsniff/internal/prose"
)

const (
	// The queues of all hosts share joinBytes, but each may hold minJoinBytes. A host whose queue is full has to wait.
	joinBytes    = 128 << 20
	minJoinBytes = 4 << 20
	// joinTick is how often a joiner looks for packets whose wait is over.
	joinTick = 50 * time.Millisecond
)

// Join makes one live source of captures on other hosts, and closes them when it ends. It treats them as Open
// treats several files: it corrects their clocks, and sorts out the connections that more than one of them sees.
//
// missing has an error for each host on which the capture could not begin. A host that fails does not end
// the source. It is named in Stats.Warnings, and Run returns an error once the others have ended too.
func Join(remotes []Remote, missing []error) *Source {
	s := &Source{live: true}
	j := &joiner{
		source:     s,
		shared:     newSharing(len(remotes) > 1),
		news:       make(chan struct{}, 1),
		laneBytes:  max(joinBytes/max(len(remotes), 1), minJoinBytes),
		hasSeveral: len(remotes) > 1,
	}
	j.stats.Files = len(remotes)
	j.stats.HostsMissing = len(missing)
	for _, err := range missing {
		j.stats.HostFailures = append(j.stats.HostFailures, prose.Textf("%s", err))
	}
	var ctx context.Context
	ctx, j.cancel = context.WithCancel(context.Background())
	for i, remote := range remotes {
		l := newRemoteLane(remote, i)
		j.lanes = append(j.lanes, l)
		j.stats.Hosts = append(j.stats.Hosts, remote.Name())
		j.receivers.Go(func() { l.receive(ctx, j.news) })
	}
	s.hosts = j.stats.Hosts
	j.guessClocks()
	s.feed = j
	return s
}

// joiner is the feed of several Remotes. A file can be surveyed before it is merged. These cannot, so each
// packet is held for pipeLag, in which the other hosts send theirs of the same moment, and is surveyed meanwhile.
type joiner struct {
	source     *Source
	lanes      []*remoteLane
	hasSeveral bool
	laneBytes  int
	shared     sharing
	// stats has what is not a sum over the lanes.
	stats Stats

	news      chan struct{}
	cancel    context.CancelFunc
	receivers sync.WaitGroup
	stopping  bool
	// failed names the hosts that went away.
	failed []string

	// compared is when the lanes' samples were last compared. hasNewSamples is set if some came since.
	compared      time.Time
	hasNewSamples bool
	// latest is the time of the last packet that was passed on, which arrived at latestArrived in latestLane.
	latest        Time
	latestArrived time.Time
	latestLane    *remoteLane
}

func (j *joiner) close() {
	j.cancel()
	var closing sync.WaitGroup
	for _, l := range j.lanes {
		closing.Go(func() { _ = l.remote.Close() }) // a failure that matters has been told
	}
	closing.Wait()
	j.receivers.Wait()
}

// next passes on the packets whose turn has come, or waits a moment for some.
func (j *joiner) next() error {
	select {
	case <-j.source.abandoned:
		return io.EOF
	default:
	}
	if !j.stopping && j.source.stopped() {
		j.stopping = true
		for _, l := range j.lanes {
			l.remote.Stop()
		}
	}
	for _, l := range j.lanes {
		j.collect(l)
	}
	j.compareIfDue()
	now := j.passOn()
	j.sumStats()

	batch := j.source.batch
	switch {
	case batch.isFull():
		return nil
	case now == endOfTime:
		return j.outcome()
	case j.latestLane != nil && j.latestLane.isFresh:
		batch.Now = now.Add(-j.shared.longestWait())
	}
	j.giveUpVanished(now)
	j.source.flushIdle()
	select {
	case <-j.news:
	case <-time.After(joinTick):
	}
	return nil
}

// collect moves what a host has sent into its queue, as far as that has room.
func (j *joiner) collect(l *remoteLane) {
	for !l.closed && l.bytes < j.laneBytes {
		select {
		case a, open := <-l.arrivals:
			if !open {
				j.noteEnd(l)
				return
			}
			j.take(l, a)
		default:
			return
		}
	}
}

func (j *joiner) take(l *remoteLane, a arrival) {
	if a.stats.Damaged > l.stats.Damaged { // the host's own error says more than a file's warning would
		a.stats.Warnings = l.stats.Warnings
	}
	l.stats = a.stats
	j.source.names = append(j.source.names, a.names...)
	if len(a.segments) == 0 {
		return
	}
	l.enqueue(a)
	if j.hasSeveral {
		j.hasNewSamples = true
		for i := range a.segments {
			l.survey.consider(&a.segments[i], rollingSamples)
		}
	}
}

func (j *joiner) noteEnd(l *remoteLane) {
	l.closed = true
	if l.failure == nil && l.stats.Damaged > 0 && !j.stopping {
		l.failure = prose.Errorf("%s: what it sent after packet %s is no capture, so it was left", l.input.Name, l.stats.Packets)
	}
	if l.failure == nil {
		return
	}
	l.vanished = true
	j.stats.HostFailures = append(j.stats.HostFailures, prose.Textf("%s", l.failure))
	if !errors.Is(l.failure, ErrEndedThere) {
		j.failed = append(j.failed, l.input.Name)
	}
}

// passOn fills the batch, and returns the time up to which all hosts have been read.
func (j *joiner) passOn() Time {
	batch := j.source.batch
	wall := time.Now()
	for {
		first := j.earliest()
		now := j.reached(first, wall)
		switch {
		case batch.isFull():
			return now
		case j.shared.release(now, batch):
		case first != nil && j.isDue(first, wall):
			j.passPacket(first)
		default:
			return now
		}
	}
}

// earliest returns the lane whose packet comes next, or nil if all queues are empty.
func (j *joiner) earliest() *remoteLane {
	var first *remoteLane
	for _, l := range j.lanes {
		if !l.ended && l.closed && len(l.queue) == 0 {
			l.ended = true
			j.shared.ownerEnded(l.lane)
		}
		if len(l.queue) > 0 && (first == nil || l.nextTime() < first.nextTime()) {
			first = l
		}
	}
	return first
}

func (j *joiner) allClosed() bool {
	return !slices.ContainsFunc(j.lanes, func(l *remoteLane) bool { return !l.closed })
}

// reached returns a time before which no more packets are to be expected.
func (j *joiner) reached(first *remoteLane, wall time.Time) Time {
	now := endOfTime
	if first != nil {
		now = first.nextTime()
	}
	switch {
	case j.allClosed():
		return now
	case j.latestLane == nil:
		return 0
	}
	silence := wall.Sub(j.latestArrived) - pipeLag
	return min(now, j.latest.Add(max(silence, 0)))
}

// isDue reports whether the earliest packet has waited long enough for the other hosts.
func (j *joiner) isDue(first *remoteLane, wall time.Time) bool {
	if !j.hasSeveral || wall.Sub(first.queue[0].at) >= pipeLag || j.allClosed() {
		return true
	}
	isAwaited := func(l *remoteLane) bool { return !l.closed && len(l.queue) == 0 && wall.Sub(l.heard) < pipeLag }
	return j.isShortOfRoom() && !slices.ContainsFunc(j.lanes, isAwaited)
}

func (j *joiner) isShortOfRoom() bool {
	return slices.ContainsFunc(j.lanes, func(l *remoteLane) bool { return l.bytes >= j.laneBytes })
}

func (j *joiner) passPacket(l *remoteLane) {
	if !l.begun {
		l.begin(&j.stats)
	}
	s, arrived := l.dequeue()
	if s.Time >= j.latest {
		j.latest = s.Time
		j.latestArrived = arrived
		j.latestLane = l
	}
	batch := j.source.batch
	s.moveTo(batch.keep(s.Data))
	batch.Segments = append(batch.Segments, s)
	if j.hasSeveral {
		j.shared.sort(l.lane, batch, &j.stats)
	}
}

// giveUpVanished ends the connections that only a host that has gone could see, so that their silence is held against nobody.
func (j *joiner) giveUpVanished(now Time) {
	for _, l := range j.lanes {
		if l.vanished && l.ended && now.Sub(l.at) > j.shared.longestWait() {
			l.vanished = false
			j.source.batch.Lost = append(j.source.batch.Lost, j.shared.seenOnlyBy(l.lane)...)
			j.stats.HostsLost++
			j.sumStats()
		}
	}
}

// sumStats gives the source the sum over all hosts.
func (j *joiner) sumStats() {
	sum := j.stats
	sum.Warnings = slices.Concat(j.stats.HostFailures, j.stats.Warnings)
	for _, l := range j.lanes {
		sum.add(&l.stats)
		dropped := l.stats.Dropped + l.remote.Dropped()
		sum.Dropped += dropped
		if dropped > 0 && j.hasSeveral {
			sum.warn("of the dropped packets, %s dropped %d", l.input.Name, dropped)
		}
	}
	j.source.stats = sum
}

// outcome is the source's error at its end.
func (j *joiner) outcome() error {
	switch {
	case len(j.failed) > 0:
		return prose.Errorf("the result is not complete, as the capture on %s ended early", prose.ListOf(j.failed...))
	case j.stats.HostsMissing > 0:
		return prose.Errorf("the result covers only %s", prose.ListOf(j.stats.Hosts...))
	}
	return io.EOF
}
