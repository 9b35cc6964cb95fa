//prose:verbatim the English here is what RocketMQ's servers say

package redact

import "slices"

// These lists hold RocketMQ's own words, which may stay. A word that is missing here
// gets a pseudonym, which is safe, but may hide a cause from the doctor. So a remark by
// which package remoting tells a cause belongs here too.

var (
	nameWording = wording{kind: nameText, mayStay: newPhrases(systemNames)}
	hostWording = wording{kind: hostText, mayStay: nameWording.mayStay, addresses: allAddresses}
	// serverWording is for a server's answer to a request of RocketMQ's own. Only there do figures stay.
	serverWording = wording{
		kind:      serverRemarkText,
		mayStay:   newPhrases(systemNames, remarkPhrases, proxyPhrases, figurePhrases),
		addresses: knownAddresses,
	}
	// otherWording is for an answer that a plug-in or an application may have written.
	otherWording = wording{kind: otherRemarkText, mayStay: newPhrases(systemNames, remarkPhrases)}
	// clientWording is for the remark of a request, which is usually an application's exception.
	clientWording = wording{kind: clientRemarkText, mayStay: newPhrases(systemNames, []string{"end transaction from proxy"})}
)

// systemNames are topics and groups that RocketMQ names itself, and the parts that it adds to names.
var systemNames = []string{
	"RETRY", "DLQ", "LMQ", "REPLY_TOPIC",
	"TBW102", "SCHEDULE_TOPIC_XXXX", "TRANS_CHECK_MAX_TIME_TOPIC", "OFFSET_MOVED_EVENT", "SELF_TEST_TOPIC", "BenchmarkTest",
	"RMQ_SYS", "RMQ_SYS_TRANS_HALF_TOPIC", "RMQ_SYS_TRANS_OP_HALF_TOPIC", "RMQ_SYS_TRACE_TOPIC",
	"rmq_sys", "rmq_sys_REVIVE_LOG", "rmq_sys_SYNC_BROKER_MEMBER", "rmq_sys_wheel_timer", "rmq_sys_TRACE_DATA",
	"DefaultHeartBeatSyncerTopic", "PID_DefaultHeartBeatSyncerTopic", "CID_DefaultHeartBeatSyncerTopic",
	"CID_RMQ_SYS", "CID_RMQ_SYS_TRANS", "CID_RMQ_SYS_REVIVE_GROUP", "CID_SYS_RMQ_TRANS", "CID_ONS-HTTP-PROXY",
	"CID_ONSAPI_PERMISSION", "CID_ONSAPI_OWNER", "CID_ONSAPI_PULL",
	"CLIENT_INNER_PRODUCER", "INNER_TRACE_PRODUCER", "DEFAULT_PRODUCER", "DEFAULT_CONSUMER", "TOOLS_CONSUMER",
	"SCHEDULE_CONSUMER", "FILTERSRV_CONSUMER", "SELF_TEST_P_GROUP", "SELF_TEST_C_GROUP", "MONITOR_CONSUMER",
	"DefaultCluster", "DefaultRegion", "DEFAULT_BROKER", "__global__", "DEFAULT", "STREAM", "localhost", "null",
}

// remarkPhrases are parts of the remarks that brokers, proxies and name servers write.
var remarkPhrases = slices.Concat(
	[]string{ // the results of reading a queue
		"FOUND", "NO_MATCHED_MESSAGE", "MESSAGE_WAS_REMOVING", "OFFSET_OVERFLOW_ONE", "OFFSET_FOUND_NULL", "NO_MESSAGE_IN_QUEUE",
		"NO_MATCHED_LOGIC_QUEUE", "OFFSET_OVERFLOW_BADLY", "OFFSET_TOO_SMALL", "OFFSET_RESET",
		"not set any response code", "can not find message, maybe time range not correct",
		"Not found", "maybe this group consumer boot first",
	},
	[]string{ // a busy broker
		"TIMEOUT_CLEAN_QUEUE", "PCBUSY_CLEAN_QUEUE", "REJECTREQUEST", "OVERLOAD", "PC_SYNCHRONIZED",
		"broker busy", "system busy", "start flow control for a while",
		"too many requests and system thread pool busy", "RejectedExecutionException", "reading cold data",
		"is timeout too much", "pop message is timeout too much", "is flow control",
	},
	[]string{ // a store that cannot take the message
		"service not available now", "It may be caused by one of the following reasons", "the broker's disk is full",
		"messages are put to the slave", "message store has been shut down, etc",
		"create mapped file failed", "server is busy or broken", "in-sync replicas not enough",
		"the message is illegal", "maybe msg body or properties length not matched",
		"timer message illegal", "timer message is under flow control",
		"accurate timer message is not enabled", "timerWheelEnable is false", "because timerWheelEnable",
	},
	[]string{ // what is missing or forbidden
		"No topic route info in name server for the topic", "No topic in this broker. topic", "name server not ready",
		"not exist", "not exist, apply first please", "does not exist", "not found", "not online", "is illegal",
		"topic[", "topic:", "Topic:", "group:", "Group:", "the broker[", "the topic[", "The broker[", "The topic[",
		"subscription group", "subscription group not exist", "subscription group no permission",
		"no consumer for this group", "the consumer group[", "can not consume by broadcast way",
		"group info not exist", "subscription not exist", "not find", "no consumer for",
		"the consumer's group info not exist", "the consumer's subscription not exist", "the consumer's subscription not latest",
		"parse the consumer's subscription failed", "The broker does not support consumer to filter message by", "SQL92",
		"sending message is forbidden", "sending transaction message is forbidden", "pulling message is forbidden",
		"peeking message is forbidden", "pop message is forbidden",
		"is forbidden for topic[", "for lite pull consumer is forbidden", "Sending message to topic[", "is forbidden",
		"message key is missing", "key is missing", "TopicMessageType validate failed", "TopicMessageType", "length limit",
		"Request doesn't have field bname",
	},
	[]string{ // access control
		"org.apache.rocketmq.acl.common.AclException", "org.apache.rocketmq.acl.plain.PlainPermissionManager",
		"Check signature failed", "check signature failed", "for accessKey", "No accessKey is configured", "No acl config for",
		"No default permission for", "Need admin permission", "has no permission to access", "username cannot be null",
		"AclException", "AuthenticationException", "AuthorizationException", "No permission for", "User:", "is not found", "is disabled",
	},
	[]string{ // what is added around them
		"DESC:", "For more information, please visit the url",
		"See http://rocketmq.apache.org/docs/faq/ for further details",
		"See https://rocketmq.apache.org/docs/bestPractice/06FAQ for further details",
		"https://rocketmq.apache.org/docs/bestPractice/06FAQ",
	},
)

