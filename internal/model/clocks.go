package model

import (
	"cmp"
	"iter"
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// A message's age is the time from its birth, by the producer's clock, until it is seen, by another.
// It is the difference of the two clocks plus any wait. So the smallest age of a host's
// messages shows its clock, and what a message has above that shows a wait.

const (
	// clockLife is how long a host's smallest age counts. Clocks drift, and are set.
	clockLife = 10 * time.Minute
	// SameAge is how close two ages must be to come from clocks that agree.
	SameAge = 2 * time.Second
	// A smallest age is kept fresh by one that is less than nearSmallest above it.
	nearSmallest = 250 * time.Millisecond
	// A producer's clock is taken to be the capture's if its quickest send was between these ages.
	youngestInStep = -2 * time.Millisecond // born times are whole milliseconds
	oldestInStep   = 100 * time.Millisecond
	// outOfOrder is how long after a younger message one must leave to be a second try.
	outOfOrder = 500 * time.Millisecond
)

// ClockKey names a host's clock, and the one that it is compared with.
type ClockKey struct {
	Host netip.Addr
	// AtStore is set if that is a broker's, by the store times of delivered messages. Otherwise it is the capture's.
	AtStore bool
}

// HostClock is what the ages of a host's messages show of its clock.
type HostClock struct {
	ClockKey
	Smallest time.Duration
	// Messages counts them, and Agreeing those that had about the smallest age.
	Messages, Agreeing int64
	// Latest is the number of the latest record that showed the smallest age.
	Latest       int64
	smallestSeen capture.Time
	// isOwn is set if a capture at the host's own end timed its sends, and so by its own clock.
	isOwn bool
}

// Birth is the age of a message when it was seen. It is empty if its Clock is nil.
type Birth struct {
	Age   time.Duration
	Clock *HostClock
	// IsRetry is set if the message seems to have left its producer before.
	IsRetry bool
	// InWholeSeconds is set if the age may be up to a second too high. It then shows the clock, and no wait.
	InWholeSeconds bool
}

// Agrees reports whether the age shows nothing but the difference of the clocks.
func (b Birth) Agrees() bool { return b.Age <= b.Clock.Smallest+SameAge }

// Offset returns what is taken off each age, because it may be a difference between the clocks.
func (c *HostClock) Offset() time.Duration {
	bornInTheFuture := c.Smallest < youngestInStep
	neverPrompt := c.Smallest > oldestInStep && !c.isOwn
	if bornInTheFuture || neverPrompt {
		return c.Smallest
	}
	return 0
}

// InClient returns the time that a send of that age spent in its producer.
func (c *HostClock) InClient(age time.Duration) time.Duration { return max(0, age-c.Offset()) }

// Clocks yields those that have been measured lately.
func (m *Model) Clocks() iter.Seq[*HostClock] { return m.clocks.Values() }

// ClockOf returns one of them, or nil.
func (m *Model) ClockOf(key ClockKey) *HostClock { return m.clocks.Get(key) }

type producerKey struct {
	host  netip.Addr
	group string
}

// newestBorn is the latest born time that a producer has sent, and when it first did.
type newestBorn struct{ born, sent capture.Time }

// isRetry reports whether a send is a second try. Messages leave in about the order of their birth,
// so one that comes long after a younger one, or after one of the same age, has left before.
func (n *newestBorn) isRetry(born, sent capture.Time) bool {
	clockWasSetBack := n.born.Sub(born) > time.Minute
	if born > n.born || clockWasSetBack {
		*n = newestBorn{born: born, sent: sent}
		return false
	}
	return n.born.Sub(born) >= outOfOrder || sent.Sub(n.sent) >= outOfOrder
}

// bornAt returns the born time of a send, unless its message was born on another host or has been delivered before.
func bornAt(send *record.Record, link *Link) (capture.Time, bool) {
	sending := send.Sending()
	born, known := record.FromMillis(cmp.Or(sending.BornTime, sending.BornSecond))
	if send.Op.ToBroker && sending.Properties.Get(record.ProxysMark) != nil {
		link.host.relays = true
	}
	isPassedOn := send.Forwarded || link.host.relays || record.IsSystemGroup(send.Group) || codec.IsSystemTopic(send.Topic)
	return born, known && sending.ReconsumeTimes == 0 && !isPassedOn
}

func (m *Model) born(send *record.Record, step *Step) {
	born, isOwn := bornAt(send, step.link)
	if !isOwn {
		return
	}
	host := send.Conn.Client.Addr()
	step.Birth = Birth{
		Age:     send.Start.Sub(born),
		Clock:   m.clocks.Touch(ClockKey{Host: host}),
		IsRetry: m.producers.Touch(producerKey{host: host, group: send.Group}).isRetry(born, send.Start),
	}
	step.Birth.InWholeSeconds = send.Sending().BornTime == 0
	if !step.Birth.IsRetry {
		step.Birth.measure(ClockKey{Host: host}, send)
	}
}

// BirthOfAnswered returns the Birth of the send that a step answers.
func (m *Model) BirthOfAnswered(step *Step) Birth {
	send := step.Request
	born, isOwn := bornAt(send, step.link)
	clock := m.clocks.Get(ClockKey{Host: send.Conn.Client.Addr()})
	if !isOwn || clock == nil || send.Sending().BornTime == 0 { // whole seconds say nothing of a wait
		return Birth{}
	}
	clock.isOwn = clock.isOwn || step.Response.HasServerTime
	return Birth{Age: send.Start.Sub(born), Clock: clock}
}

// bornBeforeStore compares a delivered message's born time with its store time.
func (m *Model) bornBeforeStore(message *codec.Message, traits *record.Traits, r *record.Record) Birth {
	born, knowsBirth := record.FromMillis(message.BornTime)
	stored, knowsStore := record.FromMillis(message.StoreTime)
	age := stored.Sub(born)
	wasStoredAgain := message.ReconsumeTimes > 0 || traits.Parked && age >= SameAge
	if !knowsBirth || !knowsStore || wasStoredAgain || !message.BornHost.IsValid() || traits.ViaProxy {
		return Birth{}
	}
	key := ClockKey{Host: message.BornHost.Addr(), AtStore: true}
	birth := Birth{Age: age, Clock: m.clocks.Touch(key)}
	birth.measure(key, r)
	return birth
}

func (b Birth) measure(key ClockKey, r *record.Record) {
	clock := b.Clock
	isStale := r.Time.Sub(clock.smallestSeen) > clockLife
	if clock.Messages == 0 || isStale {
		*clock = HostClock{ClockKey: key, Smallest: b.Age, isOwn: clock.isOwn}
	} else if b.Age < clock.Smallest-SameAge {
		clock.Agreeing = 0
	}
	clock.Messages++
	clock.Smallest = min(clock.Smallest, b.Age)
	if b.Agrees() {
		clock.Agreeing++
	}
	if b.Age < clock.Smallest+nearSmallest {
		clock.smallestSeen = r.Time
		clock.Latest = r.Number
	}
}
