package names

// The ports on which RocketMQ's servers listen unless they are told otherwise.
const (
	NameServerPort = 9876
	BrokerPort     = 10911
)

// Besides its own port, a broker listens VIPDistance below it for the "VIP channel",
// and by default ReplicationDistance above it for its slaves.
const (
	VIPDistance         = 2
	ReplicationDistance = 1
)
