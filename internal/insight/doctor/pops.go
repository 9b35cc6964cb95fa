package doctor

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var popRedelivery = &Rule{
	ID:       "pop-redelivery",
	Severity: Warning,
	Meaning:  "A pop consumer does not acknowledge messages in time, so the broker hands them out again.",
	Fires:    "A group pops a message again after its invisible time, within which it neither acknowledged it nor changed that time.",
	Quiet:    "A message that the consumer put off on purpose, and one whose acknowledgement may be among packets that were not captured.",
	Advice: "Set the invisible time (setPopInvisibleTime) well above what a whole batch takes to handle, but to no more than 300 s: " +
		"above that, the consumer does not start. If that is too short, pop fewer at once (popBatchNums). " +
		"Until then, each of these messages is handled more than once.",
}

const popLife = 10 * time.Minute

type pops struct {
	d      *Doctor
	popped *recent.Window[pop]
	// unanswered holds, for each receipt, when its message becomes visible again, or 0 once the consumer has answered.
	unanswered *recent.Window[capture.Time]
	// counted holds the messages that have come back, on whichever hop.
	counted *recent.Window[struct{}]
	found   *recent.Table[string, redelivered]
}

// pop is the latest delivery of a message.
type pop struct {
	ledger.Mark
	conn           *record.Conn
	lostBytes      int64 // of the client's, until then
	receipt        recent.Key
	commitOffset   int64
	reconsumeTimes int32
	repeats        int32
}

type redelivered struct {
	evidence
	most                    int64 // deliveries of one message
	invisible               time.Duration
	messages, topics, hosts names
	// usesSDK is set if the consumer is a gRPC client. Then hosts has only those, and not their proxy.
	usesSDK bool
}

func watchPops(d *Doctor) {
	w := &pops{
		d:          d,
		popped:     newWindow[pop](d, "popped messages", popLife),
		unanswered: newWindow[capture.Time](d, "pop receipts", popLife),
		counted:    newWindow[struct{}](d, "redelivered messages", popLife),
		found:      newFindings[string, redelivered](d, popRedelivery),
	}
	d.onResponse(w.answeredPop, record.Pop)
	d.onRequest(w.acknowledged, record.Acknowledge, record.Postpone)
	d.onReport(w.report)
}

func receiptKey(group string, popTime, queue, offset int64) recent.Key {
	return recent.Key(popTime).Text(group).Int(queue).Int(offset)
}

// acknowledged passes over an acknowledgement that comes too late to stop the message's return.
func (w *pops) acknowledged(r *record.Record) {
	for _, ack := range r.Acks() {
		receipt := receiptKey(ack.Group, ack.PopTime, ack.QueueID, ack.Offset)
		due, isOpen := w.unanswered.Get(receipt)
		inTime := r.Time <= due || r.Op.Action == record.Postpone
		if isOpen && inTime {
			w.unanswered.Put(receipt, 0)
		}
	}
}

func (w *pops) answeredPop(r *record.Record) {
	lease, leased := r.Lease()
	if !r.IsDelivery() || !leased || lease.Invisible <= 0 {
		return
	}
	lease.Invisible = min(lease.Invisible, findingLife)
	messages := w.d.messagesOf(r)
	for i := range messages {
		w.delivered(r, &messages[i], lease)
	}
}

func (w *pops) delivered(r *record.Record, m *deliveredMessage, lease record.Lease) {
	if m.traits.ID == nil {
		return
	}
	// Through a proxy each delivery is seen twice, so it is followed at each server by itself.
	message := recent.Key(m.BornTime).Text(r.Group).Bytes(m.traits.ID)
	key := addressKey(r.Conn.Server).Int(int64(message))
	queue, offset := lease.AckPlace(m.Message)
	now := pop{
		Mark:           w.d.mark(r),
		conn:           r.Conn,
		lostBytes:      r.Conn.FromClient.LostBytes,
		receipt:        receiptKey(r.Group, lease.PopTime, queue, offset),
		commitOffset:   m.CommitOffset,
		reconsumeTimes: m.ReconsumeTimes,
	}
	before, seen := w.popped.Get(key)
	now.repeats = before.repeats
	if seen && w.cameBackUnanswered(&before, &now) {
		now.repeats++
		sum := w.found.Touch(r.Group)
		sum.countOnce(w.counted, message)
		sum.cite(before.Mark)
		sum.cite(now.Mark)
		sum.most = max(sum.most, int64(now.repeats)+1)
		sum.invisible = lease.Invisible
		sum.messages.add(messageName(m.traits))
		sum.topics.add(r.Topic)
		sum.addConsumer(before.conn, isCallToProxy(r))
	}
	w.popped.Put(key, now)
	w.unanswered.Put(now.receipt, r.Time.Add(lease.Invisible))
}

func (sum *redelivered) addConsumer(conn *record.Conn, usesSDK bool) {
	if usesSDK && !sum.usesSDK {
		sum.usesSDK = true
		sum.hosts = names{}
	}
	if usesSDK == sum.usesSDK {
		sum.hosts.add(conn.Client.Addr().String())
	}
}

// cameBackUnanswered reports whether a second delivery is due to the first's invisible time running out.
func (w *pops) cameBackUnanswered(before, now *pop) bool {
	due, _ := w.unanswered.Get(before.receipt)
	ranOut := due != 0 && now.Time.Add(time.Second) >= due
	sameMessage := now.reconsumeTimes > before.reconsumeTimes || now.commitOffset == before.commitOffset
	heardAll := before.conn.FromClient.LostBytes == before.lostBytes
	return ranOut && sameMessage && heardAll
}

func (w *pops) report(out *reporter) {
	for group, sum := range w.found.All() {
		f := out.add(popRedelivery, &sum.evidence, Subject{Group: group})
		f.say("Group %s got %s of %s%s up to %s, because its consumer on %s did not acknowledge within the invisible time of %s.",
			group, textfmt.Count(sum.count, "message"), sum.topics, sum.messages.inBrackets(),
			textfmt.Count(sum.most, "time"), sum.hosts, textfmt.Duration(sum.invisible))
		f.Message = sum.messages.first()
		if sum.usesSDK {
			f.adviseInstead("Give SimpleConsumer.receive an invisibleDuration well above what a whole batch takes to handle, receive fewer " +
				"at once, or call changeInvisibleDuration while working. The proxy refuses more than its maxInvisibleTimeMills (12 hours by default). " +
				"Until then, each of these messages is handled more than once.")
		}
		f.Filter = all("pop", is("group", group), "status == ok")
	}
}
