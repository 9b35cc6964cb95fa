package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var clockSkew = &Rule{
	ID:       "clock-skew",
	Severity: Warning,
	Meaning:  "A producer's host has a wrong clock, so its messages carry wrong born times, and its timer messages fire at the wrong time.",
	Fires: "The born times of one host differ steadily from the packets' times by 10 s or more, while those of another host agree. " +
		"On a consumer's host they are compared with the broker's store times. It is an error if the host sends timer messages.",
	Quiet: "A wrong clock on the capturing host, and messages that are forwarded or sent again.",
	Advice: "Find out why that host's clock is not kept in time (chronyc tracking, timedatectl), and correct it. " +
		"If a broker runs there too, correct it gradually: a jump forward fires the broker's timers early, and can expire its files.",
}

const (
	minSkew = 10 * time.Second
	// Ages that are within sameAge of each other come from clocks that agree.
	sameAge = 2 * time.Second
	// A difference is steady once this many messages have shown it, over this long.
	minSkewed     = 5
	minSkewedTime = 5 * time.Second
	// ageMemory is how long a host's smallest age counts. Clocks drift, and are set.
	ageMemory = 10 * time.Minute
)

// A message's age is the time from its birth, by the producer's clock, until it is seen, by another.
// It is the difference of the two clocks plus any wait. So the smallest age of a host's
// messages shows its clock, and what a message has above that shows a wait.

// clocks watches the ages of messages, for clock-skew and for client-wait.
type clocks struct {
	d     *Doctor
	hosts *recent.Table[clockKey, hostClock]
	found *recent.Table[netip.Addr, hostClock]
	waits *clientWaits
}

type clockKey struct {
	host netip.Addr
	// fromStore is set if the ages are those at which a broker stored messages that were seen delivered.
	fromStore bool
}

type hostClock struct {
	// evidence is the messages that had about the smallest age.
	evidence
	smallest     time.Duration
	smallestSeen capture.Time
	messages     int64
	groups       names
	timerTopics  names
	// latest is the record with its latest message of about the smallest age.
	latest int64
	// In a finding, witness is such a record of a host whose clock is right, and fromStore is that of its clockKey.
	witness   int64
	fromStore bool
}

func watchClocks(d *Doctor) {
	w := &clocks{
		d:     d,
		hosts: newTable[clockKey, hostClock](d, "producers' clocks", ageMemory),
		found: newFindings[netip.Addr, hostClock](d, clockSkew),
		waits: newClientWaits(d),
	}
	d.onRequest(w.sent, record.Send)
	d.onResponse(w.delivered, record.Pull, record.Pop)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *clocks) sent(r *record.Record) {
	sending := r.Sending()
	born, known := record.FromMillis(sending.BornTime)
	if !known || sending.ReconsumeTimes > 0 || isPassedOn(r) {
		return
	}
	producer := w.waits.producerOf(r)
	if producer.isRepeat(born, r.Start, w.d.slow) {
		return
	}
	w.d.tally.withBornTime++
	age := r.Start.Sub(born)
	clock := w.hosts.Touch(clockKey{host: r.Conn.Client.Addr()})
	w.measure(clock, r, age)
	if age.Abs() >= minSkew {
		clock.groups.add(r.Group)
		if record.TraitsOf(sending.Properties, sending.SysFlag).Delay.IsAbsolute() {
			clock.timerTopics.add(r.Topic)
		}
	}
	w.waits.sent(producer, r, age, clock.smallest)
}

// isPassedOn reports whether a send carries a message that was born elsewhere or earlier.
// A proxy gives the messages of its gRPC clients their topic as the producer group.
func isPassedOn(r *record.Record) bool {
	fromProxy := r.Group != "" && r.Group == r.Topic && r.Op.ToBroker
	return r.Forwarded || fromProxy || record.IsSystemGroup(r.Group) || codec.IsSystemTopic(r.Topic)
}

// delivered takes the first message of a delivery. That is enough, because a wrong clock shows in all.
func (w *clocks) delivered(r *record.Record) {
	messages := w.d.messagesOf(r)
	if len(messages) == 0 || r.Relayed || codec.IsSystemTopic(r.Topic) {
		return
	}
	m := &messages[0]
	born, knowsBirth := record.FromMillis(m.BornTime)
	stored, knowsStore := record.FromMillis(m.StoreTime)
	if !knowsBirth || !knowsStore || m.ReconsumeTimes > 0 || !m.BornHost.IsValid() {
		return
	}
	age := stored.Sub(born)
	if age >= sameAge && m.traits.Parked { // it was stored again after a wait
		return
	}
	w.measure(w.hosts.Touch(clockKey{host: m.BornHost.Addr(), fromStore: true}), r, age)
}

