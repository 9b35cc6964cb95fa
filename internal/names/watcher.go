package names

import (
	"net/netip"
	"sync/atomic"
	"time"

	"rmqsniff/internal/prose"
)

const (
	// maxQuestions is how many connections may wait for a scan. More are left without a process.
	maxQuestions = 1 << 15
	// In the long run, scanning takes at most one part in scanShare of the time. After a quiet
	// period it may go on for scanBurst without a rest, as a client opens several connections at once.
	scanShare = 20
	scanBurst = 2 * time.Second
	// scanLife is how long the result of a scan answers questions without another.
	scanLife = 5 * time.Second
)

// socket is one end of a connection.
type socket struct{ local, remote netip.AddrPort }

// scan is what one look at the system found.
type scan struct {
	ended time.Time
	// owners has "" for a socket whose process cannot be seen.
	owners map[socket]string
}

// find prefers the client's process, as the server's port already says what that is.
func (s *scan) find(client, server netip.AddrPort) (owner string, isLocal bool) {
	ofClient, clientIsLocal := s.owners[socket{local: client, remote: server}]
	ofServer, serverIsLocal := s.owners[socket{local: server, remote: client}]
	if clientIsLocal {
		return ofClient, true
	}
	return ofServer, serverIsLocal
}

// question asks for the process of a connection. Its answer is nil until the scan is over.
type question struct {
	client, server netip.AddrPort
	answer         atomic.Pointer[string]
}

// processWatcher looks up processes on a goroutine of its own, as a scan is slow.
type processWatcher struct {
	scanOwners func() map[socket]string
	questions  chan *question
	latest     atomic.Pointer[scan]
	sawHidden  atomic.Bool // the process of a local socket could not be seen
}

// WatchProcesses has Refresh find the local process of each connection from now on. It is for a
// live capture, and finds none on other systems than Linux. Close ends it.
func (b *Book) WatchProcesses() { b.watch(scanOwners) }

func (b *Book) watch(scanOwners func() map[socket]string) {
	b.processes = &processWatcher{scanOwners: scanOwners, questions: make(chan *question, maxQuestions)}
	// The connections that are already open then have their process from the first frame on.
	b.processes.scan()
	go b.processes.run()
}

// Close ends the watching of processes. Refresh must not be called afterwards.
func (b *Book) Close() {
	if b.processes != nil {
		close(b.processes.questions)
	}
}

const hiddenProcesses prose.Format = "the process of some local connections is not shown; that needs root without --user, " +
	"and in a container the SYS_PTRACE capability and the host's process list (--pid host)"

func (w *processWatcher) ask(client, server netip.AddrPort) *question {
	q := &question{client: client, server: server}
	latest := w.latest.Load()
	owner, _ := latest.find(client, server)
	if owner != "" && time.Since(latest.ended) < scanLife {
		q.answer.Store(&owner)
		return q
	}
	select {
	case w.questions <- q:
		return q
	default:
		return nil
	}
}

func (w *processWatcher) scan() *scan {
	result := &scan{owners: w.scanOwners()}
	result.ended = time.Now()
	w.latest.Store(result)
	return result
}

func (w *processWatcher) run() {
	var restUntil time.Time // by then, the scans so far will have taken only their share of the time
	for first := range w.questions {
		// Only the questions from before the scan are answered by it.
		waiting := []*question{first}
		for range len(w.questions) {
			waiting = append(waiting, <-w.questions)
		}
		began := time.Now()
		result := w.scan()
		for _, q := range waiting {
			owner, isLocal := result.find(q.client, q.server)
			if isLocal && owner == "" {
				w.sawHidden.Store(true)
			}
			q.answer.Store(&owner)
		}
		if restUntil.Before(began) {
			restUntil = began
		}
		restUntil = restUntil.Add(scanShare * result.ended.Sub(began))
		time.Sleep(time.Until(restUntil) - scanShare*scanBurst)
	}
}
