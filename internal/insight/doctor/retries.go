package doctor

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// popDiscards is what ConsumeMessagePopConcurrentlyService does with a message that has used up its retries.
const popDiscards = "A Remoting pop client has no dead-letter topic: after its last retry it discards a message that is over 4 hours old, " +
	"so save what you need before then."

var retryLoop = &Rule{
	ID:       "retry-loop",
	Severity: Warning,
	Meaning:  "A group's listener fails on the same messages again and again.",
	Fires: "A message comes from the group's retry topic with a reconsume count of 3 or more. " +
		"For a pop consumer that keeps putting a message off, it is only information.",
	Quiet: "A retry or two.",
	Advice: "The consumer's log should show why the listener throws or returns RECONSUME_LATER. " +
		"After maxReconsumeTimes (16 by default) a push consumer's message goes to the dead-letter topic. " + popDiscards,
}

var deadLetter = &Rule{
	ID:       "dead-letter",
	Severity: Error,
	Meaning:  "A group has given messages up. They lie in its dead-letter topic, and are not delivered again.",
	Fires: "A consumer sends back a message whose reconsume count has reached maxReconsumeTimes, or with a negative delayLevel; " +
		"or it sends a message to the dead-letter topic, or to the retry topic with no attempts left.",
	Quiet: "The earlier send-backs of a message, which look the same.",
	Advice: "Fix what makes the listener fail, then have the group handle the messages again. " +
		"If they are sent to their first topic, every other group that reads it gets them a second time. " +
		"They stay in the group's dead-letter topic until the broker's fileReservedTime is up.",
}

const (
	loopAfter = 3
	retryLife = 20 * time.Minute // a listener may take 15 over a message
)

// These keep apart the keys of messages that are counted in one window.
const (
	returnedMessage recent.Key = iota + 1
	resentMessage
)

type retries struct {
	d             *Doctor
	delivered     *recent.Window[retried]
	counted       *recent.Window[struct{}]
	looping, dead *recent.Table[string, failingMessages]
}

// retried is a delivery of a message that had been sent back before.
type retried struct {
	times int32
	name  string
}

// failedMessage is one sighting of a message that a group cannot handle.
type failedMessage struct {
	key                recent.Key
	group, topic, name string
	times              int64
}

// failingMessages is the messages that a group cannot handle. Its count is of messages.
type failingMessages struct {
	evidence
	mostTimes               int64
	messages, topics, hosts names
	pulled                  bool           // and not only popped
	server                  netip.AddrPort // the latest
}

func watchRetries(d *Doctor) {
	w := &retries{
		d:         d,
		delivered: newWindow[retried](d, "retried messages", retryLife),
		counted:   newWindow[struct{}](d, "failing messages", findingLife),
		looping:   newFindings[string, failingMessages](d, retryLoop),
		dead:      newFindings[string, failingMessages](d, deadLetter),
	}
	// A pull that was already held when the capture began has no request, but a retry topic names its group.
	d.onResponse(w.answeredPoll, record.Pull, record.Pop, record.OtherAction)
	d.onResponse(w.returned, record.ReturnMessage)
	d.onResponse(w.sent, record.Send)
	d.onReport(w.reportLoops)
	d.onReport(w.reportDeadLetters)
}

// storedKey identifies a stored message as a send-back does. The port is left out, as that may go to the VIP port.
func storedKey(r *record.Record, group string, commitOffset int64) recent.Key {
	return addressKey(netip.AddrPortFrom(r.Conn.Server.Addr(), 0)).Text(group).Int(commitOffset)
}

func idKey(group string, id []byte) recent.Key { return returnedMessage.Text(group).Bytes(id) }

func (w *retries) answeredPoll(r *record.Record) {
	topicsGroup, isRetryTopic := strings.CutPrefix(r.Topic, codec.RetryPrefix)
	mayHaveRetries := isRetryTopic || r.Op.Action == record.Pop
	if !mayHaveRetries || !r.IsDelivery() {
		return
	}
	messages := w.d.messagesOf(r)
	usesSDK := isCallToProxy(r)
	for i := range messages {
		m := &messages[i]
		if usesSDK { // it may retry a message by itself, and then gives it up by its id
			name := messageName(m.traits)
			w.delivered.Put(idKey(r.Group, m.ID()), retried{times: m.ReconsumeTimes, name: name})
		}
		if m.ReconsumeTimes > 0 {
			w.redelivered(r, cmp.Or(r.Group, topicsGroup), m)
		}
	}
}

func (w *retries) redelivered(r *record.Record, group string, m *deliveredMessage) {
	name := messageName(m.traits)
	pulled := r.Op.Action != record.Pop
	if pulled {
		w.delivered.Put(storedKey(r, group, m.CommitOffset), retried{times: m.ReconsumeTimes, name: name})
	}
	if m.ReconsumeTimes < loopAfter {
		return
	}
	sum := w.note(w.looping, r, failedMessage{
		key:   recent.Key(m.BornTime).Bytes(m.ID()).Text(name),
		group: group,
		topic: cmp.Or(firstLine(m.Properties.Get("RETRY_TOPIC")), r.Topic),
		name:  name,
		times: int64(m.ReconsumeTimes),
	})
	sum.pulled = sum.pulled || pulled
}

