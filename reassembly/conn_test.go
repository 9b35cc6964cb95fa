package reassembly

import (
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
)

func TestFailedAndClosedConnectionsAreReported(t *testing.T) {
	play(t, (*capt).Join, []scenario{
		{"refused", "refused 1", func(_ *capt, k *conn) {
			k.Syn()
			k.Server.Reset()
		}},
		{"unreachable", "unreachable 1", func(_ *capt, k *conn) {
			k.Syn()
			k.Unreachable()
		}},
		{"never answered", "timeout 2", func(c *capt, k *conn) {
			k.Syn()
			c.Wait(time.Second)
			k.Syn()
			c.Idle(time.Minute)
		}},
		{"not answered yet when the capture ends", "", func(_ *capt, k *conn) { k.Syn() }},
		{"answered at the second try", "frame 1", func(c *capt, k *conn) {
			k.Syn()
			c.Wait(time.Second)
			k.Syn()
			k.Accept()
			k.Client.Write(request(1, 200))
			c.Idle(time.Minute)
		}},
		{"closed", "frame 1, closed", func(_ *capt, k *conn) {
			k.Client.Write(request(1, 200))
			k.Close()
		}},
		{"answered after the client's FIN", "frame 1, closed, frame 2", func(_ *capt, k *conn) {
			k.Client.Write(request(1, 200))
			k.Client.Fin()
			k.Server.Write(response(2, 200))
		}},
		{"a FIN that overtook data", "frame 1, frame 2, closed", func(_ *capt, k *conn) {
			k.Client.Write(request(1, 200))
			late := k.Client.Hold(request(2, 200))
			k.Server.Silent = true
			k.Client.Fin()
			late.Send()
		}},
		{"reset inside a frame", "part 1, reset", func(_ *capt, k *conn) {
			k.Client.Write(request(1, 200)[:150])
			k.Client.Reset()
		}},
	})
}

func TestReusedPortsBeginAnotherConnection(t *testing.T) {
	for name, between := range map[string]func(*conn){"after a close": (*conn).Close, "with no close seen": func(*conn) {}} {
		t.Run(name, func(t *testing.T) {
			c, k := dial()
			k.Client.Write(request(1, 200))
			between(k)
			c.Dial(wiretest.Client, wiretest.Broker).Client.Write(request(2, 200))
			if r := assemble(t, c, Config{}); len(r.conns) != 2 || len(r.frames) != 2 || r.stats.Gaps != 0 {
				t.Errorf("got %d connections and %v, want two with a frame each", len(r.conns), r.log)
			}
		})
	}
}

func TestOtherProtocolsGiveNoFrames(t *testing.T) {
	for _, test := range []struct {
		opening string
		want    Protocol
	}{
		{"\x16\x03\x01\x02\x00\x01\x00\x01\xfc", TLS},
		{"GET /metrics HTTP/1.1\r\n", HTTP},
		{"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", HTTP2},
		{"\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x04\x00\x10\x00\x00", HTTP2},
		{"\x00\x00\x00\x00\x00\x01\xe2\x40", Replication},
		{"\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02", Replication},
		{"SSH-2.0-OpenSSH_9.6\r\n", Other},
		{"PROXY TCP4 192.0.2.7 10.0.0.21 5555 10911\r\n\x16\x03\x01\x02\x00\x01\x00\x01", TLS},
	} {
		t.Run(test.want.String(), func(t *testing.T) {
			c, k := dial()
			k.Client.Write([]byte(test.opening))
			k.Server.Write(join([]byte("a payload that holds "), request(1, 200)))
			r := assemble(t, c, Config{})
			if r.expect(t, "foreign"); r.conns[0].Protocol != test.want || r.stats.Protocols[test.want] != 1 {
				t.Errorf("got %v, counted as %v", r.conns[0].Protocol, r.stats.Protocols)
			}
		})
	}
}

func TestTLSIsRecognisedMidStream(t *testing.T) {
	c := wiretest.New()
	c.Join(wiretest.Client, wiretest.Broker).Client.Write([]byte("\x17\x03\x03\x00\x20" + strings.Repeat("\xa5", 32)))
	if r := assemble(t, c, Config{}); r.conns[0].Protocol != TLS {
		t.Errorf("got %v", r.conns[0].Protocol)
	}
}

