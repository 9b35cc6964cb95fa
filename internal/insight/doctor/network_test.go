package doctor

import (
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

const (
	clientHello = "\x16\x03\x01\x00\x2f\x01\x00\x00\x2b\x03\x03" + "0123456789abcdef0123456789abcdef" + "\x00\x00\x02\x13\x01\x01\x00\x00\x00"
	serverHello = "\x16\x03\x03\x00\x04\x02\x00\x00\x00"
	httpGet     = "GET /health HTTP/1.1\r\nHost: broker\r\n\r\n"
	grpcPreface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
)

// greet opens a connection with those bytes. The server sends its reply, if any, and closes.
func (s *scene) greet(host, server, opening, reply string) {
	l := s.dial(host, server)
	l.Client.Write([]byte(opening))
	l.Server.Write([]byte(reply))
	l.Server.Fin()
	l.Client.Fin()
	s.Wait(time.Second)
}

// retransmit sends a request that many times, and nothing acknowledges it.
func (l *link) retransmit(n int, pause time.Duration) *link {
	segment := l.Client.Hold(l.next(send("orders")))
	l.scene.every(pause, n, func(int) { segment.Send() })
	return l
}

func resendsAnswer(n int, pause time.Duration) func(*scene) {
	return func(s *scene) {
		l := s.dial(app1, brokerA).ask(send("orders"))
		segment := l.Server.Hold(wiretest.Response(codec.Success, 1).Encode())
		s.every(pause, 1+n, func(int) { segment.Send() })
		l.Client.Ack()
		l.works()
	}
}

// stall keeps the client's window closed for that long.
func (l *link) stall(d time.Duration) {
	l.Client.Advertise(0)
	l.wait(d).Client.Advertise(0xffff)
}

// closesAfterLarge plays three connections that each close after one large delivery.
func closesAfterLarge(offset func(i int) int) func(*scene) {
	return func(s *scene) {
		s.every(3*time.Second, 3, func(i int) {
			large := message("orders", offset(i))
			large.Body = make([]byte, 20_000)
			s.dial(app1, brokerA).call(pull("orders", offset(i)), deliver(offset(i)+1, large)).Close()
		})
	}
}

// mastersInTurn plays a refresh of a route for each address.
func mastersInTurn(addresses ...string) func(*scene) {
	return func(s *scene) {
		l := s.dial(app1, nameServer)
		s.every(30*time.Second, len(addresses), func(i int) { l.call(lookUp("orders"), route(addresses[i], 6)) })
	}
}

var networkStories = map[string][]story{
	"slow-response": {
		{"late answer", "warning slow-response", "10.0.0.21:10911 kept 1 of 2 requests waiting for 1 s or more, at worst 1.50 s", func(s *scene) {
			s.dial(app1, brokerA).works().ask(send("orders")).wait(1500 * time.Millisecond).answer(ok())
		}},
		{"client gives up", "error slow-response", "1 request got no answer", func(s *scene) {
			s.dial(app1, brokerA).works().ask(send("orders")).wait(3 * time.Second).Close()
		}},
		{"open when the capture ends", "error slow-response", "at worst 4.00 s", func(s *scene) {
			s.dial(app1, brokerA).works().ask(send("orders")).wait(4 * time.Second)
			s.dial(app2, nameServer)
		}},
		{"capture ends before the answer is due", "", "", func(s *scene) {
			s.dial(app1, brokerA).works().ask(send("orders"))
			s.Idle(2 * time.Second)
		}},
		{"two ports of a proxy, with the clients on its host", "warning slow-response, warning slow-response", "", func(s *scene) {
			for _, proxy := range []string{"10.0.0.30:8080", "10.0.0.30:8081"} {
				l := s.dial("10.0.0.30", proxy).call(lookUp("orders"), route(proxy, 6))
				l.ask(send("orders")).wait(1500 * time.Millisecond).answer(ok())
			}
		}},
		{"just in time", "", "", func(s *scene) {
			s.dial(app1, brokerA).ask(send("orders")).wait(900 * time.Millisecond).answer(ok())
		}},
		{"held pull", "", "", func(s *scene) {
			s.dial(app1, brokerA).ask(pull("orders", 0)).wait(15 * time.Second).answer(refused(codec.PullNotFound, ""))
		}},
		{"notice that a proxy relays without the one-way bit", "", "", func(s *scene) {
			s.dial(app1, brokerA).works().Server.Send(request(codec.NotifyConsumerIdsChanged, "consumerGroup", "billing"))
			s.Idle(time.Minute)
		}},
		{"answer in a gap", "info capture-loss", "", func(s *scene) {
			l := s.dial(app1, brokerA).works().ask(send("orders"))
			l.Server.Lose(ok().Encode())
			l.wait(5 * time.Second).works().Close()
		}},
		{"rest of the connection not captured", "", "", func(s *scene) {
			s.dial(app1, brokerA).works().ask(send("orders")).wait(10 * time.Second)
			s.dial(app2, brokerA).works()
		}},
	},
	"network-loss": {
		{"slow retransmissions", "warning network-loss", "between 10.0.1.1 and broker 10.0.0.21:10911", func(s *scene) {
			l := s.dial(app1, brokerA).works().retransmit(4, 400*time.Millisecond)
			l.Server.Ack()
			l.answer(ok())
		}},
		{"and a freeze", "warning slow-response, warning network-loss", "at worst 1.60 s", func(s *scene) {
			l := s.dial(app1, brokerA).ask(send("orders")).wait(1500*time.Millisecond).answer(ok()).retransmit(4, 400*time.Millisecond)
			l.Server.Ack()
			l.answer(ok())
		}},
		{"black hole", "error network-loss", "1 request never got through", func(s *scene) {
			s.dial(app1, brokerA).works().retransmit(5, time.Second)
		}},
		{"black hole for large packets", "error network-loss", "an MTU black hole", func(s *scene) {
			l := s.dial(app1, brokerA).works()
			parts := l.Client.Hold(l.next(wiretest.WithBody(send("orders"), make([]byte, 2000)))).Split(1448)
			parts[0].Send()
			parts[1].Send()
			s.every(time.Second, 4, func(int) { parts[0].Send() })
		}},
		{"answer lost beyond the capture", "warning network-loss", "had to send 1 answer again, up to 4 times", resendsAnswer(4, 500*time.Millisecond)},
		{"answer sent again twice", "", "", resendsAnswer(2, 500*time.Millisecond)},
		{"broker cut off altogether", "error broker-unreachable", "", func(s *scene) {
			s.dial(app1, brokerA).works().retransmit(5, time.Second)
			s.refuse(3, app1, brokerA)
		}},
		{"quick retransmissions", "", "", func(s *scene) {
			l := s.dial(app1, brokerA).works().retransmit(3, 50*time.Millisecond)
			l.Server.Ack()
			l.answer(ok())
		}},
	},
	"slow-reader": {
		{"closed window", "warning slow-reader", "Client 10.0.1.1:40001 stopped reading", func(s *scene) {
			s.dial(app1, brokerA).works().stall(2 * time.Second)
		}},
		{"closed for a moment", "", "", func(s *scene) { s.dial(app1, brokerA).works().stall(300 * time.Millisecond) }},
	},
	"broker-unreachable": {
		{"route comes later", "error broker-unreachable", "broker-a (172.17.0.2:7000) cannot be reached from 10.0.1.1: 3 SYNs", func(s *scene) {
			s.refuse(3, app1, "172.17.0.2:7000")
			s.dial(app1, nameServer).call(lookUp("orders"), route("172.17.0.2:7000", 6))
		}},
		{"ICMP from a container's address", "error broker-unreachable", "looks like a Docker container's own", func(s *scene) {
			s.dial(app1, nameServer).call(lookUp("orders"), route("172.17.0.2:10911", 6))
			s.every(time.Second, 3, func(int) {
				l := s.join(app1, "172.17.0.2:10911")
				l.Syn()
				l.Unreachable()
			})
		}},
		{"restart", "info broker-unreachable", "It answered again", func(s *scene) {
			s.dial(app1, brokerA).works().Close()
			s.refuse(8, app1, brokerA)
			s.dial(app1, brokerA).works()
		}},
		{"restart seen only in handshakes", "info broker-unreachable", "It answered again", func(s *scene) {
			s.refuse(8, app1, brokerA)
			s.dial(app1, brokerA)
		}},
		{"two failures", "", "", func(s *scene) { s.refuse(2, app1, brokerA) }},
		{"somebody else's server", "", "", func(s *scene) { s.refuse(9, app1, "10.0.0.21:5432") }},
	},
	"vip-port-blocked": {
		{"main port works", "error vip-port-blocked", "10.0.0.21:10909", func(s *scene) {
			s.refuse(3, app1, "10.0.0.21:10909")
			s.dial(app1, brokerA).works()
		}},
		{"both ports down", "error broker-unreachable", "10.0.0.21:10911", func(s *scene) {
			s.refuse(3, app1, "10.0.0.21:10909")
			s.refuse(3, app1, brokerA)
		}},
	},
	"nameserver-down": {
		{"refused", "error nameserver-down", "Name server 10.0.0.10:9876 cannot be reached", func(s *scene) { s.refuse(3, app1, nameServer) }},
		{"one of two", "warning nameserver-down", "10.0.0.11:9876 still answers", func(s *scene) {
			s.refuse(3, app1, nameServer)
			s.dial(app1, "10.0.0.11:9876").call(lookUp("orders"), route(brokerA, 6))
		}},
		{"hung", "error nameserver-down", "10.0.0.10:9876 hangs", func(s *scene) {
			s.every(time.Second, 2, func(int) { s.dial(app1, nameServer).ask(lookUp("orders")).wait(3 * time.Second).Close() })
		}},
		{"idle link closed", "", "", func(s *scene) {
			s.dial(app1, nameServer).call(lookUp("orders"), route(brokerA, 6)).wait(2 * time.Minute).Server.Fin()
		}},
	},
	"connection-dropped": {
		{"closed on a send", "error connection-dropped", "10.0.0.21:10911 closed 1 connection from 10.0.1.1", func(s *scene) {
			s.dial(app1, brokerA).works().ask(send("orders")).Server.Fin()
		}},
		{"reset after a silence", "error connection-dropped", "points at a firewall", func(s *scene) {
			s.dial(app1, brokerA).works().wait(25*time.Second).retransmit(1, 0).Server.Reset()
		}},
		{"client closes first", "", "", func(s *scene) { s.dial(app1, brokerA).works().ask(send("orders")).Close() }},
		{"only a poll is open", "", "", func(s *scene) { s.dial(app1, brokerA).works().ask(pull("orders", 0)).Server.Fin() }},
	},
	"delivery-refused": {
		{"same offset", "error delivery-refused", "offset 7 of queue 0", closesAfterLarge(func(int) int { return 7 })},
		{"a job that reads on each time", "", "", closesAfterLarge(func(i int) int { return i })},
	},
	"broker-name-clash": {
		{"back and forth", "error broker-name-clash", "changed hands 3 times", mastersInTurn(brokerA, brokerB, brokerA, brokerB)},
		{"moved, and moved back", "", "", mastersInTurn(brokerA, brokerB, brokerB, brokerA)},
	},
	"wrong-protocol": {
		{"HTTP", "warning wrong-protocol", "10.0.1.2 speaks HTTP to broker 10.0.0.21:10911", func(s *scene) { s.greet(app2, brokerA, httpGet, "") }},
		{"gRPC at a name server", "warning wrong-protocol", "gRPC", func(s *scene) { s.greet(app2, nameServer, grpcPreface, "") }},
		{"gRPC at a proxy", "", "", func(s *scene) {
			s.dial(app1, "10.0.0.30:8080").works()
			s.greet(app2, "10.0.0.30:8080", grpcPreface, "\x00\x00\x00\x04\x00\x00\x00\x00\x00")
		}},
		{"somebody else's server", "", "", func(s *scene) { s.greet(app2, "10.0.0.21:80", httpGet, "") }},
	},
	"tls-mismatch": {
		{"server without TLS", "error tls-mismatch, info encrypted", "10.0.1.1 uses TLS, but broker 10.0.0.21:10911 does not", func(s *scene) {
			s.every(0, 2, func(int) { s.greet(app1, brokerA, clientHello, "") })
		}},
		{"server that enforces TLS", "error tls-mismatch, info encrypted", "10.0.1.1 does not use TLS", func(s *scene) {
			s.greet(app2, brokerA, clientHello, serverHello)
			s.every(0, 2, func(int) { s.greet(app1, brokerA, string(send("orders").Encode()), "") })
		}},
		{"one failure", "info encrypted", "", func(s *scene) { s.greet(app1, brokerA, clientHello, "") }},
		{"both kinds served", "info encrypted", "", func(s *scene) {
			s.every(0, 2, func(int) { s.greet(app2, brokerA, clientHello, serverHello) })
			s.dial(app1, brokerA).works()
		}},
	},
}

var captureStories = map[string][]story{
	"health-checks": {
		{"regular", "info health-checks", "5 connections from 10.0.1.3", func(s *scene) {
			s.every(5*time.Second, 5, func(int) { s.dial(app3, brokerA).Close() })
		}},
		{"one", "", "", func(s *scene) { s.dial(app3, brokerA).Close() }},
	},
	"encrypted": {
		{"at a broker", "info encrypted", "1 connection from 10.0.1.1", func(s *scene) { s.greet(app1, brokerA, clientHello, serverHello) }},
		{"at a web server", "", "", func(s *scene) { s.greet(app1, "10.0.0.21:443", clientHello, serverHello) }},
	},
	"capture-loss": {
		{"short snap length", "info capture-loss", "cut", func(s *scene) {
			l := s.dial(app1, brokerA).works()
			frame := l.next(send("orders"))
			l.Client.Hold(frame).SendCut(len(frame) - 2)
			l.answer(ok())
		}},
		{"one direction", "info capture-loss", "one direction only", func(s *scene) {
			l := s.join(app1, brokerA)
			l.Server.Silent = true
			s.every(5*time.Second, 10, func(int) { l.ask(send("orders")) })
		}},
		{"start inside a frame", "", "", func(s *scene) {
			l := s.join(app1, brokerA)
			l.Client.Write(send("orders").Encode()[30:])
			l.works().works()
		}},
	},
}
