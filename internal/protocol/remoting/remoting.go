// Package remoting says what the frames of RocketMQ's Remoting protocol mean.
// codec reads their bytes. This package turns their codes and header keys into the
// facts of package record, so that nothing further down has to know either.
package remoting

import (
	"regexp"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// Protocol is Remoting.
var Protocol record.Protocol = protocol{}

type protocol struct{}

func (protocol) Name() string          { return "remoting" }
func (protocol) UnknownOp() *record.Op { return unknownOp }

func (protocol) NewDecoder(r *record.Record) record.Decoder { return &frame{record: r} }

func (protocol) ResultName(response *record.Facts) string {
	return codec.ResultName(response.Code, response.Op.Code, response.Version)
}

func (protocol) Release(frame *record.Facts) string { return codec.Release(frame.Version) }

// The request codes that have a meaning here, and no constant in codec.
const (
	sendReplyMessage = 324
	pushReplyMessage = 326
	deleteGroup      = 207
	deleteTopic      = 215
	recallMessage    = 370
	queryAssignment  = 400
)

// actions says what each request is for. A code that is not listed is for something else.
var actions = map[int32]record.Action{
	codec.SendMessage:              record.Send,
	codec.SendMessageV2:            record.Send,
	codec.SendBatchMessage:         record.Send,
	sendReplyMessage:               record.Send,
	codec.SendReplyMessageV2:       record.Send,
	pushReplyMessage:               record.PushReply,
	codec.PullMessage:              record.Pull,
	codec.LitePullMessage:          record.Pull,
	codec.PopMessage:               record.Pop,
	codec.PopLiteMessage:           record.Pop,
	codec.Notification:             record.Notify,
	codec.AckMessage:               record.Acknowledge,
	codec.BatchAckMessage:          record.Acknowledge,
	codec.ChangeInvisibleTime:      record.Postpone,
	codec.ConsumerSendMsgBack:      record.ReturnMessage,
	codec.UpdateConsumerOffset:     record.CommitOffset,
	codec.QueryConsumerOffset:      record.QueryOffset,
	codec.GetMaxOffset:             record.QueryQueueEnd,
	codec.ResetConsumerOffset:      record.ResetOffset,
	codec.HeartBeat:                record.SendHeartbeat,
	codec.UnregisterClient:         record.Unregister,
	codec.GetConsumerListByGroup:   record.ListMembers,
	codec.NotifyConsumerIdsChanged: record.MembersChanged,
	queryAssignment:                record.QueryAssignment,
	codec.CheckClientConfig:        record.CheckFilter,
	codec.LockBatchMQ:              record.LockQueues,
	codec.UnlockBatchMQ:            record.UnlockQueues,
	codec.GetRouteInfoByTopic:      record.QueryRoute,
	codec.GetBrokerClusterInfo:     record.QueryCluster,
	codec.RegisterBroker:           record.RegisterBroker,
	codec.EndTransaction:           record.EndTransaction,
	codec.CheckTransactionState:    record.CheckTransaction,
	recallMessage:                  record.Recall,
	deleteGroup:                    record.DeleteGroup,
	deleteTopic:                    record.DeleteTopic,
}

// knownOp is a kind of request, as a record describes it and as codec's table does.
type knownOp struct {
	op  *record.Op
	row *codec.Op
}

var (
	unknownOp = newOp(codec.LookupOp(-1))
	opsByRow  = allOps()
	// commonOps is indexed by code. It spares nearly every frame two look-ups in maps.
	commonOps = firstOps(512)
)

func allOps() map[*codec.Op]*record.Op {
	all := map[*codec.Op]*record.Op{codec.LookupOp(-1): unknownOp}
	for _, row := range codec.Ops() {
		all[row] = newOp(row)
	}
	return all
}

func firstOps(count int32) []knownOp {
	var list []knownOp
	for code := range count {
		list = append(list, searchOp(code))
	}
	return list
}

func searchOp(code int32) knownOp {
	row := codec.LookupOp(code)
	return knownOp{op: opsByRow[row], row: row}
}

func findOp(code int32) knownOp {
	if code >= 0 && int(code) < len(commonOps) {
		return commonOps[code]
	}
	return searchOp(code)
}

// changingName matches the names of the requests by which operators change something, also those of later releases.
var changingName = regexp.MustCompile(`^(AUTH_)?(UPDATE|DELETE|CREATE|WIPE|CLEAN|CLONE|PUT|SET|TRIGGER|RESUME_CHECK|ADD_WRITE|REMOVE_COLD|RESET_MASTER|INVOKE_BROKER_TO_RESET)_`)

func newOp(op *codec.Op) *record.Op {
	const brokerToClient = "broker>client"
	sender := record.ClientEnd
	if op.Direction == brokerToClient {
		sender = record.ServerEnd
	} else if strings.Contains(op.Direction, brokerToClient) {
		sender = record.EitherEnd
	}
	return &record.Op{
		Protocol: protocol{},
		Code:     op.Code,
		Name:     op.Name,
		Family:   op.Family,
		Action:   actions[op.Code],
		Sender:   sender,
		ToBroker: op.Direction == "client>broker",
		Changes:  changingName.MatchString(op.Name) && op.Code != codec.UpdateConsumerOffset,
	}
}

// LookupOp describes a request code. It never returns nil.
func LookupOp(code int32) *record.Op { return findOp(code).op }
