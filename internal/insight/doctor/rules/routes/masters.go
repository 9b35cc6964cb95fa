package routes

import (
	"net/netip"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// masters watches for brokers of which the routes list only slaves.
type masters struct {
	*doctor.Pass
	cases *doctor.Cases[string, missingMaster] // by the broker's name
}

// missingMaster is the routes that have listed a broker without a master.
type missingMaster struct {
	doctor.Evidence
	nameServer     netip.AddrPort // that said so last
	slaves, topics prose.List
	// blocked is those of the topics that no other broker can take.
	blocked prose.List
	isBack  bool
}

func watchMasters(p *doctor.Pass) {
	w := &masters{Pass: p}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.answered, record.QueryRoute)
}

func (w *masters) answered(step *model.Step) {
	r := step.Response
	route, ok := r.Route()
	if !ok || route.Incomplete || r.Topic == "" || codec.IsSystemTopic(r.Topic) {
		return
	}
	for _, broker := range route.Brokers {
		sum := w.cases.Get(broker.Name)
		switch {
		case lacksMaster(route, broker.Name):
			w.lacking(r, route, broker)
		case sum == nil || sum.nameServer != r.Conn.Server:
		case sum.Span() < minRefreshGap: // a restart, or an election
			w.cases.Withdraw(broker.Name)
		default:
			sum.isBack = true
			w.cases.Close(broker.Name)
		}
	}
}

func (w *masters) lacking(r *record.Record, route record.Route, broker record.RoutedBroker) {
	sum := w.cases.Open(record.KeepName(broker.Name))
	sum.Add(w.Mark(r))
	sum.nameServer = r.Conn.Server
	sum.topics.Add(r.Topic)
	if !hasWritableQueue(route) {
		sum.blocked.Add(r.Topic)
	}
	for _, node := range broker.Nodes {
		if node.Address.IsValid() {
			sum.slaves.Add(node.Address.String())
		}
	}
}
