package doctortest

import (
	"fmt"
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

func Request(code int32, ext ...string) codec.Draft { return wiretest.Request(code, 0, ext...) }

func OK(ext ...string) codec.Draft { return wiretest.Response(codec.Success, 0, ext...) }

func OKWith[B string | []byte](body B) codec.Draft { return wiretest.WithBody(OK(), body) }

func Refused(code int32, remark string, ext ...string) codec.Draft {
	return wiretest.WithRemark(wiretest.Response(code, 0, ext...), remark)
}

func Send(topic string, properties ...string) codec.Draft {
	return wiretest.WithBody(Request(codec.SendMessageV2, "a", "shop", "b", topic, "e", "0", "f", "0", "i", wiretest.Properties(properties...)), "body")
}

// StoredAt is broker-a's answer to a send.
func StoredAt(offset int) codec.Draft {
	return OK("msgId", fmt.Sprintf("0A00001500002A9F%016X", offset), "queueId", "0", "queueOffset", strconv.Itoa(offset))
}

func LookUp(topic string) codec.Draft { return Request(codec.GetRouteInfoByTopic, "topic", topic) }

func Route(broker string, perm int) codec.Draft {
	return OKWith(fmt.Sprintf(`{"brokerDatas":[{"brokerAddrs":{0:%q},"brokerName":"broker-a"}],`+
		`"queueDatas":[{"brokerName":"broker-a","perm":%d,"readQueueNums":4,"writeQueueNums":4}]}`, broker, perm))
}

// Heartbeat is that of a member of group billing. A subscription is written topic:filter.
func Heartbeat(id string, subscriptions ...string) codec.Draft {
	var list []string
	for _, s := range subscriptions {
		topic, filter, _ := strings.Cut(s, ":")
		list = append(list, fmt.Sprintf(`{"topic":%q,"subString":%q,"expressionType":"TAG"}`, topic, filter))
	}
	return wiretest.WithBody(Request(codec.HeartBeat), fmt.Sprintf(`{"clientID":%q,"consumerDataSet":[{"groupName":"billing",`+
		`"consumeFromWhere":"CONSUME_FROM_LAST_OFFSET","messageModel":"CLUSTERING","subscriptionDataSet":[%s]}]}`, id, strings.Join(list, ",")))
}

// OfQueue is a request of group billing about queue 0 of a topic.
func OfQueue(code int32, topic string, ext ...string) codec.Draft {
	return Request(code, append([]string{"consumerGroup", "billing", "topic", topic, "queueId", "0"}, ext...)...)
}

// Pull may be held for 15 s, and commits nothing.
func Pull(topic string, from int) codec.Draft {
	return OfQueue(codec.PullMessage, topic, "queueOffset", strconv.Itoa(from), "sysFlag", "2", "commitOffset", "0", "suspendTimeoutMillis", "15000")
}

func Deliver(end int, messages ...wiretest.Message) codec.Draft {
	return wiretest.WithBody(OK("maxOffset", strconv.Itoa(end)), wiretest.Stored(messages...))
}

func Message(topic string, offset int, properties ...string) wiretest.Message {
	return wiretest.Message{Topic: topic, QueueOffset: int64(offset), CommitOffset: int64(offset),
		Properties: wiretest.Properties(properties...)}
}

func ListMembers() codec.Draft {
	return Request(codec.GetConsumerListByGroup, "consumerGroup", "billing")
}

func Members(ids ...string) codec.Draft {
	return OKWith(`{"consumerIdList":["` + strings.Join(ids, `","`) + `"]}`)
}
