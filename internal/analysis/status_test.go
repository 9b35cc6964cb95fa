package analysis

import (
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/wiretest"
)

func TestResponseIsJudgedByItsRequest(t *testing.T) {
	ask := func(code int32, ext ...string) codec.Draft { return wiretest.Request(code, 1, ext...) }
	answer := func(code int32, remark string) codec.Draft {
		return wiretest.WithRemark(wiretest.Response(code, 1), remark)
	}
	missed, locks := wiretest.Request(codec.HeartBeat, 2), wiretest.WithBody(ask(codec.LockBatchMQ), `{"mqSet":[{},{}]}`)
	for name, test := range map[string]struct {
		request, response codec.Draft
		want              Status
	}{
		"stored":                     {send(1), success(1), OK},
		"stored on the master only":  {send(1), answer(codec.SlaveNotAvailable, ""), Warning},
		"busy":                       {send(1), answer(codec.SystemBusy, ""), Error},
		"an unknown code":            {send(1), answer(9999, ""), Error},
		"an empty long poll":         {poll(1), answer(codec.PullNotFound, ""), Empty},
		"the same, request missed":   {missed, answer(codec.PullNotFound, ""), Empty},
		"an offset out of range":     {poll(1), answer(codec.PullOffsetMoved, ""), Warning},
		"an empty pop":               {ask(codec.PopMessage), answer(210, ""), Empty},
		"a stale pop":                {ask(codec.PopMessage), answer(210, "pop message is timeout too much"), Warning},
		"210 to an ACL change":       {ask(51), answer(210, ""), Error},
		"an empty notification":      {ask(codec.Notification), wiretest.Response(0, 1, "hasMsg", "false"), Empty},
		"no offset yet":              {ask(codec.QueryConsumerOffset), answer(codec.QueryNotFound, ""), Empty},
		"no route":                   {ask(codec.GetRouteInfoByTopic, "topic", "orders"), answer(17, ""), Error},
		"no retry topic yet":         {ask(codec.GetRouteInfoByTopic, "topic", "%RETRY%shop%billing"), answer(17, ""), Empty},
		"no template topic, missed":  {missed, answer(17, "No topic route info in name server for the topic: TBW102\nSee ..."), Empty},
		"a rebalance before a beat":  {ask(codec.GetConsumerListByGroup), answer(1, "no consumer for this group, billing"), Warning},
		"all locks granted":          {locks, wiretest.WithBody(success(1), `{"lockOKMQSet":[{},{}]}`), OK},
		"a lock withheld":            {locks, wiretest.WithBody(success(1), `{"lockOKMQSet":[{}]}`), Warning},
		"DLedger delivered and done": {ask(51002), wiretest.WithBody(answer(200, ""), `{"code":200}`), OK},
		"DLedger delivered only":     {ask(51002), wiretest.WithBody(answer(200, ""), `{"code":404}`), Warning},
	} {
		for _, test.request.Encoding = range []codec.Encoding{codec.JSON, codec.Binary} {
			c, k := dial()
			k.Client.Send(test.request)
			k.Server.Send(test.response)
			if got := collect(t, Options{}, c.Input()).last().Status; got != test.want {
				t.Errorf("%s, %v: got %v, want %v", name, test.request.Encoding, got, test.want)
			}
		}
	}
}
