package refusals

import (
	"net/netip"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// MessageRejected is the rule message-rejected.
var MessageRejected = &doctor.Rule{
	ID:        "message-rejected",
	Severity:  doctor.Error,
	Breaks:    []audit.Promise{audit.Accepts, audit.Stores},
	IsSymptom: true,
	Meaning:   "A broker or a proxy refuses the message itself: it is too large, its timer is out of range, or it does not suit the topic.",
	Fires:     "A send is answered MESSAGE_ILLEGAL.",
	Quiet:     "A large message that compresses to below the limit.",
	Advice: "Sending the same message again will not help. Correct what the remark names. " +
		"A proxy has limits of its own on a message's size, properties and delay, besides the broker's.",
	Watch: watchRejections,
}

// rejectionKind is one reason for rejecting a message.
type rejectionKind struct {
	variant doctor.Variant
	advice  prose.Format
	// proxyLimits comes first if a proxy refused a gRPC client.
	proxyLimits prose.Format
}

var rejectionKinds = map[record.Reason]rejectionKind{
	record.InvalidMessage: {variant: "other"},
	record.MessageTooLarge: {
		advice: "Sending it again will not help. Keep the body under the broker's maxMessageSize, and the properties under 32 KB. " +
			"A higher maxMessageSize is needed on all brokers, their slaves and the producers. Keep it well below 16 MiB, the largest frame that " +
			"a consumer takes by default: one that cannot take a stored message never gets past it.",
		proxyLimits: "The proxy has limits of its own, which it checks first: maxMessageSize (4 MiB by default), " +
			"maxUserPropertySize (16 KiB) and userPropertyMaxNum (128).",
	},
	record.TimerOutOfRange: {
		variant: "timer",
		advice: "Keep the delivery time within the broker's timerMaxDelaySec (3 days by default), or raise that. " +
			"Check that the producer gives the time in the right unit.",
		proxyLimits: "The proxy has a limit of its own, which it checks first: maxDelayTimeMills (1 day by default).",
	},
	record.KeyMissing: {
		variant: "key",
		advice:  "The topic is compacted (cleanup.policy=COMPACTION), so the producer must give every message a key.",
	},
	record.WrongMessageType: {
		variant: "type",
		advice: "A 5.x topic takes one type of message: NORMAL, FIFO, DELAY or TRANSACTION. Send this one to a topic with its message.type. " +
			"If this topic's type is changed instead, its other producers are refused.",
	},
}

type rejectionKey struct {
	topic  string
	server netip.AddrPort // only if the request, and so the topic, was not seen
	reason record.Reason
}

type rejection struct {
	Refused
	largest int
	byProxy bool
}

func watchRejections(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(key rejectionKey, sum *rejection) { sum.report(p, key) })
	p.OnRefusal(func(r *record.Record, refusal *record.Refusal) bool {
		mayBeSend := r.Op.Action == record.Send || r.Request == nil
		if !mayBeSend || !refusal.Reason.IsInvalidMessage() {
			return false
		}
		key := rejectionKey{topic: r.Topic, reason: refusal.Reason}
		if r.Topic == "" {
			key.server = r.Conn.Server
		}
		sum := cases.Open(key)
		sum.Take(p, r)
		sum.byProxy = sum.byProxy || model.IsFromSDK(r)
		if r.Request != nil {
			sum.largest = max(sum.largest, r.Request.BodySize())
		}
		return true
	})
}

func (sum *rejection) report(p *doctor.Pass, key rejectionKey) {
	var f *doctor.Draft
	if key.topic == "" {
		f = sum.Report(p, doctor.Subject{Address: key.server.String()}, show.At("server", key.server))
		f.Say(`%d {send|sends} from %s to %s {was|were} rejected: "%s".`, sum.Count, sum.Hosts, p.Name(key.server), sum.Remark)
	} else {
		f = sum.Report(p, doctor.Subject{Topic: key.topic}, show.Is("topic", key.topic))
		f.Say(`%d {send|sends} from %s to topic %s {was|were} rejected: "%s".`, sum.Count, sum.Hosts, key.topic, sum.Remark)
	}
	if key.reason == record.MessageTooLarge && sum.largest > 0 {
		f.Say("The largest body had %s.", prose.Size(sum.largest))
	}
	kind := rejectionKinds[key.reason]
	f.Variant = kind.variant
	f.Distinguish(kind.variant)
	switch {
	case sum.byProxy && kind.proxyLimits != "":
		f.AdviseInstead(kind.proxyLimits)
		f.Advise(kind.advice)
	case kind.advice != "":
		f.AdviseInstead(kind.advice)
	}
}
