package grpc_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"rmqsniff/internal/protocol/grpc"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/recordtest"
)

// askEverything asks a record all that a sink may, and checks that its places lie in its bytes.
func askEverything(t *testing.T, r *record.Record) string {
	for i := range r.Messages() {
		m := &r.Messages()[i]
		if m.Span.Start < 0 || int(m.Span.End) > len(r.Raw()) || m.BodySpan.End > m.Span.End {
			t.Errorf("a message is at %v with its body at %v, in %d bytes", m.Span, m.BodySpan, len(r.Raw()))
		}
	}
	if len(r.BodyBytes()) > r.BodySize() || int(r.Outline().BodySpan.End) > len(r.Raw()) {
		t.Errorf("got %d bytes of a body of %d", len(r.BodyBytes()), r.BodySize())
	}
	route, _ := r.Route()
	lease, _ := r.Lease()
	placement, _ := r.StoredAt(1)
	return fmt.Sprint(line(r), messagesOf(r), r.Headers(), r.Structure(), r.BodyError(), r.RawBody(), r.Remark(),
		r.Sending(), r.StoredCount(), placement, lease, r.Acks(), r.Returned(), r.TransactionEnd(), r.Recalled(),
		r.Consumers(), route, r.Refusal().Reason)
}

// FuzzConnection gives both ends any frames. A good call that follows them after a gap is still read.
func FuzzConnection(f *testing.F) {
	client, server := grpctest.NewEncoder(), grpctest.NewEncoder()
	f.Add(client.Request(1, grpctest.Service+"SendMessage", body(send)), server.Response(1, body(grpctest.Stored("ID1", 7))))
	f.Add(client.Data(1, false, body(nested(2, number(1, 1)), nil)), server.Data(1, true, grpctest.CompressedBody(grpctest.OK)))
	f.Add(slices.Concat(client.Open(3, grpctest.Service+"Telemetry"), client.Reset(3, 8)), server.GoAway(0))
	f.Fuzz(func(t *testing.T, fromClient, fromServer []byte) {
		c, conn := dial()
		conn.Call(1001, "Heartbeat", nil)
		conn.TCP.Client.Write(fromClient)
		conn.TCP.Server.Write(fromServer)
		conn.TCP.Client.Seq += 1 << 24 // longer than any frame
		conn.TCP.Client.Write(grpctest.NewEncoder().Request(1<<30+1, grpctest.Service+"SendMessage", body(send)))
		conn.TCP.Server.Ack()
		records := recordtest.Records(t, c.Input())
		for _, r := range records {
			askEverything(t, r)
		}
		if !slices.ContainsFunc(records, func(r *record.Record) bool { return r.Opaque == 1<<30+1 }) {
			t.Error("the good call is lost")
		}
	})
}

// FuzzBodies gives each method any request and response. A record that is loaded again from its bytes says the same.
func FuzzBodies(f *testing.F) {
	ops := grpc.Ops()
	delivery := grpctest.Message(2, "orders", "ID1", "text", text(12, handle), number(5, 2))
	for i := range ops {
		f.Add(uint8(i), body(send), body(grpctest.Stored("ID1", 7)))
		f.Add(uint8(i), body(grpctest.Receive("billing", "orders", 5)), body(grpctest.OK, delivery))
	}
	f.Fuzz(func(t *testing.T, method uint8, request, response []byte) {
		c, conn := dial()
		conn.TCP.Client.Write(conn.Client.Request(1, grpctest.Service+ops[int(method)%len(ops)].Name, request))
		conn.TCP.Server.Write(conn.Server.Response(1, response))
		recordtest.Run(t, c.Input(), eachRecord{visit: func(r *record.Record) {
			want := askEverything(t, r)
			again := &record.Record{Facts: r.Facts, Request: r.Request}
			again.Load(bytes.Clone(r.Raw()), false)
			got := askEverything(t, again)
			if got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}})
	})
}

type eachRecord struct {
	record.Ignore
	visit func(*record.Record)
}

func (e eachRecord) Record(r *record.Record) { e.visit(r) }
