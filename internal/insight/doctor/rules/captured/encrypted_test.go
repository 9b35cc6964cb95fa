package captured_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/captured"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestEncrypted(t *testing.T) {
	Tell(t, captured.Encrypted, []Story{
		{Name: "at a broker", Want: "info encrypted", Says: "1 connection from 10.0.1.1", Play: func(s *Scene) { s.Greet(App1, BrokerA, ClientHello, ServerHello) }},
		{Name: "at a web server", Play: func(s *Scene) { s.Greet(App1, "10.0.0.21:443", ClientHello, ServerHello) }},
	})
}
