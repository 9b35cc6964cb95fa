package codec

// The request codes that are treated specially somewhere. Ops lists them all.
const (
	SendMessage              = 10
	PullMessage              = 11
	QueryMessage             = 12
	QueryConsumerOffset      = 14
	UpdateConsumerOffset     = 15
	GetMaxOffset             = 30
	HeartBeat                = 34
	UnregisterClient         = 35
	ConsumerSendMsgBack      = 36
	EndTransaction           = 37
	GetConsumerListByGroup   = 38
	CheckTransactionState    = 39
	NotifyConsumerIdsChanged = 40
	LockBatchMQ              = 41
	UnlockBatchMQ            = 42
	CheckClientConfig        = 46
	RegisterBroker           = 103
	GetRouteInfoByTopic      = 105
	GetBrokerClusterInfo     = 106
	ResetConsumerOffset      = 220
	SendMessageV2            = 310
	SendBatchMessage         = 320
	SendReplyMessageV2       = 325
	GetTopicConfig           = 351
	LitePullMessage          = 361
	PopMessage               = 200050
	AckMessage               = 200051
	ChangeInvisibleTime      = 200053
	Notification             = 200054
	PopLiteMessage           = 200070
	BatchAckMessage          = 200151
)

// The response codes that are treated specially somewhere. Results lists them all.
const (
	Success                   = 0
	SystemError               = 1
	SystemBusy                = 2
	RequestCodeNotSupported   = 3
	FlushDiskTimeout          = 10
	SlaveNotAvailable         = 11
	FlushSlaveTimeout         = 12
	MessageIllegal            = 13
	ServiceNotAvailable       = 14
	NoPermission              = 16
	TopicNotExist             = 17
	PullNotFound              = 19
	PullRetryImmediately      = 20
	PullOffsetMoved           = 21
	QueryNotFound             = 22
	SubscriptionNotExist      = 24
	SubscriptionNotLatest     = 25
	SubscriptionGroupNotExist = 26
	DLedgerDelivered          = 200
	ConsumerNotOnline         = 206
	PollingFull               = 209
	PollingTimeout            = 210
	GoAway                    = 1500
	MasterStillExist          = 2011
)

// The bits of a pull request's sysFlag, which is unrelated to a message's.
const (
	PullCommits    = 1 // commitOffset is valid
	PullMaySuspend = 2
)

// The parts of a message's sysFlag. An END_TRANSACTION's commitOrRollback uses
// the transaction values, with 0 for "still unknown".
const (
	TransactionMask     = 0x0c
	TransactionPrepared = 0x04
	TransactionCommit   = 0x08
	TransactionRollback = 0x0c

	SysCompressed  = 0x001
	SysBornHostV6  = 0x010
	SysStoreHostV6 = 0x020
	SysInnerBatch  = 0x0c0 // both bits are set
	sysCodecMask   = 0x700
	sysCodecShift  = 8
)
