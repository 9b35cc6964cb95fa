package remoting

import (
	"bytes"
	"slices"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// litePullFlag is the bit of a pull's sysFlag by which a lite pull consumer is known before release 5.
const litePullFlag = 0x10

func (f *frame) Pulling() record.Pulling {
	if !f.asks(record.Pull) {
		return record.Pulling{From: record.NoOffset}
	}
	return record.Pulling{
		From:   max(f.number("queueOffset", record.NoOffset), record.NoOffset),
		Lite:   f.record.Op.Code == codec.LitePullMessage || f.number("sysFlag", 0)&litePullFlag != 0,
		Tenant: f.command.Get("ns"),
	}
}

func (f *frame) PullFilter() string {
	if !f.asks(record.Pull) {
		return ""
	}
	expression := f.command.Get("subscription")
	if len(expression) == 0 {
		return ""
	}
	return spellFilter(string(f.command.Get("expressionType")), string(expression))
}

func spellFilter(kind, expression string) string {
	if kind == "SQL92" {
		return record.SQLFilter(expression)
	}
	return record.TagFilter(expression)
}

func (f *frame) Pulled() record.PullResult {
	if !f.answers(record.Pull) {
		return record.PullResult{}
	}
	switch f.command.Code {
	case codec.Success:
		return record.PullResult{Outcome: record.PullFound}
	case codec.PullNotFound:
		return record.PullResult{Outcome: record.PullEmpty}
	case codec.PullRetryImmediately:
		return record.PullResult{Outcome: record.PullSkipped, Next: f.number("nextBeginOffset", 0)}
	case codec.PullOffsetMoved:
		return record.PullResult{
			Outcome: record.PullOutOfDate,
			Next:    f.number("nextBeginOffset", 0),
			Deleted: f.asksForDeleted(),
		}
	}
	return record.PullResult{}
}

// asksForDeleted tells messages that have expired from the other reasons for PULL_OFFSET_MOVED.
func (f *frame) asksForDeleted() bool {
	remark := f.command.Remark()
	if f.record.Request == nil || bytes.Contains(remark, []byte("OFFSET_RESET")) {
		return false
	}
	from := f.record.Request.Pulling().From
	belowOldest := from < f.number("minOffset", 0) || bytes.Contains(remark, []byte("OFFSET_TOO_SMALL"))
	return from != record.NoOffset && belowOldest
}

func (f *frame) Commit() (int64, bool) {
	commits := f.asks(record.CommitOffset) || f.asks(record.Pull) && f.number("sysFlag", 0)&codec.PullCommits != 0
	if !commits {
		return 0, false
	}
	return f.offset("commitOffset")
}

func (f *frame) GroupOffset() (int64, bool) {
	if !f.answers(record.QueryOffset) {
		return 0, false
	}
	switch f.command.Code {
	case codec.Success:
		return f.offset("offset")
	case codec.QueryNotFound:
		return record.NoOffset, true
	}
	return 0, false
}

func (f *frame) QueueEnd() (int64, bool) {
	if f.answers(record.QueryQueueEnd) && f.command.Code == codec.Success {
		return f.offset("offset")
	}
	if !f.answers(record.Pull) {
		return 0, false
	}
	switch f.command.Code {
	case codec.Success, codec.PullNotFound, codec.PullRetryImmediately, codec.PullOffsetMoved:
		return f.offset("maxOffset")
	}
	return 0, false // a refusal's header may hold zeros that were never filled in
}

func (f *frame) LeftToPop() (int64, bool) {
	if !f.answers(record.Pop) || f.record.Status > record.Empty {
		return 0, false
	}
	return f.offset("restNum")
}

// offset returns a header field that is an offset in a queue. Clients write -1 for none.
func (f *frame) offset(name string) (int64, bool) {
	offset, given := f.command.Int(name)
	return offset, given && offset >= 0
}

// wholeStructure returns the structured body, or nil if some of it is missing or broken.
func (f *frame) wholeStructure() *codec.Value {
	if f.record.Incomplete() || f.body().Err() != nil {
		return nil
	}
	return f.body().Value
}

func (f *frame) Consumers() []record.Consumer {
	if !f.asks(record.SendHeartbeat) {
		return nil
	}
	var consumers []record.Consumer
	for _, data := range f.wholeStructure().Get("consumerDataSet").List() {
		consumer := record.Consumer{
			Group:          data.Get("groupName").Str(),
			Broadcasts:     isFirstOfEnum(data.Get("messageModel"), "BROADCASTING"),
			FromLastOffset: isFirstOfEnum(data.Get("consumeFromWhere"), "CONSUME_FROM_LAST_OFFSET"),
			PullsItself:    isFirstOfEnum(data.Get("consumeType"), "CONSUME_ACTIVELY"),
		}
		for _, subscription := range data.Get("subscriptionDataSet").List() {
			consumer.Subscriptions = append(consumer.Subscriptions, record.Subscription{
				Topic:  subscription.Get("topic").Str(),
				Filter: spellFilter(subscription.Get("expressionType").Str(), subscription.Get("subString").Str()),
			})
		}
		consumers = append(consumers, consumer)
	}
	return consumers
}

// isFirstOfEnum compares a value with the first name of a Java enum. An old C++ client writes its number.
func isFirstOfEnum(value *codec.Value, name string) bool {
	return value.Str() == name || value.Str() == "0"
}

func (f *frame) LeftGroup() string {
	if !f.asks(record.Unregister) {
		return ""
	}
	return string(f.command.Get("consumerGroup"))
}

func (f *frame) MemberIDs() []string {
	if !f.answers(record.ListMembers) || f.command.Code != codec.Success {
		return nil
	}
	var ids []string
	for _, id := range f.wholeStructure().Get("consumerIdList").List() {
		ids = append(ids, id.Text)
	}
	slices.Sort(ids)
	return ids
}

func (f *frame) Locks() ([]record.Queue, bool) {
	var key string
	switch {
	case f.asks(record.LockQueues):
		key = "mqSet"
	case f.answers(record.LockQueues) && f.command.Code == codec.Success:
		key = "lockOKMQSet"
	default:
		return nil, false
	}
	body := f.wholeStructure()
	var queues []record.Queue
	for _, queue := range body.Get(key).List() {
		queues = append(queues, record.Queue{
			Topic:  queue.Get("topic").Str(),
			Broker: realBroker(queue.Get("brokerName").Str()),
			ID:     int32(queue.Get("queueId").Int()),
		})
	}
	return queues, body != nil
}