func (w *retries) returned(r *record.Record) {
	if r.Status != record.OK || r.Forwarded { // a proxy's own request leaves out the number of attempts
		return
	}
	message := r.Request.Returned()
	key := storedKey(r, r.Group, message.CommitLogOffset)
	usesSDK := isCallToProxy(r)
	if usesSDK {
		key = idKey(r.Group, message.MessageID)
	}
	delivery, _ := w.delivered.Get(key)
	times := int64(delivery.times)
	if !message.NoRetry && !message.Exhausted(times) {
		return
	}
	if usesSDK && message.Limit.Given {
		times = max(times, message.Limit.Times)
	}
	// Each hop through a proxy may name the message in its own way, but both give its id.
	if len(message.MessageID) > 0 && (usesSDK || message.NoRetry) {
		key = idKey(r.Group, message.MessageID)
	} else {
		key = returnedMessage.Int(message.CommitLogOffset)
	}
	w.note(w.dead, r, failedMessage{
		key:   key,
		group: r.Group,
		topic: r.Topic,
		name:  cmp.Or(delivery.name, firstLine(message.MessageID)),
		times: times,
	})
}

// sent takes a send to a group's own topics, which is how an orderly consumer gives up, or any whose send-back failed.
func (w *retries) sent(r *record.Record) {
	letter, dead := r.DeadLetter()
	if !dead {
		return
	}
	properties := r.Request.Sending().Properties
	traits := record.TraitsOf(properties, 0)
	w.note(w.dead, r, failedMessage{
		key:   resentMessage.Bytes(traits.ID),
		group: letter.Group,
		topic: firstLine(properties.Get("RETRY_TOPIC")),
		name:  messageName(traits),
		times: letter.Retries,
	})
}

// note counts a message once, however often it comes by.
func (w *retries) note(table *recent.Table[string, failingMessages], r *record.Record, message failedMessage) *failingMessages {
	sum := table.Touch(message.group)
	sum.countOnce(w.counted, message.key.Text(message.group))
	sum.cite(w.d.mark(r))
	sum.mostTimes = max(sum.mostTimes, message.times)
	sum.messages.add(message.name)
	sum.topics.add(message.topic)
	sum.hosts.add(host(r))
	sum.server = r.Conn.Server
	return sum
}

// String names the messages for a sentence, as in "2 messages of orders (k1 and k2)".
func (m *failingMessages) String() string {
	return textfmt.Count(m.count, "message") + m.topics.after(" of ") + m.messages.inBrackets()
}

func (w *retries) reportLoops(out *reporter) {
	for group, sum := range w.looping.All() {
		f := out.add(retryLoop, &sum.evidence, Subject{Group: group})
		f.say("Group %s keeps failing on %s: %s came back to %s up to %s.",
			group, sum, plural(sum.count, "it", "they"), sum.hosts, textfmt.Count(sum.mostTimes, "time"))
		f.Message = sum.messages.first()
		w.adviseLoop(f, sum)
		ofGroup := either(is("group", group), is("topic", codec.RetryPrefix+group))
		f.Filter = all(ofGroup, fmt.Sprint("message.reconsume_times >= ", loopAfter))
		if !sum.pulled {
			f.Severity = Info
			f.explainedBy = hasGroupFinding(popRedelivery, group)
		}
	}
}

func (w *retries) adviseLoop(f *draft, sum *failingMessages) {
	f.adviseInstead("The consumer's log should show why the listener throws or returns RECONSUME_LATER.")
	if sum.pulled {
		f.advise("After maxReconsumeTimes (16 by default) the message goes to the dead-letter topic.")
	} else {
		f.advise("%s A gRPC client's message goes to the dead-letter topic after the group's last attempt.", popDiscards)
	}
	f.advise("To see a message's attempts, give its key to rmqsniff trace.")
}

func (w *retries) reportDeadLetters(out *reporter) {
	for group, sum := range w.dead.All() {
		topic := codec.DeadLetterPrefix + group
		f := out.add(deadLetter, &sum.evidence, Subject{Group: group})
		f.say("Group %s gave up on %s after %d %s.", group, sum, sum.mostTimes, plural(sum.mostTimes, "retry", "retries"))
		f.say("The broker moves %s to %s.", plural(sum.count, "it", "them"), topic)
		f.Message = sum.messages.first()
		f.advise("This prints them: %s", w.d.clusterOf(sum.server).mqadmin("printMsg -t %s", topic))
		if w.d.cluster.Role(sum.server) == ledger.Broker && !w.d.runsRelease5(sum.server) {
			f.advise("An old broker creates that topic without permission to read (perm 2); then it needs perm 6 first. %s", updateTopicPermOverwrites)
		}
		ownTopics := names{list: []string{topic, codec.RetryPrefix + group}}
		retried := "(action == send_back || message.reconsume_times > 0)"
		f.Filter = all(is("group", group), retried) + " || " + all("send", among("topic", ownTopics))
	}
}
