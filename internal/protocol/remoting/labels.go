package remoting

import (
	"strings"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// innerProducer is the group that every Java client has for its own sends.
const innerProducer = "CLIENT_INNER_PRODUCER"

func (f *frame) Label(names record.Names) {
	r := f.record
	if r.IsRequest() {
		f.labelFromHeader(names)
		f.labelFromBody(names)
		r.Hold = f.hold()
		r.Poll = r.Hold > 0
	}
	if r.Topic == "" && len(f.command.Body) > 0 {
		messages := f.Messages()
		if len(messages) > 0 {
			r.Topic = names.Get(messages[0].Topic)
			r.QueueID = messages[0].QueueID
		}
	}
	if r.Type == record.Response {
		r.Status = f.status()
	}
}

func (f *frame) labelFromHeader(names record.Names) {
	first := func(keys ...string) string {
		for _, key := range keys {
			value := f.command.Get(key)
			if len(value) > 0 {
				return names.Get(value)
			}
		}
		return ""
	}
	r := f.record
	if f.layout().Body == codec.BodySent {
		r.Topic = first("topic")
		r.Group = first("producerGroup")
		r.Broker = realBroker(first("brokerName", "bname"))
	} else {
		r.Topic = first("topic", "originTopic")
		r.Group = first("consumerGroup", "group", "producerGroup", "groupName")
		r.Broker = realBroker(first("bname", "brokerName"))
		r.ClientID = first("clientID", "clientId")
	}
	queueID := f.number("queueId", record.NoQueue)
	if queueID >= 0 {
		r.QueueID = int32(queueID)
	}
}

func (f *frame) labelFromBody(names record.Names) {
	r := f.record
	if r.Op.Action == record.CheckTransaction { // its header names only the topic of half messages
		messages := f.Messages()
		if len(messages) > 0 {
			r.Topic = names.Get(messages[0].Topic)
			r.Group = names.Get(messages[0].Properties.Get("PGROUP"))
		}
	}
	if f.layout().Body != codec.BodyJSON || !r.Op.ToBroker {
		return
	}
	fill := func(label *string, candidates ...*codec.Value) {
		for _, candidate := range candidates {
			if *label == "" {
				*label = names.Get([]byte(candidate.Str()))
			}
		}
	}
	body := f.body().Value
	queue := onlyTopic(body.Get("mqSet"), "topic")
	ack := onlyTopic(body.Get("acks"), "t")
	fill(&r.ClientID, body.Get("clientID"), body.Get("clientId"))
	fill(&r.Group, body.Get("consumerGroup"), body.Get("group"), body.Get("groupName"), ack.Get("c"))
	fill(&r.Topic, body.Get("topic"), body.Get("subscriptionData").Get("topic"), queue.Get("topic"), ack.Get("t"))

	groups := f.heartbeatGroups()
	if len(groups) > 0 {
		r.Group = names.Get([]byte(groups[0]))
		r.OtherGroups = names.Get([]byte(strings.Join(groups[1:], " ")))
	}
}

// onlyTopic returns an element of a list if all of them are about one topic.
// Those about system topics count only if there are no others.
func onlyTopic(list *codec.Value, topicKey string) *codec.Value {
	var found *codec.Value
	for i := range list.List() {
		item := &list.Items[i]
		topic := item.Get(topicKey).Str()
		foundTopic := found.Get(topicKey).Str()
		switch {
		case found == nil || codec.IsSystemTopic(foundTopic):
			found = item
		case topic != foundTopic && !codec.IsSystemTopic(topic):
			return nil
		}
	}
	return found
}

// heartbeatGroups returns the groups that a heartbeat announces, consumers first.
func (f *frame) heartbeatGroups() []string {
	if !f.asks(record.SendHeartbeat) {
		return nil
	}
	var groups []string
	for _, set := range [...]string{"consumerDataSet", "producerDataSet"} {
		for _, member := range f.body().Value.Get(set).List() {
			name := member.Get("groupName").Str()
			if name != "" && name != innerProducer {
				groups = append(groups, name)
			}
		}
	}
	return groups
}

// hold returns how long a request lets the broker keep it waiting.
func (f *frame) hold() time.Duration {
	var hold time.Duration
	switch op := f.record.Op; {
	case op.Action == record.Pull:
		if f.number("sysFlag", 0)&codec.PullMaySuspend != 0 {
			hold = max(f.millis("suspendTimeoutMillis"), time.Millisecond)
		}
	case op.Action == record.Pop, op.Action == record.Notify:
		hold = f.millis("pollTime")
	case op.Name == "": // a later release's long poll is likely to use one of the same keys
		hold = max(f.millis("pollTime"), f.millis("suspendTimeoutMillis"))
	}
	return min(max(hold, 0), record.MaxHold)
}
