package record

import (
	"cmp"
	"slices"
	"strings"
)

// ConsumerFacts says what a frame shows of consumers, their groups and the routes to brokers.
type ConsumerFacts interface {
	// Pulling describes a Pull request.
	Pulling() Pulling
	// PullFilter returns the filter that a Pull request carries, as Subscription spells it, or "".
	// Most pulls carry none, and rely on the heartbeat's.
	PullFilter() string
	// Pulled describes the answer to a Pull.
	Pulled() PullResult
	// Commit returns the offset that a request commits: a CommitOffset, or a Pull that commits in passing.
	Commit() (offset int64, ok bool)
	// GroupOffset returns what the answer to a QueryOffset says that the group has committed.
	// It is NoOffset if the broker has none for the group.
	GroupOffset() (offset int64, ok bool)
	// QueueEnd returns the offset that the queue's next message will get, from the answer to a Pull or a QueryQueueEnd.
	QueueEnd() (offset int64, ok bool)

	// LeftToPop returns how many messages are left after the answer to a Pop, in the queues that it asked for.
	LeftToPop() (int64, bool)

	// Consumers lists the consumers that a SendHeartbeat request announces. A damaged
	// heartbeat gives none, because half a list of subscriptions would look like another list.
	Consumers() []Consumer
	// LeftGroup returns the consumer group that an Unregister request leaves, or "".
	LeftGroup() string
	// MemberIDs returns the sorted client ids in a whole answer to ListMembers.
	MemberIDs() []string
	// Locks returns the queues that a LockQueues request asks for, or that its answer grants.
	// It reports false if the list is not whole.
	Locks() ([]Queue, bool)

	// Route returns the brokers and queues in the answer to a QueryRoute or a QueryCluster,
	// or in a RegisterBroker request.
	Route() (Route, bool)
	// Parties says between whom a request of this kind passes. It is valid on both halves.
	Parties() Parties
	// Namespace returns that of a request's topic and group, where the protocol gives it apart from their names.
	Namespace() []byte
}

type noConsumerFacts struct{}

func (noConsumerFacts) Pulling() Pulling           { return Pulling{From: NoOffset} }
func (noConsumerFacts) PullFilter() string         { return "" }
func (noConsumerFacts) Pulled() PullResult         { return PullResult{} }
func (noConsumerFacts) Commit() (int64, bool)      { return 0, false }
func (noConsumerFacts) GroupOffset() (int64, bool) { return 0, false }
func (noConsumerFacts) QueueEnd() (int64, bool)    { return 0, false }
func (noConsumerFacts) LeftToPop() (int64, bool)   { return 0, false }
func (noConsumerFacts) Consumers() []Consumer      { return nil }
func (noConsumerFacts) LeftGroup() string          { return "" }
func (noConsumerFacts) MemberIDs() []string        { return nil }
func (noConsumerFacts) Locks() ([]Queue, bool)     { return nil, false }
func (noConsumerFacts) Route() (Route, bool)       { return Route{}, false }
func (noConsumerFacts) Parties() Parties           { return Parties{} }
func (noConsumerFacts) Namespace() []byte          { return nil }

// NoOffset stands for an offset that is not given.
const NoOffset = -1

// Queue is one queue of a topic.
type Queue struct {
	Topic, Broker string
	ID            int32
}

// Pulling is what a pull asks for.
type Pulling struct {
	From int64 // the first offset wanted, or NoOffset
	// Lite is set by a lite pull consumer, whose application decides when to commit.
	Lite bool
	// Tenant is what a 5.x client gives as its namespaceV2, or is empty. Unlike a Namespace, no server joins it to a name.
	Tenant []byte
}

// PullOutcome is how a broker answered a pull.
type PullOutcome uint8

// The outcomes of a pull.
const (
	PullRefused   PullOutcome = iota // or the frame is no answer to a pull
	PullFound                        // it brings messages
	PullEmpty                        // the queue has nothing new
	PullSkipped                      // the queue had messages, and the group's filter rejects them
	PullOutOfDate                    // the offset is not in the queue, or an operator has reset it
)

// PullResult is the answer to a pull.
type PullResult struct {
	Outcome PullOutcome
	// Next is where the consumer should go on, if the outcome is PullSkipped or PullOutOfDate.
	Next int64
	// Deleted is set with PullOutOfDate if the broker has already deleted the messages that were asked for.
	Deleted bool
}

// Consumer is a client's part in one consumer group.
type Consumer struct {
	Group string
	// Broadcasts is set if each member gets every message, and keeps its offsets to itself.
	Broadcasts bool
	// FromLastOffset is set if the group asks to skip what a queue holds when it first reads it.
	FromLastOffset bool
	// PullsItself is set if the application pulls and commits, and the client does not push to a listener.
	PullsItself bool
	// Subscriptions is empty if the heartbeat leaves them out.
	Subscriptions []Subscription
}

// Subscription is a topic and its filter, written the same way however the client spelt it.
type Subscription struct{ Topic, Filter string }

// Takes reports whether the filter lets a message with that tag through. That is not known for one in SQL.
func (s Subscription) Takes(tag string) (takes, known bool) {
	if s.Filter == EveryTag {
		return true, true
	}
	if strings.HasPrefix(s.Filter, sqlPrefix) {
		return false, false
	}
	for wanted := range strings.SplitSeq(s.Filter, TagSeparator) {
		takes = takes || wanted == tag
	}
	return takes, true
}

const sqlPrefix = "SQL: "

// EveryTag is the filter that takes all messages.
const EveryTag = "*"

// TagSeparator stands between the tags of a Subscription's filter.
const TagSeparator = " || "

// TagFilter spells an expression of tags for a Subscription.
func TagFilter(expression string) string {
	var tags []string
	for tag := range strings.SplitSeq(expression, "||") {
		tag = strings.TrimSpace(tag)
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return cmp.Or(strings.Join(slices.Compact(tags), TagSeparator), EveryTag)
}

// SQLFilter spells an SQL92 expression for a Subscription.
func SQLFilter(expression string) string {
	return sqlPrefix + strings.Join(strings.Fields(expression), " ")
}

// IsSystemGroup reports whether RocketMQ itself, and no application, runs that group.
func IsSystemGroup(name string) bool {
	return name == toolsGroup ||
		name == "CLIENT_INNER_PRODUCER" ||
		strings.HasPrefix(name, "CID_RMQ_SYS_") ||
		strings.HasPrefix(name, "_INNER_TRACE_PRODUCER") ||
		IsProxysGroup(name)
}

// IsProxysGroup reports whether that is a group by which proxies tell each other of their clients.
func IsProxysGroup(name string) bool { return strings.HasSuffix(name, "DefaultHeartBeatSyncerTopic") }