// figurePhrases hold a server's own figures. Each is long enough not to occur in a text that the server quotes.
var figurePhrases = []string{
	"period in queue:#ms", "period in queue:#ms, size of queue:#", "CL:# CQ:# INDEX:#",
	"msg body length limit#B", "msg properties length limit#KB", "the delay time should not be bigger than the max delay#ms",
	"queueId[#] is illegal", "request type# not supported", "CODE:#  DESC:",
	"message body cannot exceed the max#", "message group exceed the max size#",
	"the invisibleTime is too large. max is#", "the invisibleTime is too small. min is#",
	"the max delay time of message is too large, max is#", "the max transaction recovery time of message is too large, max is#",
	"the total size of user property is too large, max is#", "too many user properties, max is#",
	"gRPC message exceeds maximum size#:#",
}

// proxyPhrases are parts of the texts that a proxy and gRPC itself write.
var proxyPhrases = []string{
	"OK", "no new message", "no match message", "polling full", "flow limit", "no readable queue", "no writable queue",
	"cannot find broker", "cannot find client settings for this client", "cannot found transaction data",
	"cannot access system topic", "cannot use system consumer group", "expression format is not correct",
	"INVALID_RECEIPT_HANDLE", "receipt handle is expired", "commit log offset is empty",
	"ack failed: status is abnormal", "changeInvisibleDuration failed: status is abnormal", "send message failed, sendStatus",
	"client id cannot be empty", "message id cannot be empty", "transaction id cannot be empty", "message body cannot be empty",
	"cannot contain control character", "cannot be the char sequence of whitespace", "property is used by system",
	"no message to send", "topic in message is not same", "org.apache.rocketmq.proxy.common.ProxyException",
	"the expected type is NORMAL", "the expected type is FIFO", "the expected type is DELAY", "the expected type is TRANSACTION",
	"but actual type is NORMAL", "but actual type is FIFO", "but actual type is DELAY", "but actual type is TRANSACTION",
	"Method apache.rocketmq.v2.MessagingService", "is unimplemented", "exceeds maximum size",
	"too_many_pings", "max_age", "max_idle", "app_requested",
}

// constants are the values of RocketMQ's enumerations.
var constants = setOf(`
	JAVA CPP DOTNET PYTHON DELPHI ERLANG RUBY OTHER HTTP GO PHP OMS RUST NODE_JS JSON ROCKETMQ
	CONSUME_ACTIVELY CONSUME_PASSIVELY CONSUME_POP CLUSTERING BROADCASTING PULL POP
	CONSUME_FROM_LAST_OFFSET CONSUME_FROM_FIRST_OFFSET CONSUME_FROM_TIMESTAMP
	CONSUME_FROM_LAST_OFFSET_AND_FROM_MIN_WHEN_BOOT_FIRST CONSUME_FROM_MIN_OFFSET CONSUME_FROM_MAX_OFFSET
	TAG SQL92 CLASS_FILTER SINGLE_TAG MULTI_TAG AVG AVG_BY_CIRCLE CONSISTENT_HASH MACHINE_ROOM CONFIG
	NORMAL FIFO DELAY TRANSACTION MIXED UNSPECIFIED LOWER UPPER lower upper K U T reply
	APPEND COMMIT COMPARE TRUNCATE LITE PRIORITY`)
