package grpc

import (
	"bytes"

	"rmqsniff/internal/protocol/remoting"
	"rmqsniff/internal/record"
)

// reasons says what the codes mean, by their names. A code that is not listed is
// judged by its remark.
var reasons = map[string]record.Reason{
	"HA_NOT_AVAILABLE":           record.NoSlave,
	"SLAVE_PERSISTENCE_TIMEOUT":  record.SlaveTimeout,
	"MASTER_PERSISTENCE_TIMEOUT": record.FlushTimeout,
	"TOO_MANY_REQUESTS":          record.Busy,

	"ILLEGAL_MESSAGE_TAG":                 record.InvalidMessage,
	"ILLEGAL_MESSAGE_KEY":                 record.InvalidMessage,
	"ILLEGAL_MESSAGE_GROUP":               record.InvalidMessage,
	"ILLEGAL_MESSAGE_PROPERTY_KEY":        record.InvalidMessage,
	"ILLEGAL_MESSAGE_ID":                  record.InvalidMessage,
	"MESSAGE_CORRUPTED":                   record.InvalidMessage,
	"MESSAGE_BODY_EMPTY":                  record.InvalidMessage,
	"PAYLOAD_TOO_LARGE":                   record.MessageTooLarge,
	"MESSAGE_BODY_TOO_LARGE":              record.MessageTooLarge,
	"MESSAGE_PROPERTIES_TOO_LARGE":        record.MessageTooLarge,
	"ILLEGAL_DELIVERY_TIME":               record.TimerOutOfRange,
	"MESSAGE_PROPERTY_CONFLICT_WITH_TYPE": record.WrongMessageType,

	"UNAUTHORIZED":           record.AccessDenied,
	"GRPC_UNAUTHENTICATED":   record.AccessDenied,
	"GRPC_PERMISSION_DENIED": record.AccessDenied,
	"FORBIDDEN":              record.Forbidden,

	"NOT_FOUND":                 record.NotFound,
	"TOPIC_NOT_FOUND":           record.NoSuchTopic,
	"CONSUMER_GROUP_NOT_FOUND":  record.NoSuchGroup,
	"ILLEGAL_FILTER_EXPRESSION": record.BadFilter,
	"INVALID_RECEIPT_HANDLE":    record.ExpiredReceipt,

	"NOT_IMPLEMENTED":    record.Unsupported,
	"GRPC_UNIMPLEMENTED": record.Unsupported,

	"INTERNAL_ERROR":        record.ServerError,
	"INTERNAL_SERVER_ERROR": record.ServerError,
	"PROXY_TIMEOUT":         record.ServerError,
	"GRPC_INTERNAL":         record.ServerError,
	"GRPC_UNKNOWN":          record.ServerError,
}

// Refusal goes by the code. A proxy has only a few codes for all that a broker may
// say, but it passes on the broker's remark, which then tells more.
func (f *frame) Refusal() record.Refusal {
	r := f.record
	if r.Type != record.Response || r.Status < record.Warning || r.Code == noCode || f.AsksToRepeat() {
		return record.Refusal{}
	}
	inHTTP := f.httpFailure()
	if inHTTP != nil && r.Code < codeOK {
		return record.Refusal{Reason: record.OtherRefusal, HTTP: inHTTP}
	}
	failure := f.verdict()
	if failure.code == codeMultipleResults {
		failure = f.firstFailedEntry()
	}
	name := codeName(failure.code)
	reason, isListed := reasons[name]
	if !isListed {
		reason = record.OtherRefusal
	}

	remark := failure.plainText()
	inRemark := remoting.RefusalInRemark(remark)
	switch {
	case isNarrowedBy(reason, inRemark.Reason):
		return inRemark
	case reason.IsWeakDurability():
		return record.Refusal{Reason: reason, Label: name}
	case reason == record.NoSuchGroup:
		return record.Refusal{Reason: reason, Group: r.Group}
	case reason == record.Busy && bytes.Contains(remark, []byte("polling full")):
		return record.Refusal{Reason: record.TooManyPolls}
	case failure.code == grpcResourceExhausted && bytes.Contains(remark, []byte("exceeds maximum size")):
		return record.Refusal{Reason: record.MessageTooLarge}
	}
	return record.Refusal{Reason: reason}
}

// isNarrowedBy reports whether the reason in a remark says more than that of the code.
func isNarrowedBy(ofCode, ofRemark record.Reason) bool {
	switch ofCode {
	case record.Busy:
		return ofRemark.IsBusy()
	case record.AccessDenied:
		return ofRemark.IsAccessDenied()
	case record.ServerError, record.Forbidden:
		return ofRemark != record.NotRefused
	}
	return false
}

func (f *frame) firstFailedEntry() verdict {
	for status := range f.statuses() {
		found := verdictOf(status)
		if found.code != codeOK && found.code != codeMultipleResults {
			return found
		}
	}
	return verdict{code: codeMultipleResults}
}
