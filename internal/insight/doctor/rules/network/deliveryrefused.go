package network

import (
	"cmp"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// DeliveryRefused is the rule delivery-refused.
var DeliveryRefused = &doctor.Rule{
	ID:       "delivery-refused",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Connects, audit.Once, audit.Finishes, audit.Delivers},
	Meaning:  "A consumer hangs up whenever one large delivery arrives, and then asks for it again. Its queue never moves.",
	Fires:    "Twice or more, a client closes its connection within a moment of a delivery of 8 KiB or more from the same place in a queue.",
	Quiet:    "A consumer that leaves its group before it closes, and mqadmin.",
	Advice: "The frame is probably larger than the client accepts; its log then has a TooLongFrameException. " +
		"Raise -Dcom.rocketmq.remoting.frameMaxLength in the consumer (16 MiB by default), or lower pullBatchSize if the size comes from many messages. " +
		"If the process dies instead, it runs out of memory on that delivery.",
	Explains: []doctor.Link{
		{Effects: phrase.Backlog, Same: doctor.Group | doctor.Topic},
		{Effects: []string{"request-failed"}, Variant: refusals.NeedsHeartbeat, Same: doctor.Group},
	},
	Watch: watchHangUps,
}

const (
	largeDelivery = 8 << 10
	// A client that cannot take a frame closes within hangUpTime of it.
	hangUpTime = 250 * time.Millisecond
	minHangUps = 2
)

// hangUps watches for consumers that close their connection on a large delivery.
type hangUps struct {
	*doctor.Pass
	// latest is each connection's last large delivery, until it is clear whether the client took it.
	latest *bounded.Table[uint64, largeFrame]
	seen   *bounded.Table[deliveryPlace, hangUp]
	cases  *doctor.Cases[deliveryPlace, hangUp]
}

// deliveryPlace is who asked for which messages. A pop names no offset.
type deliveryPlace struct {
	model.Path
	group, topic string
	queue        int32
	offset       int64
}

type largeFrame struct {
	model.Mark
	conn   *record.Conn
	place  deliveryPlace
	length int
}

type hangUp struct {
	doctor.Evidence
	smallest int
}

func watchHangUps(p *doctor.Pass) {
	w := &hangUps{
		Pass:   p,
		latest: doctor.NewTable[uint64, largeFrame](p, "large deliveries", time.Minute),
		seen:   doctor.NewTable[deliveryPlace, hangUp](p, "deliveries before a close", 5*time.Minute),
	}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.delivered, record.Pull, record.Pop)
	p.OnRequest(func(step *model.Step) { w.latest.Delete(step.Record.Conn.Serial) }, record.Unregister)
	p.OnReview(w.review)
}

func (w *hangUps) delivered(step *model.Step) {
	r := step.Response
	// A gRPC client closes for reasons of its own, and a frame that it cannot take fails only its call.
	if r.Length < largeDelivery || record.IsSystemGroup(r.Group) || model.IsFromSDK(r) {
		return
	}
	place := deliveryPlace{Path: model.PathOf(r.Conn), group: r.Group, topic: r.Topic, queue: r.QueueID, offset: r.Request.Pulling().From}
	*w.latest.Touch(r.Conn.Serial) = largeFrame{Mark: w.Mark(r), conn: r.Conn, place: place, length: r.Length}
}

func (w *hangUps) review() {
	for serial, frame := range w.latest.All() {
		conn := frame.conn
		if conn.ClosedAt == 0 && !w.Certain(frame.Time, model.ReviewPause) {
			continue
		}
		if conn.ClosedAt != 0 && conn.ClosedByClient && conn.ClosedAt.Sub(frame.Time) <= hangUpTime {
			w.hungUp(frame)
		}
		w.latest.Delete(serial)
	}
}

func (w *hangUps) hungUp(frame *largeFrame) {
	sum := w.seen.Touch(frame.place)
	sum.smallest = min(cmp.Or(sum.smallest, frame.length), frame.length)
	sum.Add(frame.Mark)
	// Consumers that stop together close several connections at once.
	if sum.Count >= minHangUps && sum.Span() >= time.Second {
		*w.cases.Open(frame.place) = *sum
	}
}

func (w *hangUps) report(place deliveryPlace, sum *hangUp) {
	f := w.Report(&sum.Evidence, doctor.Subject{Group: place.group, Topic: place.topic, Address: place.Host.String()})
	f.Distinguish(place.Server, place.queue, place.offset)
	f.Server = place.Server
	f.Say("The consumer of group %s on %s closed its connection to %s %d times, each time just as a delivery of %s or more from topic %s arrived.",
		place.group, place.Host, w.Name(place.Server), sum.Count, prose.Size(sum.smallest), place.topic)
	if place.offset != record.NoOffset {
		f.Say("It keeps asking for offset %s of queue %s, and does not get past it.", place.offset, place.queue)
	}
	f.Filter = show.Frames(sum.Frames()...)
}
