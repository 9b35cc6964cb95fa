package replication

import (
	"bytes"
	"cmp"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

const (
	// maxSearched is how much of a connection is searched before it is taken for something else.
	maxSearched = 4 << 20
	// maxEarly is how many of a side's latest segments are kept until the link is recognised,
	// and maxEarlySize how large one of them may be.
	maxEarly     = 16
	maxEarlySize = 96
)

// consumer reads one connection, which it first has to recognise.
type consumer struct {
	link   *reassembly.Link
	report func(*reassembly.Link, Message)

	// candidates is nil once the link is recognised.
	candidates *[2]candidate
	searched   int

	masterSide reassembly.Side
	master     masterReader
	slave      slaveReader
}

// candidate is one side of a connection that may be a replication link.
type candidate struct {
	finder finder
	// notSlave says that it has sent something other than reports.
	notSlave bool
	early    []reassembly.Chunk
}

// NewConsumer returns a reader of the connection, which calls report for each message.
// A link is recognised by the master's second or third message, on any port and at any
// point. The messages before that are reported then, with the times that they had.
func NewConsumer(link *reassembly.Link, report func(*reassembly.Link, Message)) reassembly.Consumer {
	return &consumer{link: link, report: report, candidates: &[2]candidate{}}
}

func (c *consumer) Data(chunk *reassembly.Chunk) {
	switch {
	case c.candidates != nil:
		c.recognise(chunk)
	case chunk.Side == c.masterSide:
		c.master.read(chunk, c.emit)
		c.link.Hold(c.master.finder.memory())
	default:
		c.slave.read(chunk, c.emit)
	}
}

func (c *consumer) emit(m Message) { c.report(c.link, m) }

func (c *consumer) recognise(chunk *reassembly.Chunk) {
	own, peer := &c.candidates[chunk.Side], &c.candidates[chunk.Side.Peer()]
	own.remember(chunk)
	c.searched += len(chunk.Data)
	opensOtherwise := chunk.Opening && chunk.Data[0] != 0
	hasNoSlave := own.notSlave && peer.notSlave
	// RocketMQ has no TLS for this link.
	if chunk.Encrypted || opensOtherwise || hasNoSlave || c.searched > maxSearched {
		c.link.Decline()
		return
	}
	if peer.notSlave {
		return
	}
	found, used := own.finder.search(chunk, peer.agreesWith)
	if found == nil {
		c.link.Hold(own.finder.memory() + peer.finder.memory())
		return
	}
	c.begin(found, peer.early)
	rest := *chunk
	rest.Data = rest.Data[used:]
	rest.Offset += int64(used)
	c.Data(&rest)
}

// begin claims the connection, and reports the messages by which it was recognised.
func (c *consumer) begin(found chain, fromSlave []reassembly.Chunk) {
	last := found[len(found)-1]
	format := last.format()
	c.candidates = nil
	c.masterSide = last.Side
	c.master = masterReader{format: format, aligned: true, nextAt: last.Body.End}
	c.slave = slaveReader{format: format}
	c.link.Claim(reassembly.Replication)

	messages := slices.Clone(found)
	for i := range fromSlave {
		c.slave.read(&fromSlave[i], func(m Message) { messages = append(messages, m) })
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.Time, b.Time) })
	for _, m := range messages {
		c.emit(m)
	}
}

// remember keeps a chunk that may hold a slave's reports, or its handshake.
func (s *candidate) remember(chunk *reassembly.Chunk) {
	if !mayBeFromSlave(chunk) {
		s.notSlave = true
		s.early = nil
	}
	if s.notSlave || len(chunk.Data) > maxEarlySize {
		return
	}
	if len(s.early) == maxEarly {
		s.early = slices.Delete(s.early, 0, 1)
	}
	kept := *chunk
	kept.Data = bytes.Clone(chunk.Data)
	s.early = append(s.early, kept)
}

func mayBeFromSlave(chunk *reassembly.Chunk) bool {
	b := chunk.Data
	if len(b) <= maxEarlySize {
		return b[0] == 0
	}
	return isAllReports(b, classic) || isAllReports(b, controller)
}

func isAllReports(b []byte, f format) bool {
	if len(b)%f.reportSize != 0 {
		return false
	}
	for report := range slices.Chunk(b, f.reportSize) {
		_, ok := f.readReport(report)
		if !ok {
			return false
		}
	}
	return true
}

// agreesWith reports whether a chain from the other side is enough to take this one for its
// slave. It is if this side has reported one of its offsets. A slave that has stopped reports
// nothing, so a longer chain will do as well.
func (s *candidate) agreesWith(found chain) bool {
	if len(found) > 2 && found.carriesLog() {
		return true
	}
	for _, m := range found {
		offset := be.AppendUint64(nil, uint64(m.Offset))
		for i := range s.early {
			report := s.early[i].Data
			isOneReport := len(report) == m.format().reportSize
			if isOneReport && bytes.HasSuffix(report, offset) {
				return true
			}
		}
	}
	return false
}

func (c *consumer) Hole(hole reassembly.Hole) {
	switch {
	case c.candidates != nil:
		c.candidates[hole.Side].finder.tail = nil // a chain may go on beyond the hole
	case hole.Side == c.masterSide:
		c.master.lose(hole)
	default:
		c.slave.lose()
	}
}

func (c *consumer) Shed() {
	c.master.finder = finder{}
	if c.candidates != nil {
		for side := range c.candidates {
			c.candidates[side].finder = finder{}
		}
	}
	c.link.Hold(0)
}

func (c *consumer) Acked(reassembly.Side, int64, capture.Time) {}
func (c *consumer) Close(reassembly.Side, capture.Time)        {}
func (c *consumer) Unfinished(reassembly.Side) (int64, bool)   { return 0, false }
func (c *consumer) End(capture.Time)                           {}
