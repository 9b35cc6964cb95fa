package pipeline

import (
	"fmt"
	"slices"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/wiretest"
)

// resource encodes a topic or a group of the namespace shop.
func resource(field int, name string) []byte {
	return grpctest.Nested(field, grpctest.Text(1, "shop"), grpctest.Text(2, name))
}

func TestBothHopsHaveTheNamesThatTheBrokerHas(t *testing.T) {
	for release, prefix := range map[string]string{"5.1.4": "shop%", "5.2.0": ""} {
		c := wiretest.New()
		outer := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
		inner := c.Dial("10.0.0.3:40001", "10.0.0.2:10911")
		outer.Call(1, "SendMessage", grpctest.Nested(1, resource(1, "orders"), grpctest.Nested(3, grpctest.Text(3, "A"))))
		inner.Client.Send(wiretest.Request(codec.SendMessageV2, 9, "b", prefix+"orders", "i", "UNIQ_KEY\x01A\x02"))
		inner.Server.Send(success(9))
		outer.Answer(1, grpctest.Stored("A", 7))
		outer.Call(3, "ReceiveMessage", grpctest.Join(resource(1, "billing"), grpctest.Nested(2, resource(1, "orders"))))
		inner.Client.Send(wiretest.Request(codec.PopMessage, 10, "topic", prefix+"orders", "consumerGroup", prefix+"billing"))

		var got []string
		for _, r := range collect(t, Options{}, c.Input()).records[1:] {
			got = append(got, fmt.Sprint(r.Topic, " ", r.Group, " ", r.Forwarded || r.Relayed))
		}
		send, pop := prefix+"orders  true", prefix+"orders "+prefix+"billing "
		want := []string{send, send, send, pop + "false", pop + "true"}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", release, got, want)
		}
	}
}

func TestParkedPollKeepsItsNamespace(t *testing.T) {
	const polls = 1000 // more than fit undecoded
	c := wiretest.New()
	outer := grpctest.Dial(c, grpctest.Client, grpctest.Proxy)
	inner := c.Dial("10.0.0.3:40001", "10.0.0.2:10911")
	outer.Call(1, "SendMessage", grpctest.Nested(1, resource(1, "orders"), grpctest.Nested(3, grpctest.Text(3, "A"))))
	inner.Client.Send(wiretest.Request(codec.SendMessageV2, 9, "b", "shop%orders", "i", "UNIQ_KEY\x01A\x02"))
	for n := range uint32(polls) {
		outer.Call(3+2*n, "ReceiveMessage", grpctest.Join(resource(1, "billing"), grpctest.Nested(2, resource(1, "orders"))))
	}

	settled := collect(t, Options{Memory: bounded.NewPool(little)}, c.Input()).settled
	for _, r := range settled {
		if r.Poll && (r.Topic != "shop%orders" || r.Group != "shop%billing") {
			t.Fatalf("poll %d came back with %s and %s", r.Number, r.Topic, r.Group)
		}
	}
	if len(settled) < polls {
		t.Errorf("%d were settled", len(settled))
	}
}
