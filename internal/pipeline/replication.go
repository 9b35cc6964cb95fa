package pipeline

import (
	"rmqsniff/internal/names"
	"rmqsniff/internal/protocol/replication"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// newReplicationConsumer reads a replication link for the sinks that follow such links.
func (p *pipeline) newReplicationConsumer(link *reassembly.Link) reassembly.Consumer {
	var progress replication.Progress
	return replication.NewConsumer(link, func(link *reassembly.Link, message replication.Message) {
		progress.Add(message)
		streamOf(link).replicated(message, progress)
	})
}

func (s *stream) replicated(message replication.Message, progress replication.Progress) {
	p := s.pipeline
	follower, follows := p.sink.(record.ReplicaSink)
	if !follows {
		return
	}
	slave := message.Side
	if !message.FromSlave {
		slave = slave.Peer()
	}
	s.setClientSide(slave)
	s.refresh()
	s.refreshNames()
	p.replica = record.Replica{
		Conn:        s.conn,
		Broker:      p.servers.brokerAt(shifted(s.conn.Server, -names.ReplicationDistance)),
		Time:        message.Time,
		FromSlave:   message.FromSlave,
		Sent:        progress.Sent,
		SentAt:      progress.SentAt,
		Confirmed:   progress.Confirmed,
		ConfirmedAt: progress.ConfirmedAt,
	}
	follower.Replicated(&p.replica)
}
