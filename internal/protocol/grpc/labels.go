package grpc

import (
	"cmp"
	"strconv"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
)

const (
	// A proxy holds a poll for at least leastHold whatever it asks for, and by default for at most usualHold.
	leastHold = 5 * time.Second
	usualHold = 20 * time.Second
)

func (f *frame) Label(names record.Names) {
	r := f.record
	if r.Type == record.Response {
		r.Status = f.status()
	} else {
		f.labelRequest(names)
	}
	if r.Topic != "" {
		return
	}
	for message := range f.carried() {
		r.Topic = names.Get(nameOf(message.Get("topic")))
		break
	}
}

func (f *frame) labelRequest(names record.Names) {
	r := f.record
	request := f.first()
	r.ClientID = names.Get(f.header(clientIDHeader))
	r.Group = names.Get(nameOf(request.Get("group")))
	r.Topic = names.Get(nameOf(request.Get("topic")))

	queue := request.Get("message_queue")
	if queue.Exists() {
		r.Topic = names.Get(nameOf(queue.Get("topic")))
		r.Broker = names.Get(queue.Get("broker").Get("name").Text())
		r.QueueID = max(int32(queue.Get("id").Int()), record.NoQueue)
	}

	switch r.Op.Action {
	case record.Pop, record.Pull:
		r.Hold = f.hold(request)
		r.Poll = true
	case record.Acknowledge:
		f.labelByHandle(request.Get("entries"), names)
	case record.Postpone, record.ReturnMessage:
		f.labelByHandle(request, names)
	}
	if f.method() == telemetry {
		r.ClientID = cmp.Or(r.ClientID, names.Get(f.envelope.clientID))
		r.Group = names.Get(nameOf(request.Get("settings").Get("subscription").Get("group")))
	}
}

func (f *frame) labelByHandle(holder protobuf.Value, names record.Names) {
	receipt, ok := receiptOf(holder)
	if ok {
		f.record.Broker = names.Get([]byte(receipt.Broker))
		f.record.QueueID = max(int32(receipt.QueueID), record.NoQueue)
	}
}

// receiptOf reads the field receipt_handle of a protobuf message.
func receiptOf(holder protobuf.Value) (codec.Receipt, bool) {
	return codec.ParseReceipt(holder.Get("receipt_handle").Text())
}

// hold returns how long the proxy may keep a poll waiting. Older SDKs give only the call's deadline.
func (f *frame) hold(request protobuf.Value) time.Duration {
	hold := request.Get("long_polling_timeout").Duration()
	if hold <= 0 {
		hold = cmp.Or(parseTimeout(f.header(timeoutHeader)), usualHold)
	}
	return min(max(hold, leastHold), record.MaxHold)
}

var timeoutUnits = map[byte]time.Duration{
	'H': time.Hour,
	'M': time.Minute,
	'S': time.Second,
	'm': time.Millisecond,
	'u': time.Microsecond,
	'n': time.Nanosecond,
}

// parseTimeout reads a grpc-timeout, which is a number and a letter for its unit.
// It returns 0 for anything else, and for more than a day.
func parseTimeout(text []byte) time.Duration {
	if len(text) < 2 {
		return 0
	}
	unit := timeoutUnits[text[len(text)-1]]
	count, err := strconv.ParseUint(string(text[:len(text)-1]), 10, 32)
	if err != nil || unit == 0 || time.Duration(count) > 24*time.Hour/unit {
		return 0
	}
	return time.Duration(count) * unit
}

func (f *frame) Namespace() []byte {
	if f.envelope.has(fromServer) {
		return nil
	}
	request := f.first()
	for _, resource := range [...]protobuf.Value{
		request.Get("topic"),
		request.Get("group"),
		request.Get("messages").Get("topic"),
		request.Get("message_queue").Get("topic"),
		request.Get("settings").Get("subscription").Get("group"),
	} {
		if resource.Exists() {
			return resource.Get("resource_namespace").Text()
		}
	}
	return nil
}