func TestProxyHeaderIsSkippedAndItsClientKept(t *testing.T) {
	for name, test := range map[string]struct{ header, client string }{
		"v1":         {"PROXY TCP4 192.0.2.7 10.0.0.21 5555 10911\r\n", "192.0.2.7:5555"},
		"v1 IPv6":    {"PROXY TCP6 2001:db8::7 fd00::21 5555 10911\r\n", "[2001:db8::7]:5555"},
		"v1 unknown": {"PROXY UNKNOWN\r\n", "invalid AddrPort"},
		"v2":         {proxyV2 + "\x21\x11\x00\x10\xc0\x00\x02\x07\x0a\x00\x00\x15\x15\xb3\x2a\x9f\x04\x00\x01\x00", "192.0.2.7:5555"},
		"v2 local":   {proxyV2 + "\x20\x00\x00\x00", "invalid AddrPort"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{1, 1448} {
				c, k := dial()
				send(k.Client.Hold(join([]byte(test.header), request(1, 200))).Split(size)...)
				r := assemble(t, c, Config{})
				if r.expect(t, "frame 1"); r.conns[0].ProxyClient.String() != test.client || r.frames[0].Offset != int64(len(test.header)) {
					t.Errorf("in segments of %d: client %v, frame at %d", size, r.conns[0].ProxyClient, r.frames[0].Offset)
				}
			}
		})
	}
}

func TestRetransmissionsAreToldFromCopies(t *testing.T) {
	c, k := dial()
	s := k.Client.Hold(request(1, 200))
	s.Send()
	c.Wait(200 * time.Millisecond)
	s.Send()
	reordered := k.Client.Hold(request(2, 200)).Split(100)
	send(reordered[1], reordered[0])
	packets := c.Packets
	c.Packets = nil
	for _, p := range packets {
		c.Packets = append(c.Packets, p, p)
	}
	r := assemble(t, c, Config{})
	r.expect(t, "frame 1, frame 2")
	if h := r.conns[0].Health(client); h.Retransmissions != 1 || h.Bytes != 400 || h.Packets != 6 || r.stats.Copies != int64(len(packets)) {
		t.Errorf("got %+v and %d copies, want 1 retransmission, 400 bytes, 6 packets and %d copies", h, r.stats.Copies, len(packets))
	}
}

func TestCopiesRewrittenByNATAreOneConnection(t *testing.T) {
	c, k := dial()
	k.Client.Write(request(1, 200))
	k.Server.Write(response(2, 200))
	packets := c.Packets
	c.Packets = nil
	for _, p := range packets {
		inside := p
		inside.Data = []byte(strings.Replace(string(p.Data), "\x0a\x00\x00\x15", "\xac\x11\x00\x02", 1))
		c.Packets = append(c.Packets, p, inside)
	}
	r := assemble(t, c, Config{})
	r.expect(t, "frame 1, frame 2")
	if len(r.conns) != 1 || r.conns[0].Ends[server].String() != wiretest.Broker || r.conns[0].Health(client).Retransmissions != 0 {
		t.Errorf("got %d connections, the first %v", len(r.conns), r.conns[0].Ends)
	}
}

func TestHandshakeIsTimed(t *testing.T) {
	c := wiretest.New()
	c.Step = 0
	k := c.Join(wiretest.Client, wiretest.Broker)
	k.Syn()
	c.Wait(30 * time.Millisecond)
	k.Accept()
	k.Client.Write(request(1, 200))
	if got := assemble(t, c, Config{}).conns[0]; !got.Dialled || got.Dialer != client || got.Handshake != 30*time.Millisecond {
		t.Errorf("got dialled %v by %d in %v", got.Dialled, got.Dialer, got.Handshake)
	}
}

func TestZeroWindowsAreCountedAndLongOnesReported(t *testing.T) {
	c, k := dial()
	c.Step = 0
	k.Client.Write(request(1, 200))
	for _, closed := range []time.Duration{10 * time.Millisecond, 2 * time.Second} {
		k.Server.Advertise(0)
		c.Wait(closed)
		k.Server.Advertise(1000)
	}
	r := assemble(t, c, Config{})
	r.expect(t, "frame 1, stalled")
	if h, e := r.conns[0].Health(server), r.events[0]; h.ZeroWindows != 2 || h.LongestStall != 2*time.Second || e.Side != server || e.Duration != 2*time.Second {
		t.Errorf("got %+v and %+v", h, e)
	}
}

func TestSegmentsArePlacedInTheirStreams(t *testing.T) {
	c, k := dial()
	s := k.Client.Hold(request(1, 300)).Split(100)
	send(s[0], s[2], s[1])
	k.Server.Write(response(1, 200))
	var got []Place
	assemble(t, c, Config{Placed: func(s *capture.Segment, p Place) {
		if len(s.Payload) > 0 {
			got = append(got, Place{Conn: p.Conn, Side: p.Side, Offset: p.Offset})
		}
	}})
	if want := []Place{{Conn: 1, Side: client}, {Conn: 1, Side: client, Offset: 200}, {Conn: 1, Side: client, Offset: 100}, {Conn: 1, Side: server}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
