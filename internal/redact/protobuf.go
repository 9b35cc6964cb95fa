package redact

import (
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"hash/crc32"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
)

// textFields is the list of what may stay of the strings in gRPC's messages. Any other string is blanked. The numbers
// that the protocol declares stay, since all are times, sizes, offsets, codes or settings.
var textFields = byExactKey(map[treatment]string{
	asName: `Resource.name Resource.resource_namespace Broker.name FilterExpression.expression DeadLetterQueue.topic
		SystemProperties.tag SystemProperties.keys SystemProperties.message_group SystemProperties.lite_topic
		AckMessageEntry.lite_topic ChangeInvisibleDurationRequest.lite_topic ForwardMessageToDeadLetterQueueRequest.lite_topic
		NotifyUnsubscribeLiteCommand.lite_topic SyncLiteSubscriptionRequest.lite_topic_set ReceiveMessageRequest.attempt_id
		EndTransactionRequest.transaction_id RecoverOrphanedTransactionCommand.transaction_id SendResultEntry.transaction_id
		PrintThreadStackTraceCommand.nonce ThreadStackTrace.nonce VerifyMessageCommand.nonce VerifyMessageResult.nonce
		ReconnectEndpointsCommand.nonce`,
	asMessageID: `SystemProperties.message_id AckMessageEntry.message_id AckMessageResultEntry.message_id
		ChangeInvisibleDurationRequest.message_id DeadLetterQueue.message_id EndTransactionRequest.message_id
		ForwardMessageToDeadLetterQueueRequest.message_id RecallMessageResponse.message_id SendResultEntry.message_id`,
	asReceipt: `SystemProperties.receipt_handle AckMessageEntry.receipt_handle AckMessageResultEntry.receipt_handle
		ChangeInvisibleDurationRequest.receipt_handle ChangeInvisibleDurationResponse.receipt_handle
		ForwardMessageToDeadLetterQueueRequest.receipt_handle`,
	asRecallHandle: "RecallMessageRequest.recall_handle SendResultEntry.recall_handle",
	asHost:         "Address.host UA.hostname",
	asHosts:        "SystemProperties.born_host SystemProperties.store_host",
	asRelease:      "UA.version",
})

// protobufRewriter redacts one of gRPC's messages, with those inside it.
type protobufRewriter struct {
	*pseudonyms
	fromServer bool
	// fits says that the bytes are a message of their type. If not, what looks like the tag of an unknown field may be anything.
	fits bool
}

// message copies a message's fields. What it does not reach stays zeros, which are no field.
func (r *protobufRewriter) message(c *copier, message protobuf.Value) {
	out := c.out
	for field := range message.Layout() {
		if field.Name == "" && !r.fits {
			return
		}
		c.keep(len(field.Head))
		content := c.part(len(field.Content))
		switch {
		case field.Name == "" && field.Value.IsVarint():
			protobuf.PutVarint(content.out, 0)
		case field.Name == "", field.Name == "body":
			blank(content.out)
		case field.Value.IsMessage():
			r.message(&content, field.Value)
		case field.Value.IsText():
			r.textField(content.keep(len(field.Content)), message, field)
		default:
			content.keep(len(field.Content))
		}
	}
	if message.Get("body").Exists() {
		describeBlankBody(message.Type().Read(out), message)
	}
}

// textField treats the copy of a string.
func (r *protobufRewriter) textField(text []byte, holder protobuf.Value, field protobuf.Field) {
	place := holder.Type().Name + "." + field.Name
	switch {
	case field.Value.Missing > 0: // half a name would get a pseudonym of its own
		blank(text)
	case place == "Status.message" && r.fromServer:
		r.statusText(text, asServerRemark)
	case place == "Status.message":
		r.statusText(text, asClientRemark)
	case place == "MapEntry.key":
		_, known := properties[string(text)]
		blankUnless(known, text)
	case place == "MapEntry.value":
		r.apply(properties[string(holder.Get("key").Text())], text)
	default:
		r.apply(textFields[place], text)
	}
}

// describeBlankBody makes the encoding and the digest of a message's copy suit its blank body.
func describeBlankBody(copied, original protobuf.Value) {
	const identity = 1
	system := copied.Get("system_properties")
	for field := range system.Layout() {
		if field.Name == "body_encoding" && field.Value.Enum() == "GZIP" {
			protobuf.PutVarint(field.Content, identity)
		}
	}
	if !hasRightDigest(original) { // a wrong one stays wrong, as it is blank
		return
	}
	body := copied.Get("body").Bytes
	for field := range system.Get("body_digest").Layout() {
		if field.Name == "checksum" {
			writeDigest(field, body)
		}
	}
}

func hasRightDigest(message protobuf.Value) bool {
	var content codec.Content
	err := content.Add(codec.Message{}, codec.Payload{
		Bytes:  message.Get("body").Bytes,
		Digest: message.Get("system_properties").Get("body_digest").Get("checksum").Text(),
	})
	return err == nil && content.Messages[0].CRCOK()
}

// writeDigest writes one of the kind that the field's length tells.
func writeDigest(field protobuf.Field, body []byte) {
	room := len(field.Content)
	var digest string
	switch room {
	case 2 * md5.Size:
		digest = fmt.Sprintf("%X", md5.Sum(body))
	case 2 * sha1.Size:
		digest = fmt.Sprintf("%X", sha1.Sum(body))
	default:
		digest = fmt.Sprintf("%0*X", room, crc32.ChecksumIEEE(body))
	}
	if len(digest) == room {
		copy(field.Content, digest)
		return
	}
	// The old CRC was written without its leading zeros. The field becomes an empty one, whose length takes all its room.
	lengthAt := len(field.Head) - 1
	protobuf.PutVarint(field.Head[lengthAt:][:1+room], 0)
}
