// Package grpc reads the gRPC protocol that RocketMQ's 5.x SDKs speak to a proxy.
//
// It works in two steps. A Reader follows each HTTP/2 connection, and packs every request,
// response and Telemetry command into an envelope: its headers as plain text, and its
// protobuf bytes. Protocol then reads an envelope as a record's Frame. An envelope needs
// nothing else of its connection, so it can be masked, kept and read again.
package grpc

import (
	"cmp"
	"strings"

	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
)

// Protocol is RocketMQ's gRPC protocol.
var Protocol record.Protocol = protocol{}

type protocol struct{}

func (protocol) Name() string                               { return "grpc" }
func (protocol) UnknownOp() *record.Op                      { return unknownMethod.op }
func (protocol) NewDecoder(r *record.Record) record.Decoder { return &frame{record: r} }
func (protocol) ResultName(response *record.Facts) string   { return codeName(response.Code) }

// rocketMQPackage begins the path of every call.
const rocketMQPackage = "/apache.rocketmq.v2."

// method is one kind of call.
type method struct {
	name    string
	service string // MessagingService if empty
	family  string
	action  record.Action
	// streamsResponse is set if the response is several protobuf messages.
	streamsResponse bool
	// shape is how to know a request when its path is lost. It is nil where that would be a guess.
	shape *shape

	number            uint8 // its place in methods
	op                *record.Op
	request, response *protobuf.Type
}

var (
	unknownMethod = &method{}
	telemetry     = &method{name: "Telemetry"}
	receive       = &method{name: "ReceiveMessage", family: "pop", action: record.Pop, streamsResponse: true, shape: receiveShape}
)

// methods holds the methods of apache.rocketmq.v2. A new one goes last, to keep the codes of the others.
var methods = completeMethods([]*method{
	unknownMethod,
	{name: "QueryRoute", family: "route", action: record.QueryRoute, shape: queryRouteShape},
	{name: "Heartbeat", family: "heartbeat", action: record.SendHeartbeat, shape: heartbeatShape},
	{name: "SendMessage", family: "send", action: record.Send, shape: sendShape},
	{name: "QueryAssignment", action: record.QueryAssignment, shape: queryAssignmentShape},
	receive,
	{name: "AckMessage", family: "ack", action: record.Acknowledge, shape: ackShape},
	{name: "ForwardMessageToDeadLetterQueue", action: record.ReturnMessage, shape: forwardShape},
	{name: "PullMessage", family: "pull", action: record.Pull, streamsResponse: true, shape: pullShape},
	{name: "UpdateOffset", family: "offset", action: record.CommitOffset},
	{name: "GetOffset", family: "offset", action: record.QueryOffset},
	{name: "QueryOffset", family: "offset"},
	{name: "EndTransaction", family: "transaction", action: record.EndTransaction, shape: endTransactionShape},
	telemetry,
	{name: "NotifyClientTermination", action: record.Unregister},
	{name: "ChangeInvisibleDuration", action: record.Postpone, shape: changeInvisibleShape},
	{name: "RecallMessage", action: record.Recall, shape: recallShape},
	{name: "SyncLiteSubscription"},
	{name: "ChangeLogLevel", service: "Admin"},
})

// firstMethodCode is the Op.Code of the first method, from which the others count on.
// gRPC has no request codes. These are ours, and are far from any of Remoting's.
const firstMethodCode = 1_000_001

func completeMethods(all []*method) []*method {
	for number, m := range all {
		m.number = uint8(number)
		m.op = &record.Op{
			Protocol: protocol{},
			Code:     int32(firstMethodCode + number - 1),
			Name:     m.name,
			Family:   m.family,
			Action:   m.action,
			Sender:   record.ClientEnd,
		}
		switch m {
		case unknownMethod:
			m.op.Code = -1
			// Every response begins with a status, and this one has nothing else.
			m.response = protobuf.Named("HeartbeatResponse")
		case telemetry:
			m.request = protobuf.Named("TelemetryCommand")
		default:
			m.request = protobuf.Named(m.name + "Request")
			m.response = protobuf.Named(m.name + "Response")
		}
	}
	return all
}

// telemetryOps are the Ops of Telemetry commands. They differ in what the command is for.
var telemetryOps = struct{ settings, check, fromClient, fromServer *record.Op }{
	settings:   telemetryOp(record.ClientEnd, record.SendHeartbeat, ""),
	check:      telemetryOp(record.ServerEnd, record.CheckTransaction, "transaction"),
	fromClient: methods[telemetry.number].op,
	fromServer: telemetryOp(record.ServerEnd, record.OtherAction, ""),
}

func telemetryOp(sender record.Sender, action record.Action, family string) *record.Op {
	op := *methods[telemetry.number].op
	op.Sender = sender
	op.Action = action
	op.Family = family
	return &op
}

// Ops lists the methods.
func Ops() []*record.Op {
	var ops []*record.Op
	for _, m := range methods {
		if m != unknownMethod {
			ops = append(ops, m.op)
		}
	}
	return ops
}

func methodOf(op *record.Op) *method {
	number := int(op.Code) - firstMethodCode + 1
	if number < 0 || number >= len(methods) {
		return unknownMethod
	}
	return methods[number]
}

var methodsByPath = func() map[string]*method {
	byPath := map[string]*method{}
	for _, m := range methods {
		byPath[rocketMQPackage+cmp.Or(m.service, "MessagingService")+"/"+m.name] = m
	}
	return byPath
}()

// methodAt returns the method that a path names. It is nil for another service's,
// and unknownMethod for one that RocketMQ has added since the tables were made.
func methodAt(path string) *method {
	m := methodsByPath[path]
	if m == nil && strings.HasPrefix(path, rocketMQPackage) {
		return unknownMethod
	}
	return m
}
