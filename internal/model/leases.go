package model

import (
	"cmp"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

// A popped message is leased: the broker hides it for a time, and hands it out again unless it is acknowledged.
// The consumer names it by a handle. Changing the time gives it a new handle, and the broker then ignores the old one.

// leaseSlack is how much earlier than its time a lease may seem to run out.
const leaseSlack = time.Second

// handleKey stands for a handle. It is the same on each hop, and the time of the pop tells brokers apart.
func handleKey(group string, popTime, queueID, offset int64) bounded.Key {
	return bounded.Key(popTime).Text(group).Int(queueID).Int(offset)
}

// lease takes the move of a popped message.
func (m *Model) lease(move *Move, message *codec.Message, lease record.Lease) {
	r, d := move.Record, move.Delivery
	queueID, offset := lease.AckPlace(message)
	d.Offset = offset
	d.Invisible = min(max(lease.Invisible, time.Millisecond), longestAbsence)
	d.Due = r.Time.Add(d.Invisible)
	d.FromSDK = IsFromSDK(r)
	d.PoppedAt = lease.PopTime
	d.popTime = lease.PopTime

	known := m.leased(d.Group, lease.PopTime, queueID, offset)
	if known != nil && move.Repeat { // this hop is nearer to the consumer
		known.Conn = d.Conn
		known.lostBytes = d.lostBytes
		known.FromSDK = d.FromSDK
		move.Delivery = known
		return
	}
	*m.handles.Touch(handleKey(d.Group, lease.PopTime, queueID, offset)) = d
	if d.Group == "" {
		return
	}
	move.Earlier = m.unfinishedOf(d.ID, d.Group)
	if move.Earlier != nil {
		d.Lapses = move.Earlier.Lapses
		if move.Earlier.lapsedBefore(d) {
			d.Lapses++
		}
	}
	m.keepUnfinished(d)
	if len(move.Traits.OrderKey) > 0 {
		m.keepInOrder(move)
	}
}

// leased returns the message that has a handle, or nil. If its poll is not in the capture, it learns its group here.
func (m *Model) leased(group string, popTime, queueID, offset int64) *Delivery {
	key := handleKey(group, popTime, queueID, offset)
	kept := m.handles.Get(key)
	if kept != nil {
		return *kept
	}
	withoutGroup := handleKey("", popTime, queueID, offset)
	kept = m.handles.Get(withoutGroup)
	if kept == nil {
		return nil
	}
	d := *kept
	d.Group = group
	m.handles.Delete(withoutGroup)
	*m.handles.Touch(key) = d
	m.keepUnfinished(d)
	return d
}

// lapsedBefore reports whether a second delivery is due to this one's lease running out, unanswered.
func (d *Delivery) lapsedBefore(next *Delivery) bool {
	isUnanswered := (d.State == Working || d.State == DoneLate) && !d.Extended
	ranOut := d.Invisible > 0 && next.Time.Add(leaseSlack) >= d.Due
	sameMessage := next.Retries > d.Retries || next.logOffset == d.logOffset
	return isUnanswered && ranOut && sameMessage && d.HeardAll()
}

// keepInOrder notes a message that asks for order. Those of one answer go to one consumer, which takes them in turn.
func (m *Model) keepInOrder(move *Move) {
	d := move.Delivery
	d.OrderKey = bounded.Key(0).Text(d.Group).Text(d.Topic).Bytes(move.Traits.OrderKey)
	latest := m.inOrder.Touch(d.OrderKey)
	before := *latest
	*latest = d
	if before == nil || before.Frame == d.Frame || before.ID == d.ID {
		return
	}

	if before.State == Working && before.Due > d.Time && before.HeardAll() {
		move.Overtakes = before
	}
}

// acknowledge takes either half of an exchange that finishes popped messages, or changes their lease.
func (m *Model) acknowledge(r *record.Record, step *Step) {
	if !r.HasRequest() {
		return
	}
	for _, ack := range r.Asked().Acks() {
		d := m.leased(ack.Group, ack.PopTime, ack.QueueID, ack.Offset)
		switch {
		case d == nil:
		case r.IsRequest():
			d.take(step.moveDelivered(Finished, r, d), ack)
		case r.Status == record.Error:
			step.moveDelivered(Denied, r, d)
			if d.State == Done {
				d.State = Working
			}
		case r.Op.Action == record.Postpone:
			renewed, _ := r.Lease()
			d.popTime = cmp.Or(renewed.PopTime, d.popTime)
			*m.handles.Touch(handleKey(ack.Group, renewed.PopTime, ack.QueueID, ack.Offset)) = d
		case !r.Forwarded: // the last hop to name the handle
			m.handles.Delete(handleKey(ack.Group, ack.PopTime, ack.QueueID, ack.Offset))
			if d.State == Done && m.unfinishedOf(d.ID, d.Group) == d {
				m.unfinished.Delete(d.ID.in(d.Group))
			}
		}
	}
}

// take applies the request in a move to its message.
func (d *Delivery) take(move *Move, ack record.Ack) {
	r := move.Record
	if r.Op.Action == record.Postpone {
		move.Kind = Extended
	}
	move.Superseded = ack.PopTime != d.popTime
	switch {
	case move.Repeat:
	case move.Kind == Extended:
		d.Extended = true
		d.Invisible = min(max(ack.Invisible, time.Millisecond), longestAbsence)
		d.Due = r.Time.Add(d.Invisible)
	case d.State != Working:
		move.Repeat = true
	case r.Time <= d.Due:
		d.State = Done
	default:
		d.State = DoneLate
	}
}

func (s *Step) moveDelivered(kind MoveKind, r *record.Record, d *Delivery) *Move {
	move := s.move(kind, r)
	move.ID = d.ID
	move.Delivery = d
	return move
}
