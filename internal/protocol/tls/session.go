package tls

import (
	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

// state is how far a session has come.
type state uint8

const (
	undecided     state = iota // it may not be TLS
	handshaking                // a ClientHello has begun
	waitingForKey              // both hellos are known, and records are queued
	decrypting
	over // it has been given up, or has ended
)

const (
	// sessionCost is about what a session takes with its keys and its inner stream.
	sessionCost = 4 << 10
	// No handshake has maxHandshakeRecords encrypted records. If that many fail before any has
	// opened, the key is wrong. Once some have opened, maxFailures in a row end the reading.
	maxHandshakeRecords = 24
	maxFailures         = 1 << 12
	// These are the most encrypted records that each side's TLS 1.3 handshake usually has.
	maxClientHandshake = 3
	maxServerHandshake = 8
)

// session reads one connection. It implements reassembly.Consumer.
type session struct {
	decrypter *Decrypter
	link      *reassembly.Link
	inner     reassembly.Consumer
	state     state

	client  reassembly.Side
	firstAt capture.Time
	suiteID uint16
	sides   *[2]side // nil while undecided
	queue   queue
	// keysTried is keyLog.added as it stood when the key was last looked for.
	keysTried int64
}

// side is what one end sends.
type side struct {
	splitter splitter
	hello    hello
	opener   opener
	// encryptsAll says that in TLS 1.2 its records of every type are encrypted by now.
	encryptsAll bool
	// unopened counts its encrypted records since the last that opened.
	unopened int
	// missed is the bytes lost before any record opened. They may have been the handshake's only.
	missed int64
	// earlyData says that it sent data before the ServerHello, under a key that is not read.
	earlyData bool
	// broken says that the inner stream has been told of a hole, and got no bytes since.
	broken bool
	offset int64 // in the inner stream
}

func (s *session) Data(chunk *reassembly.Chunk) {
	if s.state == undecided {
		s.recognise(chunk)
	}
	if s.state == undecided || s.state == over {
		return
	}
	s.decrypter.effort.earn(len(chunk.Data))
	s.sides[chunk.Side].splitter.read(chunk, s)
	s.reportMemory()
}

// recognise claims a connection at its ClientHello, which need not come after a captured SYN.
func (s *session) recognise(chunk *reassembly.Chunk) {
	s.client = chunk.Side
	s.firstAt = chunk.Time
	conn := s.link.Conn()
	isTLS := conn.Protocol == reassembly.TLS
	switch {
	case chunk.Encrypted:
		s.decline()
	case isTLS && mayBeginClientHello(chunk.Data):
		s.state = handshaking
		s.sides = &[2]side{}
		s.link.Claim(reassembly.TLS)
	case isTLS:
		s.giveUp(noHandshake)
	case conn.Protocol != reassembly.Undecided:
		s.decline()
	}
}

func (s *session) Hole(hole reassembly.Hole) {
	if s.state == undecided {
		return
	}
	s.dropRecordAt(hole)
	s.reportMemory()
}

// dropRecordAt drops the record that a hole falls in.
func (s *session) dropRecordAt(hole reassembly.Hole) {
	splitter := &s.sides[hole.Side].splitter
	partial := splitter.partial.Data
	if s.state == handshaking && len(partial) > headerSize && partial[0] == handshake {
		s.readHello(hole.Side, partial) // its start may be all that is needed
	}
	splitter.lose(hole.Size)
	s.takeHole(hole)
}

func (s *session) takeRecord(record *reassembly.Chunk) {
	own := &s.sides[record.Side]
	kind := record.Data[0]
	if s.state == handshaking {
		switch {
		case kind == handshake:
			s.readHello(record.Side, record.Data)
		case kind == applicationData && record.Side == s.client && s.seesServer():
			own.earlyData = true
			own.missed += int64(len(record.Data))
		case kind == applicationData:
			s.giveUp(noHandshake)
		}
		return
	}
	if kind == changeCipherSpec {
		own.encryptsAll = !isTLS13(s.suiteID)
		return
	}
	if kind == applicationData || own.encryptsAll {
		s.take(event{kind: recordEvent, chunk: *record})
	}
}

func (s *session) takeHole(hole reassembly.Hole) {
	if s.state != handshaking {
		s.take(event{kind: holeEvent, hole: hole})
		return
	}
	if hole.Side != s.client || !s.sides[s.client].hello.isClients() {
		s.giveUp(noHandshake)
	}
}

// readHello takes a handshake record, or the start of one.
func (s *session) readHello(from reassembly.Side, record []byte) {
	s.sides[from].hello.add(record[headerSize:])
	asked, answered := s.sides[s.client].hello, s.sides[s.client.Peer()].hello
	if !asked.isClients() || !answered.isServers() {
		return
	}
	s.suiteID = answered.suiteID()
	if suites[s.suiteID] == nil {
		s.giveUp(unknownCipher)
		return
	}
	s.state = waitingForKey
	s.keysTried = -1 // never yet
}

func (s *session) Acked(side reassembly.Side, offset int64, at capture.Time) {
	if s.state == decrypting || !s.queue.isEmpty() {
		s.take(event{kind: ackEvent, side: side, offset: offset, time: at})
	}
}

func (s *session) Close(side reassembly.Side, at capture.Time) {
	s.take(event{kind: closeEvent, side: side, time: at})
}

// take handles an event now, or once the key has come.
func (s *session) take(e event) {
	switch s.state {
	case decrypting:
		s.handle(&e)
	case waitingForKey:
		s.await(e)
	}
}

func (s *session) handle(e *event) {
	switch e.kind {
	case recordEvent:
		s.decrypt(&e.chunk)
	case holeEvent:
		s.lose(e.hole)
	case ackEvent:
		s.inner.Acked(e.side, e.offset, e.time)
	case closeEvent:
		s.inner.Close(e.side, e.time)
	}
}

func (s *session) Unfinished(side reassembly.Side) (offset int64, ok bool) {
	switch s.state {
	case undecided, over:
		return 0, false
	case waitingForKey:
		offset, ok = s.queue.firstOffset(side)
	case decrypting:
		offset, ok = s.inner.Unfinished(side)
	}
	if ok {
		return offset, true
	}
	own := &s.sides[side]
	// What follows records that do not open is as good as unread.
	stoppedOpening := own.opener.opened && own.unopened > 0
	isStuck := stoppedOpening || own.unopened > maxServerHandshake
	partial := &own.splitter.partial
	return partial.Wire.Start, len(partial.Data) > 0 || isStuck
}

func (s *session) Shed() {
	if s.state == waitingForKey && s.queue.mayHoldData() {
		s.stopWaiting()
	}
	if s.state == decrypting {
		s.dropPartialRecords()
		s.inner.Shed()
	}
	s.reportMemory()
}

func (s *session) dropPartialRecords() {
	for side := range s.sides {
		splitter := &s.sides[side].splitter
		partial := splitter.partial
		if len(partial.Data) >= headerSize {
			splitter.lose(0)
			wholeSize := int64(cap(partial.Data)) // the buffer was made for the whole record
			s.lose(reassembly.Hole{Kind: reassembly.Gap, Side: partial.Side, Size: wholeSize, Time: partial.Time})
		}
	}
}

func (s *session) End(capture.Time) {
	switch s.state {
	case handshaking:
		if s.seesServer() {
			s.giveUp(handshakeFailed)
		} else {
			s.giveUp(noHandshake)
		}
	case waitingForKey:
		if s.queue.mayHoldData() {
			s.stopWaiting()
		} else {
			s.giveUp(handshakeFailed)
		}
	}
	if s.state == decrypting && !s.hasOpened() {
		if s.sides[0].missed > 0 || s.sides[1].missed > 0 {
			s.giveUp(incomplete)
		} else if s.sentMoreThanHandshake() {
			s.giveUp(wrongKey)
		}
	}
	s.state = over
}

// seesServer reports whether the capture has the server's packets.
func (s *session) seesServer() bool { return s.link.Conn().Health(s.client.Peer()).Packets > 0 }

// sentMoreThanHandshake tells a connection whose key is wrong from one that had nothing to say.
func (s *session) sentMoreThanHandshake() bool {
	unopened := s.sides[s.client].unopened
	if isTLS13(s.suiteID) {
		return unopened > maxClientHandshake
	}
	return unopened > 0
}

// reportMemory tells the assembler what the session holds.
func (s *session) reportMemory() {
	if s.sides == nil {
		return
	}
	held := sessionCost + s.queue.size
	for side := range s.sides {
		held += cap(s.sides[side].splitter.partial.Data)
	}
	s.link.Hold(held)
}

func (s *session) giveUp(reason Reason) {
	d := s.decrypter
	d.stats.Unread[reason]++
	d.report(s.link, Unread{Reason: reason, Side: s.client, Time: s.firstAt, suiteID: s.suiteID})
	s.decline()
}

func (s *session) decline() {
	s.state = over
	s.queue = queue{}
	s.link.Decline()
}
