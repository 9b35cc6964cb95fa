package refusals_test

import (
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

const diskRemark = "service not available now. It may be caused by one of the following reasons: the broker's disk is full "

func TestStoreNotWritable(t *testing.T) {
	Tell(t, refusals.StoreNotWritable, []Story{
		{Name: "full disk", Want: "error store-not-writable", Says: "Its disk is 96% full", Play: SendGets(codec.ServiceNotAvailable, diskRemark+"[CL:  0.96 CQ:  0.96 INDEX:  0.96]")},
		{Name: "empty disk", Want: "error store-not-writable", Says: "that is not the cause", Play: SendGets(codec.ServiceNotAvailable, diskRemark+"[CL:  0.10 CQ:  0.10 INDEX: -1.00]")},
		{Name: "disk below the limit for writing", Want: "error store-not-writable", Says: "only 78% full", Play: SendGets(codec.ServiceNotAvailable, diskRemark+"[CL:  0.78 CQ:  0.78 INDEX:  0.78]")},
		{Name: "request with the same number", Play: Repeats(1, 0, BrokerA, OfQueue(codec.QueryConsumerOffset, "orders"), OK("offset", "14"))},
	})
}
