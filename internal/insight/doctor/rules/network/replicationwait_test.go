package network_test

import (
	"encoding/binary"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

// replicates plays n sends. The slave reports each after one wait, and the master answers after another.
func replicates(n int, untilReport, untilAnswer time.Duration) func(*Scene) {
	return func(s *Scene) {
		m, l := newMirror(s), s.Connect(App1, BrokerA)
		s.Every(100*time.Millisecond, n, func(i int) {
			l.Ask(Send("orders"))
			m.transfer()
			s.Wait(min(untilReport, untilAnswer))
			if untilAnswer < untilReport {
				l.Answer(StoredAt(i)).Wait(untilReport - untilAnswer)
				m.report()
				return
			}
			m.report()
			l.Wait(untilAnswer - untilReport).Answer(StoredAt(i))
		})
	}
}

func TestReplicationWait(t *testing.T) {
	Tell(t, network.ReplicationWait, []Story{
		{Name: "slave stops", Want: "error replication-wait", Says: "Slave 10.0.0.23 holds up its master", Play: func(s *Scene) {
			m := newMirror(s)
			s.Every(0, 3, func(int) {
				l := s.Connect(App1, BrokerA).Ask(Send("orders"))
				m.transfer()
				l.Wait(3 * time.Second).Close()
			})
		}},
		{Name: "slave times out", Want: "warning replication-wait, warning weak-durability", Play: func(s *Scene) {
			m, l := newMirror(s), s.Connect(App1, BrokerA).Ask(Send("orders"))
			m.transfer()
			l.Wait(2 * time.Second).Answer(Refused(codec.FlushSlaveTimeout, ""))
		}},
		{Name: "slow link", Want: "warning replication-wait", Says: "60 sends to orders", Play: replicates(60, 400*time.Millisecond, 401*time.Millisecond)},
		{Name: "asynchronous master", Play: replicates(10, 2*time.Second, time.Millisecond)},
		{Name: "slow disk on the master", Want: "warning slow-response", Play: replicates(3, time.Millisecond, 2*time.Second)},
	})
}

// mirror is a classic replication link.
type mirror struct {
	*Link
	offset uint64
}

func newMirror(s *Scene) *mirror {
	m := &mirror{Link: s.Connect(Slave, ReplicationPort), offset: 1 << 20}
	for range 3 {
		m.report()
		m.transfer()
	}
	m.report()
	return m
}

func (m *mirror) report() { m.Client.Write(binary.BigEndian.AppendUint64(nil, m.offset)) }

func (m *mirror) transfer() {
	const size = 200
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, m.offset), size)
	m.Server.Write(append(header, make([]byte, size)...))
	m.offset += size
}

// From 20 s on, the link to a synchronous 5.3.3 slave takes 60 ms each way.
func TestALinkThatIsMerelySlow(t *testing.T) {
	TellRecorded(t, network.ReplicationWait, "slave-slow-link", "throttled")
}
