// Package doctortest writes traffic for the doctor's rules, and checks what they say of it.
package doctortest

import (
	"fmt"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

const (
	App1, App2, App3 = "10.0.1.1", "10.0.1.2", "10.0.1.3"
	BrokerA, BrokerB = wiretest.Broker, "10.0.0.22:10911"
	NameServer       = wiretest.NameServer
)

// Scene is a synthetic capture, written in exchanges.
type Scene struct {
	*wiretest.Capture
	ports int
}

func NewScene() *Scene { return &Scene{Capture: wiretest.New()} }

// Link is a connection that numbers its requests.
type Link struct {
	*wiretest.Conn
	Scene  *Scene
	opaque int32
}

// Resume returns a connection whose handshake is not, or not yet, in the capture.
func (s *Scene) Resume(host, server string) *Link {
	s.ports++
	return &Link{Conn: s.Join(fmt.Sprint(host, ":", 40000+s.ports%20000), server), Scene: s}
}

func (s *Scene) Connect(host, server string) *Link {
	l := s.Resume(host, server)
	l.Syn()
	l.Accept()
	return l
}

// Refuse adds n attempts to connect, a second apart, that are reset.
func (s *Scene) Refuse(n int, host, server string) {
	s.Every(time.Second, n, func(int) {
		l := s.Resume(host, server)
		l.Syn()
		l.Server.Reset()
	})
}

func (s *Scene) Every(pause time.Duration, n int, step func(i int)) {
	for i := range n {
		step(i)
		s.Wait(pause)
	}
}

// Next gives a request the next opaque, and encodes it.
func (l *Link) Next(request codec.Draft) []byte {
	l.opaque++
	request.Opaque = l.opaque
	return request.Encode()
}

func (l *Link) Ask(request codec.Draft) *Link {
	l.Client.Write(l.Next(request))
	return l
}

func (l *Link) Wait(d time.Duration) *Link {
	l.Scene.Wait(d)
	return l
}

// Answer responds to the latest request.
func (l *Link) Answer(response codec.Draft) *Link {
	response.Opaque = l.opaque
	l.Server.Send(response)
	return l
}

func (l *Link) Call(request, response codec.Draft) *Link { return l.Ask(request).Answer(response) }

// Works adds an exchange that shows the server to be a broker in good health.
func (l *Link) Works() *Link { return l.Call(Send("orders"), OK()) }
