package trace

import (
	"fmt"
	"net/netip"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/names"
	"rmqsniff/internal/record"
)

// position is a place in a broker's queues.
type position struct {
	topic           string
	queueID, offset int64
	// popRetry is set in a pop group's retry queue, whose messages still name their first topic.
	popRetry bool
}

// place is where a copy of the message is stored: its queue, or a group's retry queue.
type place struct {
	position
	broker          string
	server          netip.AddrPort
	commitLogOffset int64 // record.NoOffset until a delivery gives it
	reconsumeTimes  int64
	readers         []*reader
	// unknownReaders are the clients that got it by a request from before the capture.
	unknownReaders []netip.Addr
}

// notDelivered is the reconsumeTimes of a copy whose delivery is not in the capture.
const notDelivered = -1

// reader is a group that got a copy, or went past it.
type reader struct {
	group             string
	delivered, popped bool
	deliveredAt       capture.Time
	doneIn            int64 // the record in which it acknowledged, or committed past; or 0
	sentBack, dead    bool
	// overdue is its latest commit that stops short of the copy, long after the delivery.
	overdue *Step
}

func (r *reader) isDone() bool { return r.doneIn != 0 }

// placeAt returns the copy at a position on r's broker, which it notes if it is new.
func (s *story) placeAt(r *record.Record, at position) *place {
	for _, p := range s.places {
		if p.position == at && p.isOnBrokerOf(r) {
			return p
		}
	}
	p := &place{position: at, broker: r.Broker, server: r.Conn.Server, commitLogOffset: record.NoOffset}
	if len(s.places) < maxSteps {
		s.places = append(s.places, p)
	}
	return p
}

// isOnBrokerOf reports whether r is with the broker that has the copy, on either of its ports.
func (p *place) isOnBrokerOf(r *record.Record) bool {
	if p.broker != "" && r.Broker != "" {
		return p.broker == r.Broker
	}
	distance := int(p.server.Port()) - int(r.Conn.Server.Port())
	samePorts := distance == 0 || distance == names.VIPDistance || distance == -names.VIPDistance
	return samePorts && p.server.Addr() == r.Conn.Server.Addr()
}

// readerOf returns a group's dealings with the copy, which it notes if they are new.
func (p *place) readerOf(group string) *reader {
	for _, r := range p.readers {
		if r.group == group {
			return r
		}
	}
	r := &reader{group: group}
	if len(p.readers) < maxSteps {
		p.readers = append(p.readers, r)
	}
	return r
}

func (p position) String() string {
	if p.popRetry && !strings.HasPrefix(p.topic, codec.RetryPrefix) {
		return fmt.Sprintf("the retry queue of %s @%d", p.topic, p.offset)
	}
	return fmt.Sprintf("%s q%d @%d", p.topic, p.queueID, p.offset)
}
