package grpc

import (
	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
)

// Consumers takes the group from a Heartbeat. Only the settings that a client sends
// on its Telemetry stream also have its subscriptions.
func (f *frame) Consumers() []record.Consumer {
	r := f.record
	if !f.asks(record.SendHeartbeat) || r.Group == "" || r.Incomplete() {
		return nil
	}
	request := f.first()
	if request.Fit() == protobuf.NoFit || request.Get("client_type").Enum() == "PRODUCER" {
		return nil
	}
	consumer := record.Consumer{Group: r.Group}
	subscription := request.Get("settings").Get("subscription")
	var namespace string
	if r.Group != string(nameOf(subscription.Get("group"))) { // the pipeline has found that this proxy puts it before each name
		namespace = string(f.Namespace())
	}
	for entry := range subscription.All("subscriptions") {
		consumer.Subscriptions = append(consumer.Subscriptions, record.Subscription{
			Topic:  codec.InNamespace(namespace, string(nameOf(entry.Get("topic")))),
			Filter: filterOf(entry.Get("expression")),
		})
	}
	return []record.Consumer{consumer}
}

func filterOf(filter protobuf.Value) string {
	expression := string(filter.Get("expression").Text())
	if filter.Get("type").Enum() == "SQL" {
		return record.SQLFilter(expression)
	}
	return record.TagFilter(expression)
}

func (f *frame) LeftGroup() string {
	if !f.asks(record.Unregister) {
		return ""
	}
	return f.record.Group
}

func (f *frame) Pulling() record.Pulling {
	if !f.asks(record.Pull) {
		return f.Nothing.Pulling()
	}
	return record.Pulling{From: f.first().Get("offset").Int(), Lite: true}
}

// PullFilter also answers for a ReceiveMessage, which always carries its filter.
func (f *frame) PullFilter() string {
	filter := f.first().Get("filter_expression")
	if !f.record.IsRequest() || !filter.Exists() || f.record.Incomplete() {
		return ""
	}
	return filterOf(filter)
}

func (f *frame) Commit() (int64, bool) {
	if !f.asks(record.CommitOffset) || f.record.Incomplete() {
		return 0, false
	}
	return f.first().Get("offset").Int(), true
}

func (f *frame) GroupOffset() (int64, bool) {
	switch {
	case !f.answers(record.QueryOffset) || f.record.Incomplete():
		return 0, false
	case f.record.Code == codeOffsetNotFound:
		return record.NoOffset, true
	}
	return f.first().Get("offset").Int(), f.record.Code == codeOK
}

func (f *frame) Parties() record.Parties {
	if f.record.Op.Sender == record.ServerEnd {
		return record.Parties{From: record.ProxyParty, To: record.ClientParty}
	}
	return record.Parties{From: record.ClientParty, To: record.ProxyParty}
}
