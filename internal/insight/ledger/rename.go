package ledger

import (
	"cmp"

	"rmqsniff/internal/insight/recent"
)

// renameBroker carries over what was learnt of a broker's queues before its name was.
func (c *Cluster) renameBroker(from, to string) {
	var sets []*QueueSet
	for key, set := range c.sets.All() {
		if key.broker == from {
			sets = append(sets, set)
		}
	}
	if len(sets) == 0 {
		return
	}
	var readings []*Reading
	for key, reading := range c.readings.All() {
		if key.broker == from {
			readings = append(readings, reading)
		}
	}
	for _, set := range sets {
		c.copySet(set, to)
	}
	for _, reading := range readings {
		c.copyReading(reading, to)
		c.readings.Delete(readingKey{group: reading.Group.Name, topic: reading.Set.Topic, broker: from})
	}
	for _, set := range sets {
		c.sets.Delete(setKey{topic: set.Topic, broker: from})
	}
}

func (c *Cluster) copySet(old *QueueSet, broker string) {
	set := c.setOf(old.Topic, broker, recent.Routine)
	if set == nil {
		return
	}
	set.GrewAt = max(set.GrewAt, old.GrewAt)
	set.Server = cmp.Or(set.Server, old.Server)
	for _, oldQueue := range old.Queues {
		queue := c.queueOf(set, oldQueue.ID, recent.Routine)
		if queue == nil || queue.endSeen > oldQueue.endSeen {
			continue
		}
		queue.End = max(queue.End, oldQueue.End)
		queue.endSeen = oldQueue.endSeen
		if queue.Growth == nil && oldQueue.Growth != nil && c.chargeSet(set, growthCost, recent.Routine) {
			queue.Growth = oldQueue.Growth
		}
	}
}

func (c *Cluster) copyReading(old *Reading, broker string) {
	reading := c.readingOf(readingKey{group: old.Group.Name, topic: old.Set.Topic, broker: broker})
	if reading == nil {
		return
	}
	reading.lite = reading.lite || old.lite
	reading.Began = min(reading.Began, old.Began)
	reading.Delivered += old.Delivered
	reading.readAt = max(reading.readAt, old.readAt)
	for _, oldPlace := range old.places {
		p := c.placeOf(reading, oldPlace.id)
		if p == nil || p.committedAt > oldPlace.committedAt {
			continue
		}
		c.dropHistory(reading, p)
		*p = *oldPlace
		p.history = nil
		if oldPlace.history != nil && c.chargeReading(reading, oldPlace.history.cost(), recent.Routine) {
			p.history = oldPlace.history
			reading.busy++
		}
	}
}
