package audit

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
)

// The faults of the promise order.
var (
	InWorkTogether = &Fault{
		Promise:   Order,
		Least:     3,
		Text:      "%s does not keep order: %d messages were handed out while an earlier one of their message group was still in work.",
		Advice:    "The group may not be set to consume in order.",
		onAbsence: true,
	}
	KeyScattered = &Fault{
		Promise: Order,
		Least:   10,
		Lasts:   model.HeartbeatPeriod + model.ReviewPause, // a change in the number of queues moves keys until all producers know of it
		Text:    "In %s, %d messages went to another queue than the last one with their sharding key, so no consumer can keep their order.",
		Advice:  "A key only keeps messages in one queue if the producer chooses the queue by it, as a MessageQueueSelector does. All producers must choose alike.",
	}
	FinishedOutOfOrder = &Fault{
		Promise: Order,
		Least:   1,
		Text:    "%s does not keep order: %d {message was|messages were} finished after a later one of {its|their} message group.",
		Advice:  "The consumer may handle the messages of one batch side by side.",
	}
)

type ordering struct {
	// queueOfKey has a hash of the queue that last took each sharding key of a topic.
	queueOfKey *bounded.Window[bounded.Key]
	// finishedUpTo has the place of the latest message of each message group that has been finished.
	finishedUpTo *bounded.Table[bounded.Key, finishedPlace]
}

type finishedPlace struct {
	offset int64
	at     capture.Time
}

// checkOrderKey takes a stored message that asks for order.
func (a *Audit) checkOrderKey(move *model.Move) {
	r := move.Record
	if move.Set == nil || move.Traits.Parked || move.Place.QueueID < 0 || model.IsFromSDK(r) {
		return
	}
	key := bounded.Key(0).Text(r.Topic).Bytes(move.Traits.OrderKey)
	queue := bounded.Key(move.Place.QueueID).Text(r.Conn.Server.Addr().String()) // a broker takes sends on two ports
	last, known := a.queueOfKey.Get(key)
	a.queueOfKey.Put(key, queue)
	switch {
	case !known:
	case last == queue:
		a.good(a.named(r.Topic, ""), Order, r)
	default:
		a.badRecord(a.named(r.Topic, ""), KeyScattered, r)
	}
}

func (a *Audit) watchOrder() {
	keys := a.model.NewShelf(bounded.Results, "keys that are sent to several queues may be missed")
	a.queueOfKey = bounded.NewWindow[bounded.Key](keys, "sharding keys", time.Second, model.HeartbeatPeriod)
	a.finishedUpTo = newTable[bounded.Key, finishedPlace](a, "message groups", time.Minute)
}

func (a *Audit) checkOrder(of *account, move *model.Move) {
	// Acknowledgements that leave at the same moment may overtake each other on the way.
	const sameMoment = 50 * time.Millisecond
	d, r := move.Delivery, move.Record
	if move.Kind == model.Delivered && move.Overtakes != nil {
		a.badRecord(of, InWorkTogether, r).Cite(move.Overtakes.Mark)
	}
	if move.Kind != model.Finished || d.Retries > 0 { // a retry has a place in another queue
		return
	}
	latest := a.finishedUpTo.Touch(d.OrderKey)
	if d.Offset < latest.offset && r.Time.Sub(latest.at) > sameMoment {
		a.badRecord(of, FinishedOutOfOrder, r)
		return
	}
	*latest = finishedPlace{offset: max(d.Offset, latest.offset), at: r.Time}
	a.good(of, Order, r)
}
