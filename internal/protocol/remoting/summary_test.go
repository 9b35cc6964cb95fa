package remoting_test

import (
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestEveryBodyOfAKnownKindDecodes(t *testing.T) {
	kinds := map[codec.BodyKind]int{}
	for _, sample := range wiretest.Samples() {
		for _, r := range recordtest.Records(t, recordtest.Sample(sample)) {
			op := codec.LookupOp(r.Op.Code)
			kind := op.Request.Body
			if r.Type == record.Response {
				kind = op.Response.Body
			}
			if len(r.BodyBytes()) == 0 || kind == codec.BodyUnknown || kind == codec.BodyBytes {
				continue
			}
			if kinds[kind]++; r.BodyError() != nil || r.RawBody() != nil {
				t.Errorf("%s: the body of record %d, of %s, is shown raw: %v", sample, r.Number, r.RequestTitle(), r.BodyError())
			}
		}
	}
	for _, kind := range []codec.BodyKind{codec.BodySent, codec.BodyStored, codec.BodyJSON, codec.BodyProperties} {
		if kinds[kind] == 0 {
			t.Errorf("no sample has a body of kind %d", kind)
		}
	}
}

func TestSummarySaysWhatAnOperatorAsksFirst(t *testing.T) {
	records := recordtest.Records(t, recordtest.Sample("demo"))
	for number, want := range map[int]string{
		2:   "broker-a 10.20.0.21:10911, 2 queues",
		4:   "No topic route info in name server for the topic: %RETRY%billing",
		13:  "billing consumes orders, stock",
		19:  "no offset stored yet",
		103: "q1 batch of 3: sku-1000 … sku-1002 489 B",
		115: "q0 invoice-1000 1.55 kB zstd, half message",
		191: "0A1401014BE84E0E2F2A7F4F55DD0007 retry when the broker chooses",
		381: "1 message from q0 @1, lag 0, retry 2: order-1007",
	} {
		if got := records[number-1].Summary(); got != want {
			t.Errorf("record %d: got %q, want %q", number, got, want)
		}
	}
}

func TestSummaryOfTheUnusual(t *testing.T) {
	send, route := wiretest.Request(codec.SendMessageV2, 1), wiretest.Request(codec.GetRouteInfoByTopic, 1)
	for want, frames := range map[string][]codec.Draft{
		"nothing new":                        {wiretest.Response(codec.PullNotFound, 1, "nextBeginOffset", "0")},
		"stored @7":                          {send, wiretest.Response(codec.FlushDiskTimeout, 1, "queueOffset", "7")},
		"no such group":                      {send, wiretest.WithRemark(wiretest.Response(codec.SystemError, 1), "no such group, \nSee the FAQ")},
		strings.Repeat("x", words.MaxQuoted): {send, wiretest.WithRemark(wiretest.Response(codec.SystemError, 1), strings.Repeat("x", 9000))},
		"a=1, 2 B body":                      {wiretest.WithBody(wiretest.Request(9999, 1, "a", "1", "AccessKey", "secret"), "hi")},
		"7 members: 1, 2, 3, 4, 5, 6 and 1 more": {wiretest.Request(codec.GetConsumerListByGroup, 1),
			wiretest.WithBody(wiretest.Response(codec.Success, 1), `{"consumerIdList":[1,2,3,4,5,6,7]}`)},
		"b (no master), 4 queues to read, 2 to write, perm: read": {route, wiretest.WithBody(wiretest.Response(codec.Success, 1),
			`{"brokerDatas":[{"brokerName":"b","brokerAddrs":{1:"h:1"}}],"queueDatas":[{"brokerName":"b","readQueueNums":4,"writeQueueNums":2,"perm":4}]}`)},
	} {
		if got := recordtest.Last(t, frames...).Summary(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
