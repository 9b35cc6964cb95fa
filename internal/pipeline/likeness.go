package pipeline

import (
	"bytes"

	"rmqsniff/internal/record"
)

// This file says whether a request is another one again, as a relay passes it on. The two have the same action.

// passesOn compares a request with one that its sender has just received.
func passesOn(inner, outer *record.Record) bool {
	if isUnmistakably(inner, outer) {
		return true
	}
	action := inner.Op.Action
	isAboutOneMessage := action == record.Send || action == record.EndTransaction || action == record.Recall
	sameTopic := inner.Topic == outer.Topic || action == record.Acknowledge // an acknowledgement may name the retry topic
	if isAboutOneMessage || !sameTopic || inner.Group == "" || inner.Group != outer.Group {
		return false
	}
	// A Remoting client tells a proxy which broker it means. Without that, two members of a group could be mixed up.
	sameQueue := inner.Broker != "" && inner.Broker == outer.Broker && inner.QueueID == outer.QueueID
	return sameQueue || inner.Op.Protocol != outer.Op.Protocol
}

// isUnmistakably reports whether two requests agree in something that no two clients would both send.
func isUnmistakably(inner, outer *record.Record) bool {
	sameProtocol := inner.Op.Protocol == outer.Op.Protocol
	if sameProtocol && inner.Opaque == outer.Opaque && bytes.HasPrefix(inner.Raw(), outer.Raw()) {
		return true // a sidecar or a balancer changes no byte
	}
	switch inner.Op.Action {
	case record.Send:
		sameClient := inner.Conn.Client.Addr() == outer.Conn.Client.Addr()
		mayBeRetry := sameProtocol && sameClient && inner.Time.Sub(outer.Time) > retryDelay
		return inner.Topic == outer.Topic && !mayBeRetry && sameID(firstID(inner), firstID(outer))
	case record.Acknowledge, record.Postpone:
		return inner.Group == outer.Group && sameReceipt(inner.Acks(), outer.Acks())
	case record.EndTransaction:
		return sameID(inner.NamedMessage(), outer.NamedMessage())
	case record.Recall:
		return sameID(inner.Recalled(), outer.Recalled())
	}
	return false
}

func sameID(a, b []byte) bool { return len(a) > 0 && bytes.Equal(a, b) }

func firstID(send *record.Record) []byte {
	messages := send.Messages()
	if len(messages) == 0 {
		return nil
	}
	return record.OwnID(&messages[0])
}

func sameReceipt(a, b []record.Ack) bool {
	if len(a) == 0 || len(b) == 0 || a[0].PopTime == 0 {
		return false
	}
	return a[0].PopTime == b[0].PopTime && a[0].QueueID == b[0].QueueID && a[0].Offset == b[0].Offset
}
