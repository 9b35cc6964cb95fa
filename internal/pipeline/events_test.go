package pipeline

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/reassembly"
)

const (
	clientHello = "\x16\x03\x01\x02\x00\x01\x00\x01\xfc"
	elsewhere   = "10.0.0.99:20000"
)

var notice = wiretest.Oneway(codec.UpdateConsumerOffset, 1)

func opens(bytes string) func(*capt, *conn) {
	return func(_ *capt, k *conn) { k.Client.Write([]byte(bytes)) }
}

func TestPacketsThatAMirrorCutAreNamedThoughNoHeaderIsWhole(t *testing.T) {
	const kept = 128
	c := wiretest.New()
	c.Dial(wiretest.Client, wiretest.Broker).Client.Send(wiretest.TypicalSend(1, "orders", 10))
	for i := range c.Packets {
		p := &c.Packets[i]
		p.Data = p.Data[:min(len(p.Data), kept)]
		p.Length = int32(len(p.Data))
	}
	report := collect(t, Options{}, c.Input()).report
	said := strings.Join(append(prose.Strings(report.Warnings()), report.NoTrafficHint().String()), "; ")
	if !strings.Contains(said, "1 packet reached the capture already cut short") || !strings.Contains(said, "no readable RocketMQ") {
		t.Errorf("got %q", said)
	}
}

func TestWhatIsNotAFrameIsARecordToo(t *testing.T) {
	play(t, (*capt).Dial, []scenario{
		{"TLS", "tls", opens(clientHello)},
		{"HTTP", "foreign http", opens("GET / HTTP/1.1\r\n")},
		{"gRPC", "foreign grpc", opens("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")},
		{"replication", "foreign replication", opens("\x00\x00\x00\x00\x00\x01\xe2\x40")},
		{"anything else", "foreign unknown", opens("stats items\r\n")},
		{"a health check", "hidden probe", func(_ *capt, k *conn) { k.Close() }},
		{"a gap", "oneway, gap lost 100, oneway", func(_ *capt, k *conn) {
			k.Client.Send(notice)
			k.Client.Lose(make([]byte, 100))
			k.Client.Send(notice)
		}},
		{"a header cut off", "oneway, gap snaplen 70", func(_ *capt, k *conn) {
			k.Client.Send(notice)
			frame := notice.Encode()
			k.Client.Hold(frame).SendCut(len(frame) - 70)
		}},
		{"noise", "oneway, malformed, oneway", func(_ *capt, k *conn) {
			k.Client.Send(notice)
			k.Client.Write([]byte("stats items\r\n"))
			k.Client.Send(notice)
		}},
		{"a closed window", "oneway, zero_window", func(c *capt, k *conn) {
			k.Client.Send(notice)
			k.Server.Advertise(0)
			c.Wait(2 * time.Second)
			k.Server.Advertise(1000)
		}},
	})
	play(t, (*capt).Join, []scenario{
		{"a start inside a frame", "gap start 20, oneway", opens(strings.Repeat("x", 20) + string(notice.Encode()))},
		{"refused", "refused 1", func(_ *capt, k *conn) {
			k.Syn()
			k.Server.Reset()
		}},
		{"unreachable", "unreachable 1", func(_ *capt, k *conn) {
			k.Syn()
			k.Unreachable()
		}},
		{"never answered", "timeout 1", func(c *capt, k *conn) {
			k.Syn()
			c.Idle(time.Minute)
		}},
	})
}

func TestOtherAddressesStayOutUntilKnownAsRocketMQs(t *testing.T) {
	refuse := func(c *capt, server string) {
		k := c.Join(wiretest.Client, server)
		k.Syn()
		k.Server.Reset()
	}
	play(t, (*capt).Join, []scenario{
		{"unrelated", "hidden refused 1", func(c *capt, _ *conn) {
			c.Dial("10.0.1.1:40001", elsewhere).Client.Write([]byte(clientHello))
			refuse(c, elsewhere)
		}},
		{"known by a later frame", "tls, oneway", func(c *capt, _ *conn) {
			c.Dial("10.0.1.1:40001", elsewhere).Client.Write([]byte(clientHello))
			c.Dial("10.0.1.1:40002", elsewhere).Client.Send(notice)
		}},
		{"known by a route, with the VIP port", "request, response to 1, refused 1, refused 1", func(c *capt, _ *conn) {
			k := c.Dial(wiretest.Client, wiretest.NameServer)
			k.Client.Send(wiretest.Request(codec.GetRouteInfoByTopic, 1))
			k.Server.Send(wiretest.WithBody(success(1), `{"brokerDatas":[{"brokerAddrs":{0:"`+elsewhere+`"},"brokerName":"broker-a"}]}`))
			refuse(c, elsewhere)
			refuse(c, "10.0.0.99:19998")
		}},
	})
}

