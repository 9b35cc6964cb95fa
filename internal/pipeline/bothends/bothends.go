// Package bothends keeps the times that a second capture, made at the server, has for the
// connections of one made at the client. Only differences between its times mean
// anything, so the two clocks need not agree.
package bothends

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
)

const (
	// keepFor is how long a time is kept: longer than any request stays open.
	keepFor = 5 * time.Minute
	// maxMarks bounds all streams together, at 16 bytes each. At the limit, each stream keeps
	// only its newest half, and the exchanges before that get no time.
	maxMarks = 1 << 20
	// A hole in a stream is taken for a packet that the capture missed once maxEarly
	// packets wait behind it.
	maxEarly = 1024
)

// Table says when the server's end saw each stream's bytes. The zero Table is empty and ready to use.
type Table struct {
	streams map[direction]*stream
	marks   int
	swept   capture.Time
}

type direction struct{ src, dst netip.AddrPort }

// stream is one direction of a connection.
type stream struct {
	// marks says how far the stream had come without a hole, and when. The first is only where it starts.
	marks []mark
	// early has the packets behind a hole, in the order of their sequence numbers.
	early []capture.Sighting
}

type mark struct {
	end  uint32
	time capture.Time
}

// compareSeq compares sequence numbers, which wrap.
func compareSeq(a, b uint32) int { return int(int32(a - b)) }

func after(a, b uint32) bool { return compareSeq(a, b) > 0 }

// Empty reports whether there has been no sighting, as with a single capture.
func (t *Table) Empty() bool { return t.streams == nil }

// Add takes the sightings of a batch.
func (t *Table) Add(sightings []capture.Sighting) {
	for i := range sightings {
		t.add(&sightings[i])
	}
}

func (t *Table) add(seen *capture.Sighting) {
	if t.streams == nil {
		t.streams = map[direction]*stream{}
		t.swept = seen.Time
	}
	key := direction{src: seen.Src, dst: seen.Dst}
	s := t.streams[key]
	if s == nil || s.isForeign(seen.Seq) {
		s = &stream{marks: []mark{{end: seen.Seq, time: seen.Time}}}
		t.streams[key] = s
	}
	s.add(seen)

	// What the peer acknowledges has arrived, even if the capture missed it.
	peer := t.streams[direction{src: seen.Dst, dst: seen.Src}]
	if peer != nil {
		peer.skipHolesBefore(seen.Ack)
	}

	t.marks++
	if t.marks > maxMarks || seen.Time.Sub(t.swept) > keepFor/4 {
		t.sweep(seen.Time)
	}
}

// Reached returns when the server's end had seen all of a stream before the sequence number end.
func (t *Table) Reached(src, dst netip.AddrPort, end uint32) (capture.Time, bool) {
	s := t.streams[direction{src: src, dst: dst}]
	if s == nil {
		return 0, false
	}
	at, _ := slices.BinarySearchFunc(s.marks, end, func(m mark, end uint32) int { return compareSeq(m.end, end) })
	if at == 0 || at == len(s.marks) { // before the first byte that is remembered, or after the last
		return 0, false
	}
	seen := s.marks[at].time
	return seen, seen != unknown
}

// unknown is the time of the bytes that the capture missed.
const unknown capture.Time = 0

func (s *stream) end() uint32 { return s.marks[len(s.marks)-1].end }

// isForeign reports whether a sequence number belongs to a new connection between the same ports.
func (s *stream) isForeign(seq uint32) bool {
	const largestWindow = 1 << 26
	distance := int32(seq - s.end())
	return distance > largestWindow || distance < -largestWindow
}

func (s *stream) add(seen *capture.Sighting) {
	if !after(seen.Seq, s.end()) {
		s.extend(seen.Seq+seen.Length, seen.Time)
		s.takeEarly(seen.Time)
		return
	}
	at, repeated := slices.BinarySearchFunc(s.early, *seen, comparePackets)
	if !repeated {
		s.early = slices.Insert(s.early, at, *seen)
	}
	if len(s.early) > maxEarly {
		s.skipHolesBefore(s.early[0].Seq)
	}
}

// comparePackets orders packets by their start, and then by their length. A bare acknowledgement
// has the same sequence number as the data after it, and so that number alone shows no repetition.
func comparePackets(a, b capture.Sighting) int {
	return cmp.Or(compareSeq(a.Seq, b.Seq), cmp.Compare(a.Length, b.Length))
}

func (s *stream) extend(end uint32, time capture.Time) {
	if after(end, s.end()) {
		s.marks = append(s.marks, mark{end: end, time: time})
	}
}

// takeEarly adds the packets that no longer wait behind a hole, which was filled at the given time.
func (s *stream) takeEarly(filled capture.Time) {
	for len(s.early) > 0 && !after(s.early[0].Seq, s.end()) {
		next := s.early[0]
		s.early = s.early[1:]
		filled = max(filled, next.Time)
		s.extend(next.Seq+next.Length, filled)
	}
}

// skipHolesBefore gives up on the missing bytes before a sequence number.
func (s *stream) skipHolesBefore(seq uint32) {
	for len(s.early) > 0 && !after(s.early[0].Seq, seq) {
		s.extend(s.early[0].Seq, unknown)
		s.takeEarly(unknown)
	}
}

// sweep forgets old times, and streams that have been silent for long.
func (t *Table) sweep(now capture.Time) {
	tooMany := t.marks > maxMarks
	oldest := now.Add(-keepFor)
	t.swept = now
	t.marks = 0
	for key, s := range t.streams {
		keepFrom := slices.IndexFunc(s.marks, func(m mark) bool { return m.time >= oldest })
		isSilent := keepFrom < 0
		isTooShortToHalve := len(s.marks) <= 2
		if isSilent || tooMany && isTooShortToHalve {
			delete(t.streams, key)
			continue
		}
		keepFrom = max(0, keepFrom-1) // the first mark is only a start
		if tooMany {
			keepFrom = max(keepFrom, len(s.marks)/2)
		}
		s.marks = slices.Clone(s.marks[keepFrom:])
		t.marks += len(s.marks)
	}
}
