package traffic

import (
	"slices"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// processNamer stands for a live capture on the demo's host that runs two producers.
type processNamer struct{ *model.Model }

func (n processNamer) Record(r *record.Record) {
	r.Conn.Process = map[uint16]string{36450: "invoices/1", 36452: "checkout/2"}[r.Conn.Client.Port()]
	n.Model.Record(r)
	r.Conn.Process = ""
}

func TestAProcessHasItsOwnGroupsAndRelease(t *testing.T) {
	m := model.New(model.Options{})
	counter := New(m, func(*record.Record) bool { return true })
	recordtest.Run(t, capture.Input{Name: wiretest.Sample("demo")}, processNamer{Model: m})
	clients := counter.Cluster().Clients
	place := slices.IndexFunc(clients, func(c Client) bool { return c.Process == "checkout/2" })
	programs := clients[place].Programs
	if len(programs) != 1 || programs[0].Release != "5.3.3" || !slices.Equal(programs[0].Produces, []string{"checkout"}) {
		t.Errorf("got %+v", programs)
	}
}
