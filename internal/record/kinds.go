package record

// Type says what a record is.
type Type uint8

// The types of record. The first three are frames.
const (
	Request Type = iota
	Oneway
	Response
	Gap         // Size bytes of a stream that are not in the capture
	Malformed   // bytes that had to be a frame, and would not decode
	TLS         // an encrypted connection
	Foreign     // another protocol on a RocketMQ port
	Refused     // a SYN answered by a reset; Size counts the SYNs, here and in the next two
	Unreachable // a SYN answered by ICMP
	Timeout     // a SYN never answered
	ZeroWindow  // the sender of this record stopped reading, for Duration
	Closed      // a FIN, while Size requests other than polls were open
	Reset       // a reset, while Size requests other than polls were open
	Probe       // a connection that carried nothing; always hidden
	Cancel      // a client gave up on the call numbered Opaque, after Duration; Detail names the request
)

// TypeNames is indexed by Type.
var TypeNames = []string{"request", "oneway", "response", "gap", "malformed", "tls", "foreign", "refused",
	"unreachable", "timeout", "zero_window", "closed", "reset", "probe", "cancel"}

func (t Type) String() string { return TypeNames[t] }

// IsFailedConnect reports whether a record of this type is a connection that could not be made.
func (t Type) IsFailedConnect() bool { return t == Refused || t == Unreachable || t == Timeout }

// Status is the judgement of a response.
type Status uint8

// The statuses, from best to worst.
const (
	NoStatus Status = iota // not a response
	OK
	Empty // a normal "nothing there"
	Warning
	Error
)

// StatusNames is indexed by Status.
var StatusNames = []string{"", "ok", "empty", "warning", "error"}

func (s Status) String() string { return StatusNames[s] }

// Outcome is what became of a request that expects a response.
type Outcome uint8

// The outcomes.
const (
	Open       Outcome = iota // too early to say, or not such a request
	Answered                  // its response was seen
	Unanswered                // none in 30 s plus its hold, or before its client gave up or its connection closed
	Pending                   // still open when the capture ended
	Cancelled                 // a poll whose connection closed, or that its client ended within its hold
	Unseen                    // its response may be among what the capture lacks
)

// OutcomeNames is indexed by Outcome.
var OutcomeNames = []string{"", "answered", "unanswered", "pending", "cancelled", "unseen"}

func (o Outcome) String() string { return OutcomeNames[o] }
