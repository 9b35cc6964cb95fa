package pipeline

import (
	"cmp"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// This file says which host a record is from, where other hosts capture.

// maxHostFlows needs only to cover the connections between a packet and its record.
const maxHostFlows = 1 << 14

// noteHost remembers which host times a segment's connection.
func (p *pipeline) noteHost(segment *capture.Segment) {
	hosts := p.report.Capture.Hosts
	if len(hosts) > 0 && !segment.Copy {
		flow, _ := segment.Flow()
		p.hosts.Put(flow, hosts[segment.Origin])
	}
}

func (s *stream) refreshHost() {
	if len(s.pipeline.report.Capture.Hosts) > 0 {
		host, _ := s.pipeline.hosts.Get(s.tcp.Ends)
		s.conn.Host = cmp.Or(host, s.conn.Host)
	}
}

func (p *pipeline) hostOf(conn *record.Conn) string { return cmp.Or(conn.Host, p.options.Host) }
