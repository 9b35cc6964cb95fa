//prose:verbatim the English here is the names of fields

package redact

import (
	"maps"
	"strings"

	"rmqsniff/codec"
)

// treatment is what is done to a value. A value that does not have the form that its treatment expects is blanked.
type treatment uint8

const (
	asUnknown treatment = iota // blanked
	asNumber                   // a number or a boolean stays
	asBoolean
	asNumbers      // a list of queues and offsets stays
	asConstant     // one of RocketMQ's constants stays
	asBits         // a short set of bits in base64 stays
	asName         // gets a pseudonym, word by word
	asClientID     // a name that may begin with an address
	asOffsetIDs    // the address in each gets a pseudonym, and the port and the offset stay
	asMessageID    // an offset id if it names a known broker, and otherwise a name
	asDigest       // a number that is made from names gets a pseudonym, unless it is 0
	asHost         // addresses or host names without ports get pseudonyms
	asRelease      // a version stays
	asHosts        // addresses or host names get pseudonyms, and their ports stay
	asServerRemark // RocketMQ's wording and its figures stay, and the rest gets pseudonyms
	asOtherRemark  // the same without the figures
	asClientRemark // nearly all gets pseudonyms
	asProperties   // a message's properties
	asReceipt      // a pop receipt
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
	const usualSize = 64
	lower := make([]byte, 0, usualSize)
	for _, c := range key {
		if isUpper(c) {
			c += 'a' - 'A'
		}
		lower = append(lower, c)
	}
	how, known = all[string(lower)]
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

// headerFields are the members of a JSON header, besides its remark and its extFields.
var headerFields = byKey(map[treatment]string{
	asNumber:   "code flag opaque version",
	asConstant: "language serializeTypeCurrentRPC",
})

// extFields are by their long names. A number or a boolean stays only where the frame's own header class declares it,
// except for these few, which clients and servers add to any header.
var extFields = withDeclaredKeys(byKey(map[treatment]string{
	asName: `topic defaultTopic originTopic topicList liteTopic parentTopic producerGroup consumerGroup group groupName srcGroup
		destGroup compareGroup filterGroups brokerName bname brokerClusterName cluster clusterName namespace ns subscription exp
		key transactionId batchUniqId attemptId statsKey controllerLeaderId MSG_REGION __ZONE_NAME`,
	asClientID:  "clientId proxyFrowardClientId",
	asMessageID: "msgId originMsgId",
	asOffsetIDs: "offsetMsgId",
	asHosts: `bornHost storeHost brokerAddr brokerAddress clientAddr controllerLeaderAddress filterServerAddr haBrokerAddr
		haServerAddr masterAddr masterAddress masterHaAddress minBrokerAddr newMasterAddress offlineBrokerAddr`,
	asNumber:       "ReqT READ_AHEAD_MODE E_T",
	asBoolean:      "__ZONE_MODE _UNIQUE_KEY_QUERY TRACE_ON IS_SUPPORT_HEART_BEAT_V2 IS_SUB_CHANGE",
	asNumbers:      "startOffsetInfo msgOffsetInfo orderCountInfo",
	asConstant:     "expressionType expType topicFilterType boundaryType indexType",
	asProperties:   "properties",
	asReceipt:      "extraInfo",
	asRecallHandle: "recallHandle",
	asUnknown:      "AccessKey Signature SecurityToken OnsChannel",
}))

// privateNumbers are declared, but do not stay. A message's flag is the application's own, and a checksum would help to guess a body.
var privateNumbers = []string{"flag", "bodyCrc32", "classCRC"}

// pollFields stay in any request, since a long poll without them would look like a slow answer.
var pollFields = []string{"pollTime", "suspendTimeoutMillis"}

// withDeclaredKeys adds the keys of all header classes. Those stay, even where their values do not.
func withDeclaredKeys(table fields) fields {
	declared := fields{}
	for _, op := range codec.Ops() {
		for _, f := range append(op.Request.Fields(), op.Response.Fields()...) {
			declared[strings.ToLower(f.Name)] = asUnknown
		}
	}
	maps.Copy(declared, table)
	return declared
}

// properties are those of a message that RocketMQ defines. Here letter case counts, as "delay" is an application's own.
var properties = byExactKey(map[treatment]string{
	asName: `UNIQ_KEY KEYS TAGS REAL_TOPIC RETRY_TOPIC PGROUP __transactionId__ DLQ_ORIGIN_TOPIC CORRELATION_ID __SHARDINGKEY
		CLUSTER MSG_REGION INSTANCE_ID ORIGIN_GROUP TIMER_DEL_UNIQKEY INNER_MULTI_DISPATCH __LITE_TOPIC`,
	asMessageID: "ORIGIN_MESSAGE_ID DLQ_ORIGIN_MESSAGE_ID",
	asClientID:  "REPLY_TO_CLIENT",
	asBoolean:   "WAIT TRAN_MSG TRACE_ON",
	asHosts:     "__BORNHOST",
	asNumber: `DELAY TIMER_DELAY_SEC TIMER_DELAY_MS TIMER_DELIVER_MS TIMER_OUT_MS TIMER_ENQUEUE_MS TIMER_DEQUEUE_MS
		TIMER_ROLL_TIMES TIMER_DELAY_LEVEL __STARTDELIVERTIME REAL_QID TRANSACTION_CHECK_TIMES
		CHECK_IMMUNITY_TIME_IN_SECONDS TRAN_PREPARED_QUEUE_OFFSET TRANS_OFFSET RECONSUME_TIME MAX_RECONSUME_TIMES
		POP_CK_OFFSET 1ST_POP_TIME TTL ARRIVE_TIME PUSH_REPLY_TIME INNER_NUM INNER_BASE BORN_TIMESTAMP
		MIN_OFFSET MAX_OFFSET CONSUME_START_TIME _SYS_MSG_PRIORITY_`,
	asNumbers:  "INNER_MULTI_QUEUE_OFFSET",
	asConstant: "MSG_TYPE",
	asReceipt:  "POP_CK",
})
