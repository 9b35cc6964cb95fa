// Package grpctest builds RocketMQ's gRPC traffic for tests, with encoders that are not ours.
package grpctest

import (
	"encoding/binary"
	"slices"

	"rmqsniff/internal/testkit/wiretest"

	"google.golang.org/protobuf/encoding/protowire"
)

// Join makes a protobuf message of some fields.
func Join(fields ...[]byte) []byte { return slices.Concat(fields...) }

// Text encodes a field that is a string or bytes.
func Text(field int, text string) []byte { return Nested(field, []byte(text)) }

// Number encodes a field that is an integer, a bool or an enum.
func Number(field int, value int64) []byte {
	tag := protowire.AppendTag(nil, protowire.Number(field), protowire.VarintType)
	return protowire.AppendVarint(tag, uint64(value))
}

// Nested encodes a field that is a message.
func Nested(field int, fields ...[]byte) []byte {
	tag := protowire.AppendTag(nil, protowire.Number(field), protowire.BytesType)
	return protowire.AppendBytes(tag, Join(fields...))
}

// Name encodes a field that is a topic or a group.
func Name(field int, name string) []byte { return Nested(field, Text(2, name)) }

// Status encodes the field with which every response begins.
func Status(code int64, text string) []byte { return Nested(1, Number(1, code), Text(2, text)) }

// OK is the status of a success.
var OK = Status(20000, "OK")

// Message encodes a field that is a RocketMQ message, with further system properties.
func Message(field int, topic, id, body string, system ...[]byte) []byte {
	const identity = 1
	properties := Nested(3, Text(3, id), Number(5, identity), Join(system...))
	return Nested(field, Name(1, topic), properties, Text(4, body))
}

// Send is a SendMessage request.
func Send(topic, id, body string) []byte { return Message(1, topic, id, body) }

// Stored is the response to a SendMessage request.
func Stored(id string, offset int64) []byte {
	return Join(OK, Nested(2, OK, Text(2, id), Number(4, offset)))
}

// Receive is a ReceiveMessage request that may be held for so many seconds.
func Receive(group, topic string, seconds int64) []byte {
	everyTag := Nested(3, Number(1, 1), Text(2, "*"))
	return Join(Name(1, group), Nested(2, Name(1, topic)), everyTag, Number(4, 32), Nested(7, Number(1, seconds)))
}

// Body puts gRPC's prefix before each protobuf message.
func Body(messages ...[]byte) []byte {
	var body []byte
	for _, message := range messages {
		body = append(body, 0)
		body = binary.BigEndian.AppendUint32(body, uint32(len(message)))
		body = append(body, message...)
	}
	return body
}

// CompressedBody is Body of one message, which gRPC itself has compressed.
func CompressedBody(message []byte) []byte {
	body := Body(wiretest.Gzip(message))
	body[0] = 1
	return body
}
