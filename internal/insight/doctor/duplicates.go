package doctor

import (
	"bytes"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var duplicateSend = &Rule{
	ID:       "duplicate-send",
	Severity: Warning,
	Meaning:  "A message was stored twice, so consumers get it twice.",
	Fires:    "One UNIQ_KEY has two offset ids in one topic, in the answers to sends or in deliveries, within 5 minutes.",
	Quiet: "A refused send that is tried again; the members of a batch, which may share a key; the copies that a broker makes for " +
		"retries, delays and transactions; a proxy's second hop; one stored message delivered twice.",
	Advice: "A producer sends again when an answer is late or lost, although the first attempt may have been stored. Cure the delay, " +
		"or raise sendMsgTimeout; and make consumers idempotent on a key of the application's own, as delivery is at least once.",
}

const duplicateLife = 5 * time.Minute

// duplicates watches for a message id that turns up at two places in the brokers' stores.
type duplicates struct {
	d      *Doctor
	stored *recent.Window[storedCopy]
	found  *recent.Table[string, duplicated] // by topic
}

// storedCopy is one place where a message was seen to be stored.
type storedCopy struct {
	ledger.Mark
	broker    recent.Key
	offset    int64
	storeTime int64 // 0 if the copy is known from a send
	parked    bool
	counted   bool // a second copy has been found
}

type duplicated struct {
	evidence
	ids, keys, producers names
	batched              bool // some may be shown under their batch's id
	acrossBrokers        int64
}

func watchDuplicates(d *Doctor) {
	w := &duplicates{
		d:      d,
		stored: newWindow[storedCopy](d, "message ids", duplicateLife),
		found:  newFindings[string, duplicated](d, duplicateSend),
	}
	d.onChange(w.sendAnswered, record.Send)
	d.onResponse(w.pollAnswered, record.Pull, record.Pop)
	d.onReport(w.report)
}

// sendAnswered follows only the first message of a batch. The others show when they are delivered.
func (w *duplicates) sendAnswered(r *record.Record, change *ledger.Change) {
	send := change.Stored
	if send == nil || codec.IsSystemTopic(r.Topic) {
		return
	}
	traits := send.Traits
	if send.Batch {
		traits = firstOfBatch(r.Request)
	}
	place, ok := codec.ParseOffsetID(send.Place.OffsetID)
	// A proxy may answer with the message's own id, which has the same shape as an offset id.
	if ok && !bytes.Equal(send.Place.OffsetID, traits.ID) {
		w.saw(r.Request, &traits, place, 0, r.Conn.Client.Addr())
	}
}

// firstOfBatch returns the traits of the first message of a batch.
func firstOfBatch(send *record.Record) record.Traits {
	messages := send.Messages()
	if len(messages) == 0 {
		return record.Traits{}
	}
	return record.TraitsOf(messages[0].Properties, messages[0].SysFlag)
}

func (w *duplicates) pollAnswered(r *record.Record) {
	if !r.IsDelivery() || r.Relayed || codec.IsSystemTopic(r.Topic) {
		return
	}
	messages := w.d.messagesOf(r)
	for i := range messages {
		m := &messages[i]
		if m.ReconsumeTimes != 0 || m.traits.Parked {
			continue
		}
		place := m.OffsetID()
		if place.Host.IsValid() {
			w.saw(r, &m.traits, place, m.StoreTime, m.BornHost.Addr())
		}
	}
}

// saw takes a record that carries a message, and the place where that is stored.
func (w *duplicates) saw(r *record.Record, traits *record.Traits, place codec.OffsetID, storeTime int64, producer netip.Addr) {
	if traits.ID == nil {
		return
	}
	key := recent.Key(0).Text(r.Topic).Bytes(traits.ID)
	this := storedCopy{
		Mark:      w.d.mark(r),
		broker:    addressKey(place.Host),
		offset:    place.Offset,
		storeTime: storeTime,
		parked:    traits.Parked,
	}
	first, known := w.stored.Get(key)
	if !known {
		w.stored.Put(key, this)
		return
	}
	if first.counted || !first.isRepeatedBy(this) {
		return
	}
	first.counted = true
	w.stored.Put(key, first)

	sum := w.found.Touch(r.Topic)
	sum.cite(first.Mark)
	sum.add(this.Mark)
	sum.ids.add(record.KeepName(string(traits.ID)))
	sum.keys.add(record.KeepName(string(traits.Keys)))
	sum.producers.add(producer.String())
	if slices.ContainsFunc(r.Messages(), func(m codec.Message) bool { return m.SentID() != nil }) {
		sum.batched = true
	}
	if first.broker != this.broker {
		sum.acrossBrokers++
	}
}

// isRepeatedBy reports whether another copy with the same id was made by a second send.
func (c storedCopy) isRepeatedBy(other storedCopy) bool {
	if c.parked != other.parked { // the broker made one from the other
		return false
	}
	if c.broker != other.broker {
		return true
	}
	sameBatch := other.storeTime != 0 && c.storeTime == other.storeTime
	return c.offset != other.offset && !sameBatch
}

func (w *duplicates) report(out *reporter) {
	for topic, sum := range w.found.All() {
		examples := sum.keys
		if examples.isEmpty() {
			examples = sum.ids
		}
		f := out.add(duplicateSend, &sum.evidence, Subject{Topic: topic})
		f.say("%s from %s %s stored twice in topic %s%s.",
			textfmt.Count(sum.count, "message"), sum.producers, plural(sum.count, "was", "were"), topic, examples.inBrackets())
		if sum.acrossBrokers == sum.count {
			f.say("The copies are on different brokers, as when a producer gives up on one and tries the next.")
		}
		f.Message = sum.ids.list[0]
		f.Filter = all(is("topic", topic), among("message.id", sum.ids))
		if len(sum.ids.list) > shownNames || sum.batched {
			f.Filter = sum.byFrame()
		}
	}
}
