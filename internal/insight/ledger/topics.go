package ledger

import (
	"iter"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// TopicState is a topic's queues, and the messages that were stored in them and handed to consumers.
type TopicState struct {
	// Sets has the queues on each broker.
	Sets              []*QueueSet
	stored, delivered int64
	// exists is set once a route, a send or a delivery has shown that.
	exists bool
	// sentTo is set once a send to it has been answered, even with a refusal.
	sentTo bool
}

// hasGrown reports whether one of the topic's queues was seen to take a message.
func (t *TopicState) hasGrown() bool {
	return slices.ContainsFunc(t.Sets, func(set *QueueSet) bool { return set.GrewAt != 0 })
}

func (t *TopicState) hasQueues() bool { return len(t.Sets) > 0 }

func (t *TopicState) isUnused() bool { return t.stored == 0 && t.delivered == 0 }

// Topic returns the topic with that name, or nil.
func (c *Cluster) Topic(name string) *TopicState { return c.topics.Get(name) }

// Topics returns the names of the topics that were seen to exist.
func (c *Cluster) Topics() []string {
	var names []string
	for name, topic := range c.topics.All() {
		if topic.exists {
			names = append(names, name)
		}
	}
	return names
}

// GrownSince yields the topics of which a queue has taken a message since then, without RocketMQ's own.
func (c *Cluster) GrownSince(since capture.Time) iter.Seq2[string, *TopicState] {
	hasGrown := func(set *QueueSet) bool { return set.GrewAt != 0 && set.GrewAt >= since }
	return func(yield func(string, *TopicState) bool) {
		for name, topic := range c.topics.All() {
			if slices.ContainsFunc(topic.Sets, hasGrown) && !codec.IsSystemTopic(name) && !yield(name, topic) {
				return
			}
		}
	}
}

// countedTopic returns the topic in which to count a frame's messages, or nil if another hop counts them.
func (c *Cluster) countedTopic(r *record.Record) *TopicState {
	if r.Relayed {
		return nil
	}
	topic := c.topics.Admit(r.Topic, recent.Urgent)
	if topic != nil {
		topic.exists = true
	}
	return topic
}

func (c *Cluster) delivered(r *record.Record) {
	topic := c.countedTopic(r)
	if topic != nil {
		topic.delivered += int64(len(r.Messages()))
	}
}

func (c *Cluster) stored(r *record.Record, change *Change) {
	count := r.StoredCount()
	if count == 0 {
		refused := c.topics.Get(r.Topic)
		if refused != nil {
			refused.sentTo = true
		}
		return
	}
	topic := c.countedTopic(r)
	if topic != nil {
		topic.sentTo = true
		topic.stored += count
	}
	place, placed := r.StoredAt(0)
	if !placed {
		return
	}
	send := &c.storedSend
	send.Sending = r.Request.Sending()
	send.Traits = record.TraitsOf(send.Properties, send.SysFlag)
	send.Place = place
	change.Stored = send
	// The offset of a parked message is in one of the broker's own topics.
	if send.NamesQueue() && !send.Traits.Parked {
		c.storedInQueue(r, change.server, place, count)
	}
}
