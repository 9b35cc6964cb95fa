package record

// RefusalFacts says why a request was refused, or is answered late.
type RefusalFacts interface {
	// Refusal says why a response turns its request down, or stores a message with a warning.
	// Its Reason is NotRefused for every other frame, also for one that only says "nothing there".
	Refusal() Refusal
	// AsksConsumer reports whether a broker answers this request only after asking a consumer.
	AsksConsumer() bool
	// AsksToRepeat reports whether a response says that the server is retiring the connection, and has not looked
	// at the request. The client's library repeats it on another connection, so the application sees no failure.
	AsksToRepeat() bool
}

type noRefusalFacts struct{}

func (noRefusalFacts) Refusal() Refusal   { return Refusal{} }
func (noRefusalFacts) AsksConsumer() bool { return false }
func (noRefusalFacts) AsksToRepeat() bool { return false }

// Refusal is what a server says against a request. Only Reason is always set.
type Refusal struct {
	Reason Reason
	// Label is the server's own short word for a busy or weak answer, such as TIMEOUT_CLEAN_QUEUE.
	Label string
	// Topic and Group are those that the server names, with NoSuchGroup, BroadcastDisabled and the reasons of access control.
	Topic, Group string
	// BlamesBroker is set if the server says that the cause is a setting of the whole broker.
	BlamesBroker bool
	// Disks is how full the broker says that its disks are, with StoreNotWritable.
	Disks []DiskUse
	// Request is the kind of request that is Unsupported, where the protocol knows more than the record's Op.
	Request *RequestKind
	// HTTP is set if the refusal is not one of RocketMQ's own. The Reason is then OtherRefusal.
	HTTP *HTTPFailure
}

// DiskUse is how full the disk under one part of a broker's store is.
type DiskUse struct {
	Part  string  // as the broker calls it
	Ratio float64 // from 0 to 1; negative if the broker could not tell
}

// RequestKind names a kind of request.
type RequestKind struct {
	Code  int32
	Name  string // empty if it is unknown
	Since string // the release that brought it, unless it was always there
}

// Reason is why a server refused a request, in whichever protocol.
type Reason uint8

// The reasons. Each run that a method tests for is kept together.
const (
	NotRefused Reason = iota
	// OtherRefusal is an answer that can be judged only beside its request.
	OtherRefusal
	// ServerError is a failure inside the server, which its remark describes.
	ServerError
	Unsupported // the server does not know this kind of request

	Busy             // for a reason that is not given
	BusyQueueTimeout // the request waited too long in the broker's queue
	BusyQueueFull    // that queue was full
	BusyWriteStuck   // a write to the commit log held its lock for too long
	BusyPageCache    // the page cache was busy at the moment of writing
	BusyOnArrival    // the page cache or the write buffers were busy; a 5.x slave says the same

	NoSlave      // stored, but no slave is connected
	SlaveTimeout // stored, but the slave did not confirm in time
	FlushTimeout // stored, but the disk did not confirm in time

	StoreNotWritable // a full disk, a slave or a shutdown
	NoCommitLogFile  // the broker could not allocate one
	TooFewReplicas

	InvalidMessage // for a reason that only the remark gives
	MessageTooLarge
	TimerOutOfRange
	KeyMissing       // a compacted topic needs one
	WrongMessageType // such as a FIFO message for a normal topic

	AccessDenied // by access control, for a reason that is not given
	NoAccessKey
	BadSignature
	UnknownAccount
	AccountNotPermitted

	NotFound // something other than the following
	NoSuchTopic
	NoSuchGroup
	NoMembers     // the group has no consumer on this broker
	NoHeartbeat   // the broker has had none from the group
	NotSubscribed // the group's latest heartbeat lacks the topic

	StaleSubscription // the broker's copy is older than the consumer's
	BadFilter
	NoSuchQueue
	TooManyPolls
	StalePop       // it had timed out when it arrived
	UndatedPop     // it gives no time at which it was made, and so seems stale
	ExpiredReceipt // an acknowledgement came after the message's invisible time
	ClientTooOld

	Forbidden // by a setting other than the following
	TopicNotReadable
	TopicNotWritable
	SystemTopic // no client may send to it
	BrokerNotReadable
	BrokerNotWritable
	GroupDisabled
	GroupBarredFromTopic
	BroadcastDisabled
	LitePullDisabled
	SQLFilterDisabled
	TimersDisabled
	TransactionsDisabled
)

// IsBusy reports whether the server could not keep up.
func (r Reason) IsBusy() bool { return r >= Busy && r <= BusyOnArrival }

// IsWeakDurability reports whether the message was stored, but less safely than the broker is set to.
func (r Reason) IsWeakDurability() bool { return r >= NoSlave && r <= FlushTimeout }

// IsInvalidMessage reports whether the fault is in the message itself.
func (r Reason) IsInvalidMessage() bool { return r >= InvalidMessage && r <= WrongMessageType }

// IsAccessDenied reports whether access control turned the client away.
func (r Reason) IsAccessDenied() bool { return r >= AccessDenied && r <= AccountNotPermitted }

// IsNotFound reports whether the server lacks what the request names.
func (r Reason) IsNotFound() bool { return r >= NotFound && r <= NotSubscribed }

// IsForbidden reports whether a setting of a topic, a group or a broker rules the request out.
func (r Reason) IsForbidden() bool { return r >= Forbidden && r <= TransactionsDisabled }
