package producers

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// ClockSkew is the rule clock-skew.
var ClockSkew = &doctor.Rule{
	ID:       "clock-skew",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Agrees, audit.Delivers, audit.Stores},
	Meaning:  "A producer's host has a wrong clock, so its messages carry wrong born times, and its timer messages fire at the wrong time.",
	Fires: "The born times of one host differ steadily from the packets' times by 10 s or more, while those of another host agree. " +
		"On a consumer's host they are compared with the broker's store times. It is an error if the host sends timer messages.",
	Quiet: "A wrong clock on the capturing host, and messages that are forwarded or sent again.",
	Advice: "Find out why that host's clock is not kept in time (chronyc tracking, timedatectl), and correct it. " +
		"If a broker runs there too, correct it gradually: a jump forward fires the broker's timers early, and can expire its files.",
	Watch: watchClocks,
}

const (
	minSkew = 10 * time.Second
	// A difference is steady once this many messages have shown it, over this long.
	minSkewed     = 5
	minSkewedTime = 5 * time.Second
)

type clocks struct {
	*doctor.Pass
	suspects *bounded.Table[model.ClockKey, skew]
	cases    *doctor.Cases[netip.Addr, skew]
}

// skew is the messages of a host that had about its smallest age, where that is far from 0.
type skew struct {
	doctor.Evidence
	clock               model.HostClock
	groups, timerTopics prose.List
	// witness is a record of a host whose clock is right.
	witness int64
}

func watchClocks(p *doctor.Pass) {
	w := &clocks{Pass: p, suspects: doctor.NewTable[model.ClockKey, skew](p, "clocks that differ", 10*time.Minute)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.sent, record.Send)
	p.OnMove(func(move *model.Move) { w.note(move.Record, move.Birth) }, model.Delivered)
	p.OnReview(w.review)
	p.OnReport(w.noteUnsure)
}

func (w *clocks) sent(step *model.Step) {
	r := step.Record
	sum := w.note(r, step.Birth)
	if sum == nil {
		return
	}
	sum.groups.Add(r.Group)
	sending := r.Sending()
	if record.TraitsOf(sending.Properties, sending.SysFlag).Delay.IsAbsolute() {
		sum.timerTopics.Add(r.Topic)
	}
}

// note returns nil unless the birth shows a clock that is far off.
func (w *clocks) note(r *record.Record, birth model.Birth) *skew {
	if birth.Clock == nil || birth.IsRetry || birth.Age.Abs() < minSkew || !birth.Agrees() {
		return nil
	}
	sum := w.suspects.Touch(birth.Clock.ClockKey)
	if birth.Clock.Agreeing == 1 { // the clock is measured afresh
		*sum = skew{}
	}
	sum.Add(w.Mark(r))
	return sum
}

// steadilyWrong returns a suspect's clock if it is, or nil.
func (w *clocks) steadilyWrong(key model.ClockKey, sum *skew) *model.HostClock {
	clock := w.ClockOf(key)
	if clock == nil || clock.Smallest.Abs() < minSkew || sum.Count < minSkewed || sum.Span() < minSkewedTime {
		return nil
	}
	mostAgree := 2*clock.Agreeing > clock.Messages
	if !mostAgree || w.Relays(key.Host) { // a relay's messages have the born times of its clients
		return nil
	}
	return clock
}

// offBy is the hosts whose clocks are off by about the same time.
type offBy struct {
	atStore bool
	by      time.Duration
}

func groupOf(clock *model.HostClock) offBy {
	if clock.Smallest.Abs() < model.SameAge {
		return offBy{atStore: clock.AtStore}
	}
	return offBy{atStore: clock.AtStore, by: clock.Smallest.Round(model.SameAge)}
}

func (w *clocks) review() {
	if w.suspects.Len() == 0 {
		return
	}
	hosts := map[offBy]int{}
	witnesses := map[offBy]int64{}
	for clock := range w.Clocks() {
		hosts[groupOf(clock)]++
		witnesses[groupOf(clock)] = clock.Latest
	}
	for key, sum := range w.suspects.All() {
		clock := w.steadilyWrong(key, sum)
		betterSeenInSends := key.AtStore && w.ClockOf(model.ClockKey{Host: key.Host}) != nil
		if clock != nil && !betterSeenInSends && isOddOneOut(groupOf(clock), hosts) {
			sum.clock = *clock
			sum.witness = witnesses[offBy{atStore: key.AtStore}]
			*w.cases.Open(key.Host) = *sum
		}
	}
}

// isOddOneOut reports whether at least as many hosts agree with the clock that measures as with this group.
// Otherwise it is the measuring clock that is wrong.
func isOddOneOut(group offBy, hosts map[offBy]int) bool {
	alike := 0
	for _, step := range [...]time.Duration{-model.SameAge, 0, model.SameAge} { // rounding may have parted them
		alike += hosts[offBy{atStore: group.atStore, by: group.by + step}]
	}
	return hosts[offBy{atStore: group.atStore}] >= alike
}

func (w *clocks) noteUnsure() {
	var unsure prose.List
	for key, sum := range w.suspects.All() {
		if !key.AtStore && w.steadilyWrong(key, sum) != nil && w.cases.Get(key.Host) == nil {
			unsure.Add(key.Host.String())
		}
	}
	if !unsure.IsEmpty() && w.Run.Final {
		w.CannotJudge("The born times of %s differ from the packets' times by 10 s or more. "+
			"Too few other hosts agree with the packets to tell which clock is wrong; the capturing host's may be.", unsure)
	}
}

func (w *clocks) report(host netip.Addr, sum *skew) {
	var wrong prose.Format = "The clock of %s is %s behind: the born times of %d messages show that steadily, while those of other hosts are right."
	var timers prose.Format = "It works out the delivery times of timer messages to %s with that clock, so they fire that much too early, or at once."
	if sum.clock.Smallest < 0 {
		wrong = "The clock of %s is %s ahead: the born times of %d messages show that steadily, while those of other hosts are right."
		timers = "It works out the delivery times of timer messages to %s with that clock, so they fire that much too late."
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Address: host.String()})
	f.Say(wrong, host, sum.clock.Smallest.Abs(), sum.Count)
	if !sum.groups.IsEmpty() {
		f.Say("They came from producer {>group|groups} %s.", sum.groups)
	}
	if !sum.timerTopics.IsEmpty() {
		f.Say(timers, sum.timerTopics)
		f.Topics = sum.timerTopics
		f.Severity = doctor.Error
	}
	messages := show.All("send", show.At("client_ip", host))
	if sum.clock.AtStore {
		messages = show.At("message.born_host", host)
	}
	f.Filter = show.Any(messages, show.Frames(sum.witness))
}
