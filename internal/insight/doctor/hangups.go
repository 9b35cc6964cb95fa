package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var deliveryRefused = &Rule{
	ID:       "delivery-refused",
	Severity: Error,
	Meaning:  "A consumer hangs up whenever one large delivery arrives, and then asks for it again. Its queue never moves.",
	Fires:    "Twice or more, a client closes its connection within a moment of a delivery of 8 KiB or more from the same place in a queue.",
	Quiet:    "A consumer that leaves its group before it closes, and mqadmin.",
	Advice: "The frame is probably larger than the client accepts; its log then has a TooLongFrameException. " +
		"Raise -Dcom.rocketmq.remoting.frameMaxLength in the consumer (16 MiB by default), or lower pullBatchSize if the size comes from many messages. " +
		"If the process dies instead, it runs out of memory on that delivery.",
}

const (
	largeDelivery = 8 << 10
	// A client that cannot take a frame closes within hangUpTime of it.
	hangUpTime = 250 * time.Millisecond
	minHangUps = 2
)

// hangUps watches for consumers that close their connection on a large delivery.
type hangUps struct {
	d *Doctor
	// latest is each connection's last large delivery, until it is clear whether the client took it.
	latest *recent.Table[uint64, largeFrame]
	seen   *recent.Table[deliveryPlace, hangUp]
	found  *recent.Table[deliveryPlace, hangUp]
}

// deliveryPlace is who asked for which messages. A pop names no offset.
type deliveryPlace struct {
	host         netip.Addr
	server       netip.AddrPort
	group, topic string
	queue        int32
	offset       int64
}

type largeFrame struct {
	ledger.Mark
	conn   *record.Conn
	place  deliveryPlace
	length int
}

type hangUp struct {
	evidence
	smallest int
}

func watchHangUps(d *Doctor) {
	w := &hangUps{
		d:      d,
		latest: newTable[uint64, largeFrame](d, "large deliveries", time.Minute),
		seen:   newTable[deliveryPlace, hangUp](d, "deliveries before a close", 5*time.Minute),
		found:  newFindings[deliveryPlace, hangUp](d, deliveryRefused),
	}
	d.onResponse(w.delivered, record.Pull, record.Pop)
	d.onRequest(func(r *record.Record) { w.latest.Delete(r.Conn.Serial) }, record.Unregister)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *hangUps) delivered(r *record.Record) {
	// A gRPC client closes for reasons of its own, and a frame that it cannot take fails only its call.
	if r.Length < largeDelivery || record.IsSystemGroup(r.Group) || isCallToProxy(r) {
		return
	}
	*w.latest.Touch(r.Conn.Serial) = largeFrame{
		Mark:   w.d.mark(r),
		conn:   r.Conn,
		length: r.Length,
		place: deliveryPlace{
			host:   r.Conn.Client.Addr(),
			server: r.Conn.Server,
			group:  r.Group,
			topic:  r.Topic,
			queue:  r.QueueID,
			offset: r.Request.Pulling().From,
		},
	}
}

func (w *hangUps) review() {
	for serial, frame := range w.latest.All() {
		conn := frame.conn
		if conn.ClosedAt == 0 && !w.d.certain(frame.Time, reviewPause) {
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
	if sum.count == 0 || frame.length < sum.smallest {
		sum.smallest = frame.length
	}
	sum.add(frame.Mark)
	// Consumers that stop together close several connections at once.
	if sum.count >= minHangUps && sum.span() >= time.Second {
		*w.found.Touch(frame.place) = *sum
	}
}

func (w *hangUps) report(out *reporter) {
	for place, sum := range w.found.All() {
		f := out.add(deliveryRefused, &sum.evidence, Subject{Group: place.group, Topic: place.topic, Address: place.host.String()})
		f.say("The consumer of group %s on %s closed its connection to %s %s, each time just as a delivery of %s or more from topic %s arrived.",
			place.group, place.host, w.d.server(place.server), times(sum.count), textfmt.Size(sum.smallest), place.topic)
		if place.offset != record.NoOffset {
			f.say("It keeps asking for offset %d of queue %d, and does not get past it.", place.offset, place.queue)
		}
		f.Key += " " + place.server.String() + " " + textfmt.Commas(int(place.queue)) + " " + textfmt.Commas(place.offset)
		f.Filter = sum.byFrame()
		f.server = place.server
	}
}
