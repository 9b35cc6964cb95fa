package record

import (
	"rmqsniff/codec"
)

// Protocol is a way in which RocketMQ's clients and servers talk, such as Remoting.
type Protocol interface {
	// Name is the value of the protocol field.
	Name() string
	// NewDecoder returns a decoder that reads frames for r, one after another.
	NewDecoder(r *Record) Decoder
	// UnknownOp is the Op of a record whose request is missing or has no name.
	UnknownOp() *Op
	// ResultName names a response's code, or returns "".
	ResultName(response *Facts) string
	// Release names the release of a frame's sender, such as "5.3.3", or returns "".
	Release(frame *Facts) string
}

// Frame says what a frame holds and what it means. Each answer is worked out when
// it is asked for, and may point into the frame's bytes. A question that does not
// apply to the frame gets an empty answer.
type Frame interface {
	Wire
	MessageFacts
	ConsumerFacts
	RefusalFacts
}

// Nothing is the Frame of a record without bytes. A protocol embeds it to leave
// some questions unanswered.
type Nothing struct {
	noWire
	noMessageFacts
	noConsumerFacts
	noRefusalFacts
}

// Decoder is a Frame with the steps that fill it. Only the pipeline and Load take those steps.
type Decoder interface {
	Frame
	// Decode reads a frame's header. The decoder goes on referring to raw.
	Decode(raw []byte) error
	// Identify sets the record's Type, Code, Opaque, Version and Length. On a request
	// it also sets Op and RequestCode. A response gets those from the pipeline.
	Identify()
	// Secrets appends the places of the credentials in the frame.
	Secrets(found []codec.Span) []codec.Span
	// AccessKey returns the key that a request was signed with, or nil. It is asked before the frame is masked.
	AccessKey() []byte
	// Label sets a request's Labels, or a response's Status and any label that its request lacked.
	Label(names Names)
	// Move makes the decoder refer to a copy of its frame, which may lack the body.
	Move(to []byte)
	// DropContent frees the decoded body.
	DropContent()
	// Footprint returns the bytes that the decoder holds besides its frame.
	Footprint() int
}

// ListDecoder is a Decoder whose headers can pass between goroutines in a list, which is
// quicker than decoding them again.
type ListDecoder interface {
	// AddTo appends the frame's header to the list.
	AddTo(list *codec.HeaderList)
	// LoadFrom is Decode for a frame whose header has that number in the list.
	LoadFrom(list *codec.HeaderList, number int, raw []byte)
}

// Op describes one kind of request. It is shared, and must not be changed.
type Op struct {
	Protocol Protocol // nil on an event
	Code     int32    // whole, even where a binary header cut it; -1 if it is unknown
	Name     string   // empty if it is unknown
	Family   string   // such as "send"; empty for most
	Action   Action
	// Sender says which end of a connection sends this request.
	Sender Sender
	// ToBroker is set if only a client sends this request, and only to a broker.
	ToBroker bool
	// Changes is set on a request by which an operator changes a cluster.
	Changes bool
}

// NoOp is the Op of an event.
var NoOp = &Op{Code: -1}

// Sender is the end of a connection that sends a kind of request.
type Sender uint8

// The senders.
const (
	EitherEnd Sender = iota
	ClientEnd
	ServerEnd
)

// Action is what a request is for, in whichever protocol.
type Action uint8

// The actions.
const (
	OtherAction      Action = iota
	Send                    // hands messages to a broker, also a batch or a reply
	Pull                    // asks for the messages of one queue from an offset
	Pop                     // asks for messages that the broker then hides for a time
	Notify                  // waits until there is something to pop
	Acknowledge             // says that popped messages are consumed
	Postpone                // changes how long a popped message stays hidden
	ReturnMessage           // gives back a message that could not be consumed
	CommitOffset            // stores a group's offset in a queue
	QueryOffset             // asks for that offset
	QueryQueueEnd           // asks for the offset that a queue's next message will get
	ResetOffset             // a broker tells a consumer to move its offsets
	SendHeartbeat           // a client announces its groups and subscriptions
	Unregister              // a client leaves a group
	ListMembers             // asks for the members of a group
	MembersChanged          // a broker tells a member to rebalance
	QueryAssignment         // asks the broker which queues to read
	CheckFilter             // asks whether the broker accepts a subscription's expression
	LockQueues              // an orderly consumer claims queues
	UnlockQueues            // and gives them up
	QueryRoute              // asks which brokers have a topic
	QueryCluster            // asks for all brokers
	RegisterBroker          // a broker announces itself to a name server
	EndTransaction          // commits a half message or rolls it back
	CheckTransaction        // a broker asks how a transaction ended
	Recall                  // withdraws a timer message
	PushReply               // a broker hands a reply to the producer that waits for it
	DeleteGroup             // an operator removes a consumer group from a broker
	DeleteTopic             // or a topic

	// Actions is the number of actions.
	Actions
)

// ActionNames is indexed by Action.
var ActionNames = [Actions]string{
	Send: "send", Pull: "pull", Pop: "pop", Notify: "notify", Acknowledge: "ack", Postpone: "postpone",
	ReturnMessage: "send_back", CommitOffset: "commit", QueryOffset: "query_offset", QueryQueueEnd: "query_queue_end",
	ResetOffset: "reset_offset", SendHeartbeat: "heartbeat", Unregister: "unregister", ListMembers: "list_members",
	MembersChanged: "members_changed", QueryAssignment: "assignment", CheckFilter: "check_filter",
	LockQueues: "lock", UnlockQueues: "unlock", QueryRoute: "route", QueryCluster: "cluster", RegisterBroker: "register",
	EndTransaction: "end_transaction", CheckTransaction: "check_transaction", Recall: "recall", PushReply: "push_reply",
	DeleteGroup: "delete_group", DeleteTopic: "delete_topic",
}

func (a Action) String() string { return ActionNames[a] }

// IsApplications reports whether producers and consumers make such requests, as opposed to operators.
func (op *Op) IsApplications() bool {
	switch op.Action {
	case Pop, Acknowledge, Postpone, Notify, ReturnMessage,
		ListMembers, CheckFilter, QueryAssignment:
		return true
	}
	return op.Family != ""
}
