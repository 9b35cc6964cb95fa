package lag_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/model"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestLagOfAGroupThatPops(t *testing.T) {
	pop := func(l *Link, queue string, left int) {
		request := Request(codec.PopMessage, "consumerGroup", "billing", "topic", "orders", "queueId", queue)
		l.Call(request, wiretest.WithBody(OK("popTime", "1", "invisibleTime", "60000", "restNum", strconv.Itoa(left)), wiretest.Stored(Message("orders", left))))
	}
	for name, want := range map[string]struct {
		play  func(*Scene, *Link)
		lag   int64
		trend model.Trend
	}{
		"rising": {func(s *Scene, l *Link) { s.Every(5*time.Second, 10, func(i int) { pop(l, "-1", 20*i) }) }, 180, model.Rising},
		"queue by queue": {func(s *Scene, l *Link) {
			s.Every(5*time.Second, 10, func(int) {
				pop(l, "0", 3)
				pop(l, "1", 4)
			})
		}, 7, model.Steady},
		"stopped": {func(s *Scene, l *Link) {
			pop(l, "-1", 2)
			producer := s.Connect(App3, BrokerA)
			s.Every(10*time.Second, 9, func(i int) {
				producer.Call(Send("orders"), StoredAt(10+i))
				l.Call(Heartbeat(App1+"@1", "orders:*"), OK())
			})
		}, 11, model.Unread},
	} {
		s := NewScene()
		want.play(s, s.Connect(App1, BrokerA))
		m := model.New(model.Options{})
		m.Require(model.Topology)
		Feed(t, s.Input(), m)
		rows := slices.Collect(lag.Rows(m))
		if len(rows) != 1 || rows[0].Lag.Value != want.lag || rows[0].Trend != want.trend || !rows[0].AtLeast {
			t.Errorf("%s: got %+v", name, rows)
		}
	}
}
