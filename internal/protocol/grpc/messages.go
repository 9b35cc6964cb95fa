package grpc

import (
	"bytes"
	"iter"
	"net/netip"
	"strconv"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
)

// carried yields the RocketMQ messages that the frame carries.
func (f *frame) carried() iter.Seq[protobuf.Value] {
	return func(yield func(protobuf.Value) bool) {
		for part := range f.parts() {
			if f.method() == telemetry {
				part = commandWithMessage(part)
			}
			field := "message"
			if f.envelope.kind == record.Request {
				field = "messages"
			}
			for message := range part.All(field) {
				if !yield(message) {
					return
				}
			}
		}
	}
}

func commandWithMessage(command protobuf.Value) protobuf.Value {
	check := command.Get("recover_orphaned_transaction_command")
	if check.Exists() {
		return check
	}
	return command.Get("verify_message_command")
}

func (f *frame) carriesMessages() bool {
	for range f.carried() {
		return true
	}
	return false
}

func (f *frame) Messages() []codec.Message {
	if f.hasMessages {
		return f.content.Messages
	}
	f.hasMessages = true
	f.properties = f.properties[:0]
	f.contentErr = nil
	for message := range f.carried() {
		f.contentErr = f.addMessage(message)
		if f.contentErr != nil {
			break
		}
	}
	return f.content.Messages
}

// addMessage gives a message the form that it has on the broker's side of the proxy,
// so that both protocols' messages have the same fields and properties.
func (f *frame) addMessage(message protobuf.Value) error {
	system := message.Get("system_properties")
	if message.Missing > 0 && system.Get("message_id").Text() == nil {
		return nil // too little of it is there
	}
	body := message.Get("body")
	m := codec.Message{
		Topic:    nameOf(message.Get("topic")),
		QueueID:  record.NoQueue,
		Stored:   f.envelope.has(fromServer),
		Span:     f.spanOf(message.Bytes),
		BodySpan: f.spanOf(body.Bytes),
	}
	if m.Stored { // the proxy picks the queue of a send, whatever the client writes
		m.QueueID = int32(system.Get("queue_id").Int())
	}
	payload := codec.Payload{Bytes: body.Bytes, Missing: message.Missing}

	start := len(f.properties)
	f.addKeys(system)
	for name, value := range system.Fields() {
		f.takeSystemProperty(&m, &payload, name, value)
	}
	f.addLiteOffset(system)
	own := codec.Properties(f.properties[start:])
	for entry := range message.All("user_properties") {
		key := string(entry.Get("key").Text())
		if own.Get(key) == nil {
			f.addProperty(key, entry.Get("value").Text())
		}
	}
	m.Properties = f.properties[start:]
	return f.content.Add(m, payload)
}

func (f *frame) takeSystemProperty(m *codec.Message, payload *codec.Payload, name string, value protobuf.Value) {
	switch name {
	case "message_id":
		f.addProperty("UNIQ_KEY", value.Text())
	case "tag":
		f.addProperty("TAGS", value.Text())
	case "message_group":
		f.addProperty("__SHARDINGKEY", value.Text())
	case "trace_context":
		f.addProperty("TRACE_CONTEXT", value.Text())
	case "lite_topic":
		f.addProperty("__LITE_TOPIC", value.Text())
	case "priority":
		f.addNumber("_SYS_MSG_PRIORITY_", value.Int())
	case "delivery_timestamp":
		f.addNumber("TIMER_DELIVER_MS", value.EpochMillis())
	case "dead_letter_queue":
		f.addProperty("DLQ_ORIGIN_TOPIC", value.Get("topic").Text())
		f.addProperty("DLQ_ORIGIN_MESSAGE_ID", value.Get("message_id").Text())
	case "born_host":
		f.addProperty("__BORNHOST", value.Text()) // an SDK writes its host's name
		m.BornHost = addressIn(value)
	case "receipt_handle":
		f.addProperty("POP_CK", value.Text())
		m.CommitOffset = max(commitLogOffsetIn(value.Text()), 0)
	case "message_type":
		if value.Enum() == "TRANSACTION" {
			f.addProperty("TRAN_MSG", []byte("true"))
			if !m.Stored {
				m.SysFlag |= codec.TransactionPrepared
			}
		}
	case "born_timestamp":
		m.BornTime = value.EpochMillis()
	case "store_timestamp":
		m.StoreTime = value.EpochMillis()
	case "store_host":
		m.StoreHost = addressIn(value)
	case "queue_offset":
		m.QueueOffset = value.Int()
	case "delivery_attempt":
		m.ReconsumeTimes = int32(max(value.Int()-1, 0))
	case "body_encoding":
		payload.Compressed = value.Enum() == "GZIP" // which a proxy writes for any format
	case "body_digest":
		payload.Digest = value.Get("checksum").Text()
	}
}

// addressIn returns the address and port in a text. It is not valid if the text is anything else.
func addressIn(text protobuf.Value) netip.AddrPort {
	if bytes.IndexByte(text.Text(), ':') < 0 {
		return netip.AddrPort{}
	}
	address, ok := codec.ParseAddress(string(text.Text()))
	if !ok {
		return netip.AddrPort{}
	}
	return address
}

// addLiteOffset adds a message's place in the queue of its lite topic, which only its handle gives.
func (f *frame) addLiteOffset(system protobuf.Value) {
	if !system.Get("lite_topic").Exists() {
		return
	}
	receipt, ok := receiptOf(system)
	if ok {
		f.addNumber("INNER_MULTI_QUEUE_OFFSET", receipt.QueueOffset)
	}
}

// commitLogOffsetIn returns the word that a proxy appends to a broker's receipt, or -1.
func commitLogOffsetIn(handle []byte) int64 {
	const wordsBefore = 8
	if bytes.Count(handle, []byte(" ")) != wordsBefore {
		return -1
	}
	last := handle[bytes.LastIndexByte(handle, ' ')+1:]
	offset, err := strconv.ParseInt(string(last), 10, 64)
	if err != nil {
		return -1
	}
	return offset
}

func (f *frame) addKeys(system protobuf.Value) {
	separator := "KEYS\x01"
	start := len(f.properties)
	for key := range system.All("keys") {
		f.properties = append(f.properties, separator...)
		f.properties = appendPropertyText(f.properties, key.Text())
		separator = " "
	}
	if len(f.properties) > start {
		f.properties = append(f.properties, codec.EndOfEntry)
	}
}

func (f *frame) addProperty(key string, value []byte) {
	if key == "" || len(value) == 0 {
		return
	}
	f.properties = appendPropertyText(f.properties, key)
	f.properties = append(f.properties, codec.EndOfKey)
	f.properties = appendPropertyText(f.properties, value)
	f.properties = append(f.properties, codec.EndOfEntry)
}

func (f *frame) addNumber(key string, number int64) {
	var room [20]byte
	f.addProperty(key, strconv.AppendInt(room[:0], number, 10))
}

// appendPropertyText appends a key or a value. A proxy refuses one with a separator
// in it, and here the separator becomes a question mark.
func appendPropertyText[T string | []byte](dst []byte, text T) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for i := start; i < len(dst); i++ {
		if dst[i] == codec.EndOfKey || dst[i] == codec.EndOfEntry {
			dst[i] = '?'
		}
	}
	return dst
}
