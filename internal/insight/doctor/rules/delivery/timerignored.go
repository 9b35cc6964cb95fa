package delivery

import (
	"cmp"
	"net/netip"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// TimerIgnored is the rule timer-ignored.
var TimerIgnored = &doctor.Rule{
	ID:       "timer-ignored",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A broker delivers timer messages at once, and not when they are due.",
	Fires:    "A message is stored and delivered 10 s or more before the time that it asks for, and no broker has kept it back.",
	Quiet:    "A message that the broker did keep back, even if a wrong clock made that too short.",
	Advice: "A broker before release 5.0 knows only delay levels, and takes a timer for an ordinary property. " +
		"Upgrade it, or use setDelayTimeLevel, which reaches 2 hours by default. A batch and a transactional message cannot be delayed. " +
		"No Apache broker acts on __STARTDELIVERTIME, in any release.",
	Watch: watchIgnoredTimers,
}

// earlyTimers is the deliveries of a topic's timer messages that were not kept back.
type earlyTimers struct {
	doctor.Evidence
	server  netip.AddrPort
	most    time.Duration
	example string
	// usesCloudProperty is set if a message asks for its time with __STARTDELIVERTIME.
	usesCloudProperty bool
}

func watchIgnoredTimers(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(topic string, sum *earlyTimers) { sum.report(p, topic) })
	p.OnMove(func(move *model.Move) {
		r := move.Record
		early := earliness(move)
		if early < timerSlack {
			return
		}
		sum := cases.Open(r.Topic)
		sum.Add(p.Mark(r))
		sum.server = r.Conn.Server
		sum.most = max(sum.most, early)
		sum.example = cmp.Or(sum.example, move.Delivery.Name())
		sum.usesCloudProperty = sum.usesCloudProperty || move.Traits.Delay.IsCloudOnly()
	}, model.Delivered)
}

// earliness returns how long before its time a message is delivered that no broker has kept back, or 0.
func earliness(move *model.Move) time.Duration {
	r := move.Record
	if !move.Traits.Delay.IsSet() || codec.IsSystemTopic(r.Topic) || model.IsFromSDK(r) {
		return 0
	}
	m := move.Message()
	due, valid := record.FromMillis(move.Traits.Delay.Due(m.BornTime))
	if !valid || m.BornTime <= 0 || record.HasWaited(m.Properties) {
		return 0
	}
	stored, _ := record.FromMillis(m.StoreTime)
	return due.Sub(max(stored, r.Time))
}

func (sum *earlyTimers) report(p *doctor.Pass, topic string) {
	f := p.Report(&sum.Evidence, doctor.Subject{Topic: topic, Address: sum.server.String()})
	f.Server = sum.server
	f.Say("%s did not keep back the timer messages of topic %s: it delivered %d of them up to %s before they were due.",
		p.Name(sum.server), topic, sum.Count, sum.most)
	if sum.example != "" {
		f.Say("One of them is %s.", sum.example)
	}
	server := p.Server(sum.server)
	switch {
	case sum.usesCloudProperty:
		f.Say("They ask for their time with __STARTDELIVERTIME, a property of Alibaba Cloud's service.")
		f.AdviseInstead("No Apache broker acts on __STARTDELIVERTIME, so an upgrade alone will not help. Have the producer use " +
			"setDeliverTimeMs, which needs a broker of release 5.0 or later, or setDelayTimeLevel, which reaches 2 hours by default.")
	case server.Release != "" && server.RunsRelease4():
		f.Say("Its release, %s, has no timer.", server.Release)
	}
	f.Message = sum.example
	f.Filter = show.All(show.Is("topic", topic), "type == response", "message.topic")
}
