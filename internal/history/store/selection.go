package store

import (
	"errors"
	"math"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

const (
	// An acknowledgement that rides on another exchange's data brings that data into the excerpt.
	// So it is kept only if the response took this much longer: then it shows that the network was not at fault.
	tellingAck = 50 * time.Millisecond
	// overdue is a little more than the time after which the pipeline calls a request unanswered.
	overdue = 31 * time.Second
	// clientTimeout is a little more than the time after which a client gives a request up.
	clientTimeout = 3100 * time.Millisecond
	// tlsHandshake is how long after its first bytes a TLS connection shows whether the server took to it.
	tlsHandshake = time.Second
	// retransmissionReach is how long after a frame its packets may still be sent again.
	retransmissionReach = 2 * time.Minute

	endOfTime = capture.Time(math.MaxInt64)
)

// Selection is an excerpt of a spool: the packets of chosen records, with the retransmissions
// and acknowledgements that a diagnosis rests on. It notes which bytes of which connections are
// chosen, and then goes once through the spool to find their packets. It is for one goroutine.
type Selection struct {
	Saved

	reader reader
	conns  map[uint64]*wanted // by Serial
	names  *Names
	// unwritten are the names of the chosen connections that are not in the file yet.
	unwritten []capture.Name
	// deadlines are the times, in order, that the excerpt must reach to show that requests went unanswered.
	deadlines []capture.Time

	next   int64        // the position of the first entry that has been neither written nor skipped
	passed capture.Time // of the last packet before that position

	// comments is nil unless the packets get some. takesAll is set if no packet is left out.
	comments *comments
	takesAll bool

	// The rest is set only in a selection of a History.
	history *History
	last    int64   // the newest record that there was to choose from
	chosen  []int64 // the numbers of the records that were added
}

func (s *spool) newSelection(names *Names) *Selection {
	return &Selection{
		names:  names,
		reader: reader{ring: s.ring},
		conns:  map[uint64]*wanted{},
		next:   s.ring.bounds().firstEntry,
	}
}

// Add chooses a record, of which it needs only the Facts and the Request. A request
// may be added again once its outcome is known.
func (s *Selection) Add(r *record.Record) {
	s.Secrets = s.Secrets || r.HasSecrets
	if s.history != nil {
		s.chosen = append(s.chosen, r.Number)
	}
	if r.Start < s.passed {
		s.Lost++
		return
	}
	conn := s.conn(r)
	switch {
	case r.Stateful:
		if conn.wholeUntil == 0 {
			s.WholeConnections++
		}
		conn.wholeUntil = max(conn.wholeUntil, r.Time)
	case r.IsFrame():
		conn.ranges[senderOf(&r.Facts)].add(streamRange{start: r.Offset, end: r.Offset + int64(r.Length), latest: r.Time})
	default:
		addEvent(conn, r)
	}
	s.addOutcome(r)
}

// addReplication chooses every packet of a replication link, those still to come too.
func (s *Selection) addReplication(r *record.Record) {
	s.ReplicationLinks++
	conn := s.conn(r)
	conn.wholeUntil = endOfTime
	conn.latest = endOfTime
}

func (s *Selection) conn(r *record.Record) *wanted {
	conn := s.conns[r.Conn.Serial]
	if conn == nil {
		conn = &wanted{}
		s.conns[r.Conn.Serial] = conn
	}
	labels := [...]string{r.Conn.ClientName, r.Conn.ServerName, r.Conn.Process}
	if labels != conn.names {
		conn.names = labels
		s.unwritten = append(s.unwritten, s.names.of(r.Conn)...)
	}
	conn.latest = max(conn.latest, r.Time)
	return conn
}

func addEvent(conn *wanted, r *record.Record) {
	conn.addMoment(r.Time)
	ranges := &conn.ranges[senderOf(&r.Facts)]
	switch r.Type {
	case record.Malformed:
		ranges.add(streamRange{start: r.Offset, end: r.Offset + max(r.Size, 1), latest: r.Time})
	case record.Gap: // it shows only between the packets on both sides of it
		ranges.add(streamRange{start: r.Offset - 1, end: r.Offset + r.Size + 1, latest: r.Time})
	case record.TLS:
		conn.wholeUntil = max(conn.wholeUntil, r.Time.Add(tlsHandshake))
	case record.ZeroWindow:
		conn.signals = append(conn.signals, period{from: r.Time.Add(-r.Duration), to: r.Time.Add(r.Duration)})
	}
}

// addOutcome keeps what shows that a request had arrived, and that it was never answered.
func (s *Selection) addOutcome(r *record.Record) {
	request := r.Asked()
	if request == nil {
		return
	}
	wasSlow := r.Type == record.Response && !r.Poll && r.Start.Sub(request.Acked) >= tellingAck
	wasLeftWaiting := request.Outcome == record.Pending && !r.Poll
	wasNotAnswered := request.Outcome == record.Unanswered || wasLeftWaiting
	if request.Acked != 0 && (wasSlow || wasNotAnswered) {
		s.conn(r).addMoment(request.Acked)
	}
	if request.Outcome == record.Unanswered && request.Conn.ClosedAt == 0 {
		s.addDeadline(request.Time.Add(request.Hold + overdue))
	}
	if wasLeftWaiting {
		s.addDeadline(max(request.Time, request.Acked).Add(clientTimeout))
	}
}

func (s *Selection) addDeadline(deadline capture.Time) {
	index, _ := slices.BinarySearch(s.deadlines, deadline)
	s.deadlines = slices.Insert(s.deadlines, index, deadline)
}

// addHandshake chooses how a connection began and ended, and none of its data.
func (s *Selection) addHandshake(conn *record.Conn) {
	if s.conns[conn.Serial] == nil {
		s.conns[conn.Serial] = &wanted{latest: conn.Last}
	}
}

// writeOld goes through the spool and writes the chosen packets. It stops at the first packet
// that can wait: one that lies at keptFrom or later, and is no older than keptSince.
func (s *Selection) writeOld(w *capture.Writer, keptFrom int64, keptSince capture.Time) error {
	w.Excerpt = !s.takesAll
	if len(s.unwritten) > 0 {
		err := w.WriteNames(s.unwritten)
		if err != nil {
			return err
		}
		s.unwritten = nil
	}
	end := s.reader.ring.bounds().end
	for s.next < end {
		e, err := s.reader.entry(s.next)
		if errors.Is(err, errGone) { // the capture has overtaken us
			s.Lost++
			s.next = s.reader.ring.bounds().firstEntry
			continue
		}
		if err != nil {
			return err
		}
		if s.next >= keptFrom && e.Time >= keptSince {
			break
		}
		s.next += int64(e.size)
		switch {
		case e.kind == commentEntry:
			s.comments.attach(e)
		case e.isPacket() && (s.takesAll || s.takes(e)):
			s.Packets++
			err = s.comments.write(w, &e.Packet)
		default:
			s.comments.passOver()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) takes(packet *entry) bool {
	s.passed = max(s.passed, packet.Time)
	conn := s.conns[packet.conn]
	if conn != nil {
		return conn.takes(packet)
	}
	// A bare acknowledgement of another connection tells the time and nothing else.
	tellsTime := packet.carried == 0 && packet.flags == capture.ACK
	if !tellsTime || len(s.deadlines) == 0 || s.deadlines[0] > packet.Time {
		return false
	}
	reached, _ := slices.BinarySearch(s.deadlines, packet.Time+1)
	s.deadlines = s.deadlines[reached:]
	return true
}

// forgetWritten frees what can no longer choose any packet.
func (s *Selection) forgetWritten() {
	horizon := s.passed.Add(-retransmissionReach)
	for serial, conn := range s.conns {
		if conn.latest < horizon {
			delete(s.conns, serial)
		} else {
			conn.forgetBefore(horizon)
		}
	}
}
