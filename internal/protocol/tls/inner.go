package tls

import "rmqsniff/reassembly"

// This file turns a session's records into the bytes and holes of the stream inside it.

// decrypt opens a record, and passes its application data on.
func (s *session) decrypt(record *reassembly.Chunk) {
	d := s.decrypter
	own := &s.sides[record.Side]
	isFirst := !own.opener.opened
	hadOpened := s.hasOpened()
	opened, ok := own.opener.open(d.content, record.Data, &d.effort)
	if !ok {
		s.fail(record)
		return
	}
	own.unopened = 0
	if !hadOpened {
		d.stats.Decrypted++
	}
	if isFirst && s.beginsLate(opened, record.Side) {
		s.passHole(reassembly.Hole{Kind: reassembly.Gap, Side: record.Side, Size: own.missed, Time: record.Start})
	}
	if opened.kind != applicationData {
		opened.content = nil
	}
	if d.Opened != nil {
		content := reassembly.Range{Start: own.offset, End: own.offset + int64(len(opened.content))}
		d.Opened(s.link, Record{Side: record.Side, Wire: record.Wire, Content: content})
	}
	if len(opened.content) == 0 {
		return
	}
	d.chunk = *record
	d.chunk.Data = opened.content
	d.chunk.Encrypted = true
	d.chunk.Offset = own.offset
	d.chunk.Opening = own.offset == 0
	own.offset += int64(len(opened.content))
	own.broken = false
	s.inner.Data(&d.chunk)
}

// beginsLate reports whether application data may have come before the first record that a side has opened.
func (s *session) beginsLate(first plaintext, from reassembly.Side) bool {
	if isTLS13(s.suiteID) {
		return first.seq > 0 || s.sides[from].earlyData
	}
	return first.seq > 1 // the first is the handshake's Finished
}

func (s *session) hasOpened() bool { return s.sides[0].opener.opened || s.sides[1].opener.opened }

// fail handles a record that does not open.
func (s *session) fail(record *reassembly.Chunk) {
	own := &s.sides[record.Side]
	own.unopened++
	if own.opener.opened && !own.broken {
		s.passHole(reassembly.Hole{Kind: reassembly.Gap, Side: record.Side, Size: int64(len(record.Data)), Time: record.Time})
	}
	neverOpens := !s.hasOpened() && own.opener.lost == 0 && own.unopened > maxHandshakeRecords
	if neverOpens || own.unopened > maxFailures {
		s.giveUp(wrongKey)
	}
}

// lose passes over bytes that are not in the capture.
func (s *session) lose(hole reassembly.Hole) {
	own := &s.sides[hole.Side]
	own.opener.lose(hole.Size)
	if own.opener.opened {
		s.passHole(hole)
	} else {
		own.missed += hole.Size
	}
}

func (s *session) passHole(hole reassembly.Hole) {
	own := &s.sides[hole.Side]
	hole.Estimated = true
	hole.Offset = own.offset
	hole.Size = max(hole.Size, 1)
	own.offset += hole.Size
	own.broken = true
	s.inner.Hole(hole)
}
