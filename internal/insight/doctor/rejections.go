package doctor

import (
	"net/netip"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var messageRejected = &Rule{
	ID:       "message-rejected",
	Severity: Error,
	Meaning:  "A broker or a proxy refuses the message itself: it is too large, its timer is out of range, or it does not suit the topic.",
	Fires:    "A send is answered MESSAGE_ILLEGAL.",
	Quiet:    "A large message that compresses to below the limit.",
	Advice: "Sending the same message again will not help. Correct what the remark names. " +
		"A proxy has limits of its own on a message's size, properties and delay, besides the broker's.",
}

// rejectionKind is one reason for rejecting a message. Its key tells the findings of one topic apart.
type rejectionKind struct {
	key, advice string
	// proxyLimits comes first if a proxy refused a gRPC client.
	proxyLimits string
}

var rejectionKinds = map[record.Reason]rejectionKind{
	record.InvalidMessage: {key: " other", advice: messageRejected.Advice},
	record.MessageTooLarge: {
		advice: "Sending it again will not help. Keep the body under the broker's maxMessageSize, and the properties under 32 KB. " +
			"A higher maxMessageSize is needed on all brokers, their slaves and the producers. Keep it well below 16 MiB, the largest frame that " +
			"a consumer takes by default: one that cannot take a stored message never gets past it.",
		proxyLimits: "The proxy has limits of its own, which it checks first: maxMessageSize (4 MiB by default), " +
			"maxUserPropertySize (16 KiB) and userPropertyMaxNum (128).",
	},
	record.TimerOutOfRange: {
		key: " timer",
		advice: "Keep the delivery time within the broker's timerMaxDelaySec (3 days by default), or raise that. " +
			"Check that the producer gives the time in the right unit.",
		proxyLimits: "The proxy has a limit of its own, which it checks first: maxDelayTimeMills (1 day by default).",
	},
	record.KeyMissing: {
		key:    " key",
		advice: "The topic is compacted (cleanup.policy=COMPACTION), so the producer must give every message a key.",
	},
	record.WrongMessageType: {
		key: " type",
		advice: "A 5.x topic takes one type of message: NORMAL, FIFO, DELAY or TRANSACTION. Send this one to a topic with its message.type. " +
			"If this topic's type is changed instead, its other producers are refused.",
	},
}

// rejections watches the sends that fail because of the message itself.
type rejections struct {
	d     *Doctor
	found *recent.Table[rejectionKey, rejection]
}

type rejectionKey struct {
	topic  string
	server netip.AddrPort // only if the request, and so the topic, was not seen
	reason record.Reason
}

type rejection struct {
	evidence
	codes   codes
	hosts   names
	remark  string
	largest int
	byProxy bool
}

func watchRejections(d *Doctor) {
	w := &rejections{d: d, found: newFindings[rejectionKey, rejection](d, messageRejected)}
	d.onRefusal(w.refused)
	d.onReport(w.report)
}

func isRejectedMessage(r *record.Record, refusal *record.Refusal) bool {
	mayBeSend := r.Op.Action == record.Send || r.Request == nil
	return mayBeSend && refusal.Reason.IsInvalidMessage()
}

func (w *rejections) refused(r *record.Record, refusal *record.Refusal) {
	if !isRejectedMessage(r, refusal) {
		return
	}
	key := rejectionKey{topic: r.Topic, reason: refusal.Reason}
	if r.Topic == "" {
		key.server = r.Conn.Server
	}
	sum := w.found.Touch(key)
	sum.add(w.d.mark(r))
	sum.codes.add(r)
	w.d.nameClient(&sum.hosts, r)
	sum.remark = firstLine(r.Remark())
	sum.byProxy = sum.byProxy || isCallToProxy(r)
	if r.Request != nil {
		sum.largest = max(sum.largest, r.Request.BodySize())
	}
}

func (w *rejections) report(out *reporter) {
	for key, sum := range w.found.All() {
		subject := Subject{Topic: key.topic}
		where := "topic " + key.topic
		filter := is("topic", key.topic)
		if key.topic == "" {
			subject = Subject{Address: key.server.String()}
			where = w.d.server(key.server)
			filter = at("server", key.server)
		}
		f := out.add(messageRejected, &sum.evidence, subject)
		f.say("%s from %s to %s %s rejected: \"%s\".", textfmt.Count(sum.count, "send"), sum.hosts, where, plural(sum.count, "was", "were"), sum.remark)
		if key.reason == record.MessageTooLarge && sum.largest > 0 {
			f.say("The largest body had %s.", textfmt.Size(sum.largest))
		}
		kind := rejectionKinds[key.reason]
		f.Key += kind.key
		f.variant = kind.key
		f.Advice = kind.advice
		if sum.byProxy && kind.proxyLimits != "" {
			f.adviseInstead("%s %s", kind.proxyLimits, kind.advice)
		}
		f.Filter = all(filter, sum.codes.filter())
	}
}
