//prose:verbatim the English here is the names of fields

package redact

import (
	"bytes"

	"rmqsniff/codec"
)

// This file is the list of what may stay in a JSON body. The request says which class the body has.

// bodyPlace returns how to treat a body, and whether anything is known of it. op is nil if the request is not in the capture.
func bodyPlace(op *codec.Op, layout *codec.Layout) (root place, known bool) {
	if op == nil || layout.Body != codec.BodyJSON {
		return unknownPlace(), false
	}
	if op.Family == "dledger" {
		return place{member: ledgerMember}, true
	}
	switch layout.BodyClass {
	case "BatchAckMessageRequestBody":
		return place{member: batchAckMember}, true
	case "DelayOffsetSerializeWrapper":
		return place{member: delayOffsetsMember}, true
	case "object", "KVTable", "UserInfo", "[]UserInfo", "AclInfo", "[]AclInfo", "GetBrokerClusterAclConfigResponseBody":
		return unknownPlace(), false // accounts, or keys that anybody may choose
	}
	return place{member: bodyMember}, true
}

// bodyFields are the members that mean the same in all other classes. The treatment of a list applies to its items.
var bodyFields = byKey(map[treatment]string{
	asName: `topic topicName topicList group groupName groupList consumerGroup producerGroup brokerName bname cluster
		clusterName zoneName subString tagsSet scope`,
	asClientID:  "clientId consumerIdList",
	asMessageID: "msgId",
	asHosts:     "clientAddr brokerAddr brokerAddress masterAddress haServerAddr filterServerList",
	asNumber: `queueId readQueueNums writeQueueNums perm topicSysFlag subVersion version offset brokerOffset consumerOffset
		pullOffset minOffset maxOffset lastTimestamp lastUpdateTimestamp timestamp counter stateVersion consumeTps brokerId
		masterBrokerId masterEpoch syncStateSet syncStateSetEpoch retryMaxTimes retryQueueNums whichBrokerWhenConsumeSlowly
		consumeTimeoutMinute groupSysFlag popShareQueueNum cachedMsgCount cachedMsgMinOffset cachedMsgMaxOffset
		cachedMsgSizeInMiB commitOffset lastPullTimestamp lastConsumeTimestamp lastLockTimestamp tryUnlockTimes`,
	asBoolean: `order enableActingMaster unitMode classFilterMode withoutSub onlyThisBroker consumeEnable consumeBroadcastEnable
		consumeFromMinEnable consumeMessageOrderly notifyConsumerIdsChangedEnable locked droped`,
	asConstant: "consumeType messageModel consumeFromWhere expressionType topicFilterType language strategyName mode type",
	asDigest:   "heartbeatFingerprint",
	asUnknown:  "codeSet orderTopicConf properties attachments",
})

// bodyObjects are the members that hold further objects with bodyFields, or lists of them.
var bodyObjects = byKey(map[treatment]string{
	asUnknown: `brokerDatas queueDatas producerDataSet consumerDataSet subscriptionDataSet subscriptionData subscriptionSet
		connectionSet mqSet lockOKMQSet messageQueue messageQueueAssignments dataVersion topicConfigSerializeWrapper
		brokerMemberGroup groupRetryPolicy`,
})

// namedTables are the members whose own keys are names or queues. The treatment applies to the values.
var namedTables = byKey(map[treatment]string{
	asName: "clusterAddrTable",
	asUnknown: `brokerAddrTable filterServerTable topicConfigTable subscriptionGroupTable subscriptionTable forbiddenTable
		topicQueueMappingByBroker topicQueueMappingInfoMap topicQueueMappingDetailMap mqTable mqPopTable statusTable`,
})

// numberedTables are those whose keys are the ids of brokers or queues.
var numberedTables = byKey(map[treatment]string{
	asHosts:  "brokerAddrs",
	asNumber: "correctionOffsets",
})

// attributeFields are the attributes of a topic that RocketMQ defines.
var attributeFields = byKey(map[treatment]string{asConstant: "message.type"})

// queueFields are those of a queue that is the key of a table.
var queueFields = byKey(map[treatment]string{asName: "topic brokerName", asNumber: "queueId"})

var batchAckFields = byKey(map[treatment]string{
	asName:   "brokerName c t",
	asNumber: "r so q rq pt it",
	asBits:   "b",
})

var ledgerFields = byKey(map[treatment]string{
	asName:     "group leaderId localId remoteId",
	asNumber:   "code term index pos beginIndex endIndex commitIndex ledgerEndIndex ledgerEndTerm",
	asConstant: "type",
	asUnknown:  "body",
})

// member is for an object that has these fields, and no further objects.
func (all fields) member(key []byte) (keyTreatment, place) {
	how, known := all.find(key)
	return keyStaysIf(known), place{how: how, member: unknownMember}
}

// table is an object whose keys all have one treatment, and whose values all have one place.
func table(keys keyTreatment, values place) place {
	return place{member: func([]byte) (keyTreatment, place) { return keys, values }}
}

func isKey(key []byte, name string) bool { return bytes.EqualFold(key, []byte(name)) }

func bodyMember(key []byte) (keyTreatment, place) {
	_, isObject := bodyObjects.find(key)
	byName, isNamed := namedTables.find(key)
	byNumber, isNumbered := numberedTables.find(key)
	switch {
	case isObject:
		return keyStays, place{member: bodyMember}
	case isNamed:
		return keyStays, table(keyIsName, place{how: byName, member: bodyMember})
	case isNumbered:
		return keyStays, table(keyIsID, place{how: byNumber, member: unknownMember})
	case isKey(key, "offsetTable"):
		return keyStays, table(keyIsName, place{how: asNumber, member: offsetsMember})
	case isKey(key, "attributes"):
		return keyStays, place{member: attributeFields.member}
	}
	return bodyFields.member(key)
}

// offsetsMember is for a value in a table of offsets: either fields, or a further table by queue id.
func offsetsMember(key []byte) (keyTreatment, place) {
	if isNumber(key) {
		return keyIsID, place{how: asNumber, member: unknownMember}
	}
	return bodyFields.member(key)
}

func delayOffsetsMember(key []byte) (keyTreatment, place) {
	if isKey(key, "offsetTable") {
		return keyStays, table(keyIsID, place{how: asNumber, member: unknownMember})
	}
	return bodyMember(key)
}

func batchAckMember(key []byte) (keyTreatment, place) {
	if isKey(key, "acks") {
		return keyStays, place{member: batchAckFields.member}
	}
	return batchAckFields.member(key)
}

func ledgerMember(key []byte) (keyTreatment, place) {
	if isKey(key, "entry") || isKey(key, "batchEntry") {
		return keyStays, place{member: ledgerFields.member}
	}
	return ledgerFields.member(key)
}
