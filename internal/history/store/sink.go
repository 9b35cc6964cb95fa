package store

import (
	"rmqsniff/capture"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// This file has the methods of History that the pipeline calls. They all run on its goroutine.

const (
	// A record is dropped once its packets lie in the oldest 1/marginDivisor of the spool.
	// That margin lets a record that is still listed be read before its packets are overwritten.
	marginDivisor = 16
	// maxShared bounds History.shared. At the limit it starts afresh, which costs only some more copies.
	maxShared = 1 << 16
)

// Place keeps a packet in the spool, and notes it for the frame that its bytes will belong to.
func (h *History) Place(segment *capture.Segment, place reassembly.Place) {
	conn := h.conns.ofPacket(place.Conn)
	position, kept := h.spool.keepPacket(segment, place)
	if !kept || conn == nil {
		return
	}
	waiting := &conn.unframed[place.Side]
	waiting.dropBefore(place.Done)
	end := place.Offset + carried(segment)
	hasUnframedBytes := end > place.Offset && end > place.Done
	if hasUnframedBytes {
		waiting.add(spooledRange{start: place.Offset, end: end, position: position})
	}
}

// Record implements record.Sink. It adds a row, and links a response's row with its request's.
func (h *History) Record(r *record.Record) {
	h.Names.Note(r.Conn)
	conn := h.conns.ofRecord(r.Conn)

	var requestRow *row
	var requestFacts *common
	if r.Request != nil {
		requestRow, requestFacts = h.find(r.Request.Number)
	}
	var distance int64 // in records, to the other half of the exchange
	if requestRow != nil {
		distance = r.Number - r.Request.Number
	}

	facts := h.intern(commonOf(r, conn), requestFacts)
	own := h.tableWithRoomFor(r.Number).newRow(r.Number, facts)
	own.fill(r, h.keepBytes(r, conn))
	own.update(&r.Facts, distance)

	// The order matters to readers: a row is complete before it is held, and held before a link leads to it.
	h.last.Store(r.Number)
	if requestRow != nil {
		requestRow.update(&r.Request.Facts, distance)
	}
}

// tableWithRoomFor returns the table, which it first replaces by a larger one if it is full.
func (h *History) tableWithRoomFor(number int64) *table {
	old := h.table.Load()
	grown := old.withRoomFor(number)
	if grown != old {
		h.table.Store(grown)
	}
	return grown
}

// keepBytes returns the position in the spool from which a record's bytes can be read again.
// A plain frame is read from its packets. A Stateful one cannot be, so it is stored as it was decoded.
func (h *History) keepBytes(r *record.Record, conn *connection) (position int64) {
	raw := r.Raw()
	if len(raw) == 0 {
		return h.spool.end
	}
	waiting := &conn.unframed[senderOf(&r.Facts)]
	if r.Stateful {
		*waiting = (*waiting)[:0]
		return h.spool.keepFrame(raw)
	}
	waiting.dropBefore(r.Offset)
	h.positions = waiting.appendPositions(h.positions[:0], r.Offset, r.Offset+int64(len(raw)))
	return h.spool.keepList(h.positions)
}

func senderOf(r *record.Facts) reassembly.Side {
	if r.FromClient {
		return r.Conn.ClientSide
	}
	return r.Conn.ClientSide.Peer()
}

// intern returns the one copy of facts that all rows with the same facts point to.
// likely may be nil. It is tried first, because a response mostly has the facts of its request.
func (h *History) intern(facts common, likely *common) *common {
	if likely != nil && *likely == facts {
		return likely
	}
	known, found := h.shared.Get(facts)
	if !found {
		known = new(facts)
		h.shared.Put(facts, known)
	}
	return known
}

// Settled implements record.Sink.
func (h *History) Settled(r *record.Record) {
	request, _ := h.find(r.Number)
	if request != nil {
		request.update(&r.Facts, 0)
	}
}

// Ended implements record.Sink.
func (h *History) Ended(conn *record.Conn) { h.conns.end(conn) }

// Progress implements record.Sink.
func (h *History) Progress(report *record.Report) error {
	h.report.Store(new(*report))
	h.conns.publishChanged()
	h.dropOldest()
	return nil
}

// dropOldest gives up the records that memory has no room for, and those whose packets will soon leave the spool.
func (h *History) dropOldest() {
	first, last := h.Bounds()
	first = max(first, last-int64(h.share.Limit()/rowSize)+1)
	h.share.Set(int(last-first+1) * rowSize)
	rows := h.table.Load()

	spooled := h.spool.ring.bounds()
	spoolIsFull := spooled.oldest > 0
	safeFrom := spooled.oldest + (spooled.end-spooled.oldest)/marginDivisor
	for spoolIsFull && first <= last {
		oldest, _ := rows.at(first)
		// This is an estimate. For a frame of several packets, position is that of their list, which follows them.
		firstPacket := oldest.position - int64(oldest.captured)
		if firstPacket >= safeFrom {
			break
		}
		first++
	}
	h.first.Store(first)
	h.table.Store(rows.from(first))
}
