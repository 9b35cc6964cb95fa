package doctor

import (
	"time"

	"rmqsniff/internal/record"
)

// tally counts the traffic on which the checks rest.
type tally struct {
	answers      int64 // to requests that are not polls
	slowest      time.Duration
	stored       int64 // sends
	refused      int64 // sends
	routes       int64
	notFound     names // the topics that a look-up did not find
	deliveries   int64
	withBornTime int64 // sends
	// deadPeers counts the connections that are seen in one direction because the other end has gone.
	deadPeers int64
}

func watchTally(d *Doctor) {
	t := &d.tally
	d.onAnyResponse(t.answered)
	d.onEnded(t.ended)
}

func (t *tally) answered(r *record.Record) {
	if r.Request == nil || r.FromClient {
		return
	}
	if !isPoll(r) {
		took, _ := r.Elapsed()
		t.answers++
		t.slowest = max(t.slowest, took)
	}
	action := r.Op.Action
	switch {
	case action == record.QueryRoute:
		t.routes++
		if r.Status == record.Error {
			t.notFound.add(r.Topic)
		}
	case r.Relayed:
	case action == record.Send && r.Status == record.Error:
		t.refused++
	case action == record.Send:
		t.stored++
	case r.IsDelivery():
		t.deliveries++
	}
}

// ended tells a capture of one direction from a peer that is gone. Only to the latter does TCP keep sending again.
func (t *tally) ended(conn *record.Conn) {
	const minResends = 2
	clientIsGone := conn.FromClient.Packets == 0 && conn.FromServer.Retransmissions >= minResends
	serverIsGone := conn.FromServer.Packets == 0 && conn.FromClient.Retransmissions >= minResends
	if conn.Frames > 0 && (clientIsGone || serverIsGone) {
		t.deadPeers++
	}
}

// oneSided counts the connections of which the capture lacks one direction.
func (d *Doctor) oneSided() int64 { return max(0, d.run.Reassembly.OneSided-d.tally.deadPeers) }
