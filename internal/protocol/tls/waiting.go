package tls

import (
	"bytes"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

const (
	// maxQueued is what a connection may keep while it waits for its key.
	maxQueued = 8 << 20
	eventCost = 160
	// derivationCost is the effort of deriving a TLS 1.2 key, in bytes decrypted.
	derivationCost = 16 << 10
)

type eventKind uint8

const (
	recordEvent eventKind = iota
	holeEvent
	ackEvent
	closeEvent
)

// event is an encrypted record, or something that has to keep its place among them.
type event struct {
	kind  eventKind
	chunk reassembly.Chunk // of a record
	hole  reassembly.Hole  // of a hole
	// These are of an acknowledgement or a close.
	side   reassembly.Side
	offset int64
	time   capture.Time
}

// queue is the events that wait for a key.
type queue struct {
	events []event
	size   int
	// first is a copy of each side's first record, if it has Data.
	first [2]reassembly.Chunk
	// since is the time of the first record of either side, or 0.
	since capture.Time
}

func (q *queue) isEmpty() bool { return len(q.events) == 0 }

// mayHoldData reports whether an encrypted record has been seen, or may have been missed.
func (q *queue) mayHoldData() bool {
	return slices.ContainsFunc(q.events, func(e event) bool { return e.kind == recordEvent || e.kind == holeEvent })
}

func (q *queue) add(e event) {
	if e.kind == recordEvent {
		e.chunk.Data = bytes.Clone(e.chunk.Data)
		if q.first[e.chunk.Side].Data == nil {
			q.first[e.chunk.Side] = e.chunk
		}
	}
	q.events = append(q.events, e)
	q.size += eventCost + len(e.chunk.Data)
}

func (q *queue) firstOffset(side reassembly.Side) (offset int64, ok bool) {
	return q.first[side].Wire.Start, q.first[side].Data != nil
}

// await queues an event, and looks for the key at the first encrypted record.
func (s *session) await(e event) {
	s.queue.add(e)
	if e.kind == recordEvent && s.queue.since == 0 {
		s.queue.since = e.chunk.Time
		s.decrypter.waiting = append(s.decrypter.waiting, s)
	}
	if e.kind == recordEvent && s.resume() {
		return
	}
	if s.queue.size > maxQueued {
		s.stopWaiting()
	}
}

// retry looks for the key again, and gives up if it is overdue.
func (s *session) retry(now capture.Time) {
	if s.state != waitingForKey {
		return
	}
	if !s.resume() && now.Sub(s.queue.since) > keyWait {
		s.giveUp(noKey)
	}
	s.reportMemory()
}

// stopWaiting looks for the key one last time.
func (s *session) stopWaiting() {
	s.decrypter.refresh()
	if !s.resume() {
		s.giveUp(noKey)
	}
}

// resume reports whether the keys are there, and if so handles the events that waited for them.
func (s *session) resume() bool {
	keys := s.decrypter.keys
	if s.keysTried == keys.added {
		return false
	}
	s.keysTried = keys.added
	client, server := s.findKeys()
	if client == nil || server == nil {
		return false
	}
	s.sides[s.client].opener.key = client
	s.sides[s.client.Peer()].opener.key = server
	s.state = decrypting
	s.inner = s.link.Inner()
	events := s.queue.events
	s.queue = queue{}
	for _, e := range events {
		s.take(e)
	}
	return true
}

func (s *session) findKeys() (client, server *key) {
	keys := s.decrypter.keys
	suite := suites[s.suiteID]
	random := s.sides[s.client].hello.random()
	if isTLS13(s.suiteID) {
		client = trafficKey(suite, keys.find(clientTraffic, random))
		server = trafficKey(suite, keys.find(serverTraffic, random))
		return client, server
	}
	answered := s.sides[s.client.Peer()].hello
	master := keys.find(masterByRandom, random)
	if master == nil && len(answered.sessionID()) > 0 {
		master = keys.find(masterBySession, answered.sessionID())
	}
	if master == nil {
		master = s.guessMaster()
	}
	return masterKeys(suite, master, random, answered.random())
}

// guessMaster finds a TLS 1.2 secret by trying each on the handshake's Finished. With session
// tickets, the Java agent files a secret under an id that never appears on the wire.
func (s *session) guessMaster() []byte {
	d := s.decrypter
	from := s.client
	if s.queue.first[from].Data == nil {
		from = from.Peer()
	}
	finished := s.queue.first[from].Data
	if finished == nil {
		return nil
	}
	asked, answered := s.sides[s.client].hello, s.sides[s.client.Peer()].hello
	for _, master := range slices.Backward(d.keys.loose) {
		if !d.effort.spend(derivationCost + len(finished)) {
			return nil
		}
		k, serverKey := masterKeys(suites[s.suiteID], master, asked.random(), answered.random())
		if from != s.client {
			k = serverKey
		}
		if k == nil {
			return nil
		}
		_, _, fits := k.open(d.content, finished, 0)
		if fits {
			return master
		}
	}
	return nil
}