func (w *clocks) measure(clock *hostClock, r *record.Record, age time.Duration) {
	isStale := r.Time.Sub(clock.smallestSeen) > ageMemory
	if clock.messages == 0 || isStale {
		*clock = hostClock{smallest: age}
	} else if age < clock.smallest-sameAge {
		clock.evidence = evidence{}
	}
	clock.messages++
	clock.smallest = min(clock.smallest, age)
	if age > clock.smallest+sameAge {
		return
	}
	if age < clock.smallest+w.d.slow/4 {
		clock.latest = r.Number
		clock.smallestSeen = r.Time
	}
	if age.Abs() >= minSkew {
		clock.add(w.d.mark(r))
	}
}

func (c *hostClock) isRight() bool { return c.smallest.Abs() < sameAge }

func (c *hostClock) isSteadilyWrong() bool {
	mostAgree := 2*c.count > c.messages
	return c.smallest.Abs() >= minSkew && c.count >= minSkewed && c.span() >= minSkewedTime && mostAgree
}

// clockGroup is the hosts whose clocks are off by about the same time.
type clockGroup struct {
	fromStore bool
	offBy     time.Duration
}

func (c *hostClock) group(key clockKey) clockGroup {
	if c.isRight() {
		return clockGroup{fromStore: key.fromStore}
	}
	return clockGroup{fromStore: key.fromStore, offBy: c.smallest.Round(sameAge)}
}

func (w *clocks) review() {
	hosts := map[clockGroup]int{}
	witnesses := map[clockGroup]int64{}
	for key, clock := range w.hosts.All() {
		hosts[clock.group(key)]++
		witnesses[clock.group(key)] = clock.latest
	}
	for key, clock := range w.hosts.All() {
		if !clock.isSteadilyWrong() || !isOddOneOut(clock.group(key), hosts) {
			continue
		}
		betterSeenInSends := key.fromStore && w.hosts.Get(clockKey{host: key.host}) != nil
		if !betterSeenInSends && !w.runsProxy(key.host) {
			found := w.found.Touch(key.host)
			*found = *clock
			found.witness = witnesses[clockGroup{fromStore: key.fromStore}]
			found.fromStore = key.fromStore
		}
	}
}

// isOddOneOut reports whether at least as many hosts agree with the clock that measures as with this group.
// Otherwise it is the measuring clock that is wrong.
func isOddOneOut(group clockGroup, hosts map[clockGroup]int) bool {
	alike := 0
	for _, step := range [...]time.Duration{-sameAge, 0, sameAge} { // rounding may have parted them
		alike += hosts[clockGroup{fromStore: group.fromStore, offBy: group.offBy + step}]
	}
	return hosts[clockGroup{fromStore: group.fromStore}] >= alike
}

// runsProxy reports whether a host has a proxy at its usual ports. Its messages have the born times of its clients.
func (w *clocks) runsProxy(host netip.Addr) bool {
	const remotingPort, grpcPort = 8080, 8081
	return w.d.cluster.Role(netip.AddrPortFrom(host, remotingPort)) == ledger.Proxy ||
		w.d.cluster.Role(netip.AddrPortFrom(host, grpcPort)) == ledger.Proxy
}

func (w *clocks) report(out *reporter) {
	for host, clock := range w.found.All() {
		w.reportSkew(out, host, clock)
	}
	var unsure names
	for key, clock := range w.hosts.All() {
		if !key.fromStore && clock.isSteadilyWrong() && w.found.Get(key.host) == nil {
			unsure.add(key.host.String())
		}
	}
	if !unsure.isEmpty() && w.d.run.Final {
		out.cannotJudge("The born times of %s differ from the packets' times by 10 s or more. "+
			"Too few other hosts agree with the packets to tell which clock is wrong; the capturing host's may be.", unsure)
	}
}

func (w *clocks) reportSkew(out *reporter, host netip.Addr, clock *hostClock) {
	direction, firing := "behind", "early, or at once"
	if clock.smallest < 0 {
		direction, firing = "ahead", "late"
	}
	f := out.add(clockSkew, &clock.evidence, Subject{Address: host.String()})
	f.say("The clock of %s is %s %s: the born times of %s%s show that steadily, while those of other hosts are right.",
		host, textfmt.Duration(clock.smallest.Abs()), direction, textfmt.Count(clock.count, "message"), clock.groups.after(" from "))
	if !clock.timerTopics.isEmpty() {
		f.say("It works out the delivery times of timer messages to %s with that clock, so they fire that much too %s.", clock.timerTopics, firing)
		f.Severity = Error
	}
	messages := all("send", at("client_ip", host))
	if clock.fromStore {
		messages = at("message.born_host", host)
	}
	f.Filter = anyOf(messages, frames(clock.witness))
}
