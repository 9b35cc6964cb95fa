package remoting_test

import (
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestBatchConsumeQueueStoresEveryMemberUnderOneID(t *testing.T) {
	member := wiretest.Message{Body: []byte("text")}
	send := wiretest.WithBody(wiretest.Request(codec.SendBatchMessage, 1, "b", "clicks", "m", "true"), wiretest.Batch(member, member, member))
	r := recordtest.Last(t, send, wiretest.Response(codec.Success, 1, "queueOffset", "10", "msgId", "0A00001500002A9F00000000000000C8", "batchUniqId", "B"))
	third, _ := r.StoredAt(2)
	if r.StoredCount() != 3 || third.QueueOffset != 12 {
		t.Errorf("got %d stored, the last at %d", r.StoredCount(), third.QueueOffset)
	}
}

func TestStaticTopicsStandInIsNoBroker(t *testing.T) {
	send := wiretest.Request(codec.SendMessageV2, 1, "b", "ledger", "n", "broker-a")
	pull := wiretest.Request(codec.PullMessage, 2, "topic", "ledger", "bname", "__syslo__global__")
	broker := recordtest.Last(t, send, pull).Broker
	if broker != "broker-a" {
		t.Errorf("got %q", broker)
	}
}

func TestStaticTopicsNumbersOfQueuesProveNothing(t *testing.T) {
	const queues = `"queueDatas":[{"brokerName":"broker-a","readQueueNums":2,"writeQueueNums":2,"perm":6}]`
	for mapping, isStatic := range map[string]bool{`{"broker-a":{"currIdMap":{0:0,2:1},"totalQueues":4}}`: true, `{}`: false} {
		answer := wiretest.WithBody(wiretest.Response(codec.Success, 1), `{`+queues+`,"topicQueueMappingByBroker":`+mapping+`}`)
		route, _ := recordtest.Last(t, wiretest.Request(codec.GetRouteInfoByTopic, 1, "topic", "ledger"), answer).Route()
		if route.Incomplete != isStatic {
			t.Errorf("%s: got %+v", mapping, route)
		}
	}

	const registered = `{"topicConfigSerializeWrapper":{"topicQueueMappingInfoMap":{"ledger":{"totalQueues":4}},` +
		`"topicConfigTable":{"ledger":{"topicName":"ledger"},"orders":{"topicName":"orders"}}}}`
	route, _ := recordtest.Last(t, wiretest.WithBody(wiretest.Request(codec.RegisterBroker, 1), registered)).Route()
	if len(route.Queues) != 1 || route.Queues[0].Topic != "orders" {
		t.Errorf("got %+v", route.Queues)
	}
}

func TestLightQueueNeedsNoRoute(t *testing.T) {
	r := recordtest.Last(t, wiretest.Request(codec.GetRouteInfoByTopic, 1, "topic", "%LMQ%123"), wiretest.Response(codec.TopicNotExist, 1))
	if r.Status != record.Empty {
		t.Errorf("got %v", r.Status)
	}
}

func TestMessageOfALightQueueIsAcknowledgedByItsPlaceThere(t *testing.T) {
	properties := wiretest.Properties("INNER_MULTI_DISPATCH", "%LMQ%1,%LMQ%2", "INNER_MULTI_QUEUE_OFFSET", "5,8")
	stored := wiretest.Stored(wiretest.Message{Topic: "parent", QueueID: 3, QueueOffset: 900, Properties: properties})
	for topic, want := range map[string][2]int64{"%LMQ%2": {0, 8}, "parent": {3, 900}} {
		r := recordtest.Last(t, wiretest.Request(codec.PopMessage, 1, "topic", topic), wiretest.WithBody(wiretest.Response(codec.Success, 1, "popTime", "1"), stored))
		lease, _ := r.Lease()
		queue, offset := lease.AckPlace(&r.Messages()[0])
		if [2]int64{queue, offset} != want {
			t.Errorf("%s: got q%d @%d", topic, queue, offset)
		}
	}
}

func TestHousekeepingIsNoDeliveryAndNoError(t *testing.T) {
	for _, test := range []struct {
		group, topic string
		isOwn        bool
	}{
		{"TOOLS_CONSUMER", "orders", true},
		{"CID_DefaultHeartBeatSyncerTopic", "DefaultHeartBeatSyncerTopic", true},
		{"billing", "orders", false},
	} {
		pull := wiretest.Request(codec.PullMessage, 1, "consumerGroup", test.group, "topic", test.topic)
		found := recordtest.Last(t, pull, wiretest.WithBody(wiretest.Response(codec.Success, 1), wiretest.Stored(wiretest.Message{Topic: test.topic})))
		if found.IsDelivery() == test.isOwn || (found.Journey() == record.Read) != test.isOwn {
			t.Errorf("%s: its messages are %v", test.group, found.Journey())
		}
		refused := recordtest.Last(t, pull, wiretest.Response(codec.SubscriptionGroupNotExist, 1))
		if (refused.Status == record.Warning) != test.isOwn {
			t.Errorf("%s: a refusal has the status %v", test.group, refused.Status)
		}
	}

	const viewBrokerStatsData = 315
	none := wiretest.WithRemark(wiretest.Response(codec.SystemError, 1), "The stats <GROUP_GET_NUMS> <orders@billing> not exist")
	status := recordtest.Last(t, wiretest.Request(viewBrokerStatsData, 1), none).Status
	if status != record.Empty {
		t.Errorf("missing figures have the status %v", status)
	}
}

func TestOnlyAProxyPassesOnBornTimesInWholeSeconds(t *testing.T) {
	for properties, isWhole := range map[string]bool{wiretest.Properties("__BORNHOST", "meter"): true, "": false} {
		sending := recordtest.Last(t, wiretest.Request(codec.SendMessageV2, 1, "g", "1798200000000", "i", properties)).Sending()
		if (sending.BornSecond != 0) != isWhole || (sending.BornTime == 0) != isWhole {
			t.Errorf("%q: got %d and %d", properties, sending.BornTime, sending.BornSecond)
		}
	}
}