func TestRecordsOfUnknownAddressesAreKeptOnlySoMany(t *testing.T) {
	c := wiretest.New()
	for n := range maxPutOffOfEach + 10 {
		c.Dial(wiretest.NthClient(n), elsewhere).Client.Write([]byte(clientHello))
	}
	c.Dial(wiretest.Client, elsewhere).Client.Send(notice)
	if got := collect(t, Options{}, c.Input()); len(got.records) != maxPutOffOfEach+1 || len(got.ended) != maxPutOffOfEach+11 {
		t.Errorf("got %d records and %d connections", len(got.records), len(got.ended))
	}
}

func TestClientBehindALoadBalancerIsKept(t *testing.T) {
	c, k := dial()
	k.Client.Write([]byte("PROXY TCP4 192.0.2.7 10.0.0.21 5555 10911\r\n"))
	k.Client.Send(notice)
	if got := collect(t, Options{}, c.Input()); got.summary() != "oneway" || got.last().Conn.ProxyClient.String() != "192.0.2.7:5555" {
		t.Errorf("got %s from %v", got.summary(), got.last().Conn.ProxyClient)
	}
}

func TestMalformedFrameIsMaskedToo(t *testing.T) {
	c, k := dial()
	k.Client.Send(notice)
	k.Client.Write(bytes.Replace(wiretest.Request(50, 2, "secretKey", "hunter2").Encode(), []byte(":"), []byte("}"), 1))
	if r := collect(t, Options{}, c.Input()).last(); r.Type != record.Malformed || !bytes.Contains(r.Raw(), []byte(`"secretKey":"*******"`)) {
		t.Errorf("got %v %q", r.Type, r.Raw())
	}
}

func TestWarningsNameTheDamageAndItsRemedy(t *testing.T) {
	c, k := dial()
	k.Client.Hold(wiretest.WithBody(notice, make([]byte, 500)).Encode()).SendCut(200)
	k.Client.Lose(make([]byte, 100))
	k.Client.Send(notice, wiretest.WithBody(notice, make([]byte, 5000)))
	oneSided := c.Join("10.0.1.1:40001", wiretest.Broker)
	for range 2 {
		oneSided.Client.Hold(notice.Encode()).Send()
		c.Wait(2 * time.Second)
	}
	c.Add([]byte{0})
	expectWarnings(t, collect(t, Options{MaxFrame: 1000}, c.Input()).report, "1 gap in the streams, 100 bytes", "-B ", "cut to 254 bytes", "-s 0",
		"2 frames shown as incomplete", "1 connection seen in one direction", "1 packet with a cut or broken header", "1 frame above", "--max-frame")
	expectWarnings(t, record.Report{Reassembly: reassembly.Stats{BufferLimit: 2, ConnLimit: 3}}, "gave up 2 unfinished frames", "gave up 3 quiet connections")
}

func TestCaptureWithoutFramesSaysWhatItHeld(t *testing.T) {
	c := wiretest.New()
	if got := collect(t, Options{}, c.Input()).report; !strings.Contains(got.NoTrafficHint().String(), "no packets") {
		t.Errorf("got %q", got.NoTrafficHint().String())
	}
	c.Dial(wiretest.Client, elsewhere).Client.Write([]byte(clientHello))
	c.Idle(0)
	if got := collect(t, Options{}, c.Input()).report; !strings.Contains(got.NoTrafficHint().String(), "6 packets: 5 TCP, 0 UDP, 1 other; connections: 1 tls") {
		t.Errorf("got %q", got.NoTrafficHint().String())
	}
}

type failing struct{ each }

func (failing) Progress(*record.Report) error { return io.ErrClosedPipe }

func TestRunStopsWhenAsked(t *testing.T) {
	c, k := dial()
	for range 3000 {
		k.Client.Send(notice)
	}
	records := 0
	count := each(func(*record.Record) { records++ })
	if report := run(t, Options{Enough: func() bool { return records == 2 }}, count, c.Input()); records != 2 || !report.Final {
		t.Errorf("got %d records and %+v", records, report)
	}
	if report, err := Run(context.Background(), c.Source(t), Options{}, failing{count}); !errors.Is(err, io.ErrClosedPipe) || report.Frames == 3000 {
		t.Errorf("got %v after %d frames", err, report.Frames)
	}
}

func TestReplicationLinkJoinedLateIsNamedAndFollowed(t *testing.T) {
	c := wiretest.New()
	link := c.Join("10.0.0.2:40000", "10.0.0.1:10912")
	for n := range uint64(8) {
		offset := 4096 + 100*n
		transfer := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, offset), 100)
		link.Server.Write(append(transfer, make([]byte, 100)...))
		link.Client.Write(binary.BigEndian.AppendUint64(nil, offset+100))
	}
	var got follower
	run(t, Options{}, &got, c.Input())
	if got.summary() != "foreign replication" || got.latest.Confirmed != 4896 || got.latest.Conn.Client.Port() != 40000 {
		t.Errorf("got %q and %+v", got.summary(), got.latest)
	}
}

type follower struct {
	collected
	latest record.Replica
}

func (f *follower) Replicated(replica *record.Replica) { f.latest = *replica }
