package redact

import (
	"maps"
	"strings"

	"rmqsniff/codec"
)

// treatment is what is done to a value. A value that does not have the form that its treatment expects is blanked.
type treatment uint8

const (
	asUnknown    treatment = iota // blanked
	asNumber                      // a number or a boolean stays
	asNumbers                     // a list of queues and offsets stays
	asConstant                    // one of RocketMQ's constants stays
	asBits                        // a short set of bits in base64 stays
	asName                        // gets a pseudonym
	asDigest                      // a number that is made from names gets a pseudonym, unless it is 0
	asHosts                       // addresses or host names get pseudonyms, and their ports stay
	asRemark                      // RocketMQ's wording stays, and the rest gets pseudonyms
	asProperties                  // a message's properties
	asReceipt                     // a pop receipt
	asRecallHandle
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// fields gives the treatment of each known key. Some clients capitalise keys, so letter case does not count.
type fields map[string]treatment

func (all fields) find(key []byte) (how treatment, known bool) {
	how, known = all[strings.ToLower(string(key))]
	return how, known
}

// byKey turns lists of keys into fields.
func byKey(lists map[treatment]string) fields {
	table := fields{}
	for key, how := range byExactKey(lists) {
		table[strings.ToLower(key)] = how
	}
	return table
}

func byExactKey(lists map[treatment]string) map[string]treatment {
	table := map[string]treatment{}
	for how, keys := range lists {
		for key := range strings.FieldsSeq(keys) {
			table[key] = how
		}
	}
	return table
}

// These tables are the list of what may stay. The key of a field that is in none of them is blanked with its value.

// headerFields are the members of a JSON header.
var headerFields = byKey(map[treatment]string{
	asNumber:   "code flag opaque version",
	asConstant: "language serializeTypeCurrentRPC",
	asRemark:   "remark",
})

// extFields are by their long names. The declared numbers and booleans of all header classes are added.
var extFields = withDeclaredFields(byKey(map[treatment]string{
	asName: `topic defaultTopic originTopic topicList producerGroup consumerGroup group groupName srcGroup destGroup
		compareGroup filterGroups clientId clientID proxyFrowardClientId brokerName bname brokerClusterName cluster clusterName
		namespace ns subscription exp key msgId offsetMsgId originMsgId transactionId batchUniqId attemptId statsKey
		controllerLeaderId MSG_REGION __ZONE_NAME`,
	asHosts: `bornHost storeHost brokerAddr brokerAddress clientAddr controllerLeaderAddress filterServerAddr haBrokerAddr
		haServerAddr masterAddr masterAddress masterHaAddress minBrokerAddr newMasterAddress offlineBrokerAddr`,
	asNumber:       "ReqT __ZONE_MODE _UNIQUE_KEY_QUERY READ_AHEAD_MODE E_T TRACE_ON IS_SUPPORT_HEART_BEAT_V2 IS_SUB_CHANGE",
	asNumbers:      "startOffsetInfo msgOffsetInfo orderCountInfo",
	asConstant:     "expressionType expType topicFilterType boundaryType indexType",
	asProperties:   "properties",
	asReceipt:      "extraInfo",
	asRecallHandle: "recallHandle",
	// A message's flag is the application's own, and a checksum would help to guess a body.
	asUnknown: "flag bodyCrc32 AccessKey Signature SecurityToken OnsChannel",
}))

func withDeclaredFields(table fields) fields {
	declared := fields{}
	for _, op := range codec.Ops() {
		for _, f := range append(op.Request.Fields(), op.Response.Fields()...) {
			key := strings.ToLower(f.Name)
			if f.Type != codec.StringField {
				declared[key] = asNumber
			} else if declared[key] != asNumber {
				declared[key] = asUnknown
			}
		}
	}
	maps.Copy(declared, table)
	return declared
}

// properties are those of a message that RocketMQ defines. Here letter case counts, as "delay" is an application's own.
var properties = byExactKey(map[treatment]string{
	asName: `UNIQ_KEY KEYS TAGS REAL_TOPIC RETRY_TOPIC PGROUP __transactionId__ ORIGIN_MESSAGE_ID DLQ_ORIGIN_TOPIC
		DLQ_ORIGIN_MESSAGE_ID CORRELATION_ID REPLY_TO_CLIENT __SHARDINGKEY CLUSTER MSG_REGION INSTANCE_ID ORIGIN_GROUP
		TIMER_DEL_UNIQKEY INNER_MULTI_DISPATCH`,
	asHosts: "__BORNHOST",
	asNumber: `WAIT DELAY TIMER_DELAY_SEC TIMER_DELAY_MS TIMER_DELIVER_MS TIMER_OUT_MS TIMER_ENQUEUE_MS TIMER_DEQUEUE_MS
		TIMER_ROLL_TIMES TIMER_DELAY_LEVEL __STARTDELIVERTIME REAL_QID TRAN_MSG TRANSACTION_CHECK_TIMES
		CHECK_IMMUNITY_TIME_IN_SECONDS TRAN_PREPARED_QUEUE_OFFSET TRANS_OFFSET RECONSUME_TIME MAX_RECONSUME_TIMES
		POP_CK_OFFSET 1ST_POP_TIME TTL ARRIVE_TIME PUSH_REPLY_TIME INNER_NUM INNER_BASE TRACE_ON BORN_TIMESTAMP
		MIN_OFFSET MAX_OFFSET CONSUME_START_TIME _SYS_MSG_PRIORITY_`,
	asNumbers:  "INNER_MULTI_QUEUE_OFFSET",
	asConstant: "MSG_TYPE",
	asReceipt:  "POP_CK",
})

// bodyFields are the members of JSON bodies. The treatment of a list applies to its items.
var bodyFields = byKey(map[treatment]string{
	asName: `topic topicName topicList group groupName groupList consumerGroup producerGroup clientID clientId consumerIdList
		brokerName bname cluster clusterName zoneName subString tagsSet msgId scope
		c t leaderId localId remoteId`,
	asHosts: "clientAddr brokerAddr brokerAddress masterAddress haServerAddr filterServerList",
	asNumber: `queueId readQueueNums writeQueueNums perm topicSysFlag order enableActingMaster unitMode classFilterMode
		subVersion withoutSub onlyThisBroker version offset brokerOffset consumerOffset pullOffset minOffset maxOffset
		lastTimestamp lastUpdateTimestamp timestamp counter stateVersion consumeTps brokerId masterBrokerId masterEpoch
		syncStateSet syncStateSetEpoch consumeEnable consumeBroadcastEnable consumeFromMinEnable consumeMessageOrderly
		retryMaxTimes retryQueueNums whichBrokerWhenConsumeSlowly notifyConsumerIdsChangedEnable consumeTimeoutMinute
		groupSysFlag popShareQueueNum r so q rq pt it code term index pos beginIndex endIndex commitIndex ledgerEndIndex
		ledgerEndTerm cachedMsgCount cachedMsgMinOffset cachedMsgMaxOffset cachedMsgSizeInMiB commitOffset locked droped
		lastPullTimestamp lastConsumeTimestamp lastLockTimestamp tryUnlockTimes`,
	asConstant: `consumeType messageModel consumeFromWhere expressionType topicFilterType language strategyName mode type
		message.type`,
	asBits:   "b",
	asDigest: "heartbeatFingerprint",
	asUnknown: `brokerDatas queueDatas producerDataSet consumerDataSet subscriptionDataSet subscriptionData subscriptionSet
		codeSet connectionSet mqSet lockOKMQSet messageQueue messageQueueAssignments attachments attributes acks dataVersion
		topicConfigSerializeWrapper brokerMemberGroup groupRetryPolicy orderTopicConf properties entry batchEntry body`,
})

// bodyTables are the members of JSON bodies whose own keys are names, ids or queues.
// The treatment applies to the values.
var bodyTables = byKey(map[treatment]string{
	asName:   "clusterAddrTable",
	asHosts:  "brokerAddrs",
	asNumber: "offsetTable correctionOffsets",
	asUnknown: `brokerAddrTable filterServerTable topicConfigTable subscriptionGroupTable subscriptionTable forbiddenTable
		topicQueueMappingByBroker topicQueueMappingInfoMap topicQueueMappingDetailMap mqTable mqPopTable statusTable`,
})
