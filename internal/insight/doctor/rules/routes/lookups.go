package routes

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

const (
	minLookups = 3
	// A consumer asks several times as it starts. After startUp, a producer that starts with it has created the topic.
	startUp = 5 * time.Second
	// A producer with nowhere to write asks before each send. A consumer's start-up makes a shorter burst.
	hurriedPause       = 10 * time.Second
	minHurried         = 4
	minHurriedConsumer = 12
	// maxAskers is how many connections are followed for one topic.
	maxAskers = 64
)

// lookups watches the look-ups that give a client no queue to use.
type lookups struct {
	*doctor.Pass
	missing, unwritable *doctor.Cases[string, fruitless] // by topic
	// templates says whether each connection was given the template's route when it last asked.
	templates *bounded.Table[uint64, bool]
}

// fruitless is such look-ups of one topic.
type fruitless struct {
	askers []*asker
	// These describe the latest route, if there is one. The permission is one that forbids writing, if any does.
	permission      record.Permission
	lacksAllMasters bool
}

// asker is one connection's part in them.
type asker struct {
	doctor.Evidence
	conn *record.Conn
	// isSDK is set for a gRPC client. It asks once, and fails to start if there is no route.
	isSDK bool
	// hasTemplate and lacksTemplate say what came of asking for the template, if it did.
	hasTemplate, lacksTemplate bool
}

func watchLookups(p *doctor.Pass) {
	w := &lookups{Pass: p, templates: doctor.NewTable[uint64, bool](p, "producers' connections", time.Minute)}
	w.missing = doctor.NewCases(p, w.reportMissing)
	w.unwritable = doctor.NewCases(p, w.reportUnwritable)
	p.OnResponse(w.answered, record.QueryRoute)
	p.OnReview(w.review)
}

func (w *lookups) answered(step *model.Step) {
	r := step.Response
	isFound := r.Status == record.OK
	isMissing := r.Status == record.Empty || r.Refusal().Reason == record.NoSuchTopic
	switch {
	case !isFound && !isMissing:
	case r.Topic == codec.TemplateTopic:
		*w.templates.Touch(r.Conn.Serial) = isFound
	case r.Topic == "" || codec.IsSystemTopic(r.Topic) || codec.IsLightQueue(r.Topic):
	case isMissing:
		who := w.missing.Open(r.Topic).asker(r.Conn)
		who.Add(w.Mark(r))
		who.isSDK = model.IsFromSDK(r)
	default:
		w.found(r)
	}
}

func (w *lookups) found(r *record.Record) {
	route, ok := r.Route()
	if !ok || route.Incomplete {
		return
	}
	forgetAskers(w.missing, r)
	if hasWritableQueue(route) {
		forgetAskers(w.unwritable, r)
		return
	}
	topic := w.unwritable.Open(r.Topic)
	topic.lacksAllMasters = len(route.Queues) > 0
	for i, queues := range route.Queues {
		topic.lacksAllMasters = topic.lacksAllMasters && lacksMaster(route, queues.Broker)
		if i == 0 || !queues.Permission.CanWrite() {
			topic.permission = queues.Permission
		}
	}
	who := topic.asker(r.Conn)
	if r.Time.Sub(who.Last) > hurriedPause && !w.isHurried(r.Topic, who) {
		who.Evidence = doctor.Evidence{}
	}
	who.Add(w.Mark(r))
}

func hasWritableQueue(route record.Route) bool {
	return slices.ContainsFunc(route.Queues, func(queues record.RoutedQueues) bool {
		return queues.Permission.CanWrite() && queues.Write > 0 && !lacksMaster(route, queues.Broker)
	})
}

// lacksMaster reports whether a route lists a broker without its master. A gRPC proxy lists no nodes at all.
func lacksMaster(route record.Route, name string) bool {
	hidesNodes := slices.ContainsFunc(route.Brokers, func(broker record.RoutedBroker) bool {
		return broker.Name == name && len(broker.Nodes) == 0
	})
	return !hidesNodes && !route.HasMaster(name)
}

func (f *fruitless) asker(conn *record.Conn) *asker {
	for _, known := range f.askers {
		if known.conn == conn {
			return known
		}
	}
	if len(f.askers) == maxAskers {
		f.askers = slices.Delete(f.askers, 0, 1)
	}
	added := &asker{conn: conn}
	f.askers = append(f.askers, added)
	return added
}

// forgetAskers clears the failures that a good route puts right. Name servers do not share routes, so another may still lack it.
func forgetAskers(cases *doctor.Cases[string, fruitless], r *record.Record) {
	topic := cases.Get(r.Topic)
	if topic == nil {
		return
	}
	topic.askers = slices.DeleteFunc(topic.askers, func(who *asker) bool {
		return who.conn.Server == r.Conn.Server || who.conn.Client.Addr() == r.Conn.Client.Addr()
	})
	if len(topic.askers) == 0 {
		cases.Withdraw(r.Topic)
	}
}

// isHurried reports whether a client asks far more often than it would to refresh a route.
func (w *lookups) isHurried(topic string, who *asker) bool {
	isShortBurst := who.Span() < time.Second && who.Count < minHurriedConsumer
	if who.Count < minHurried || isShortBurst {
		return false
	}
	if !w.Consumes(who.conn.Client.Addr(), topic) {
		return true
	}
	pause := who.Span() / time.Duration(who.Count)
	return who.Count >= minHurriedConsumer && who.Span() >= startUp && pause < startUp/2
}

// review copies what became of the template, because the connection that asked may soon be gone.
func (w *lookups) review() {
	for _, topic := range w.missing.All() {
		for _, who := range topic.askers {
			given := w.templates.Get(who.conn.Serial)
			if given != nil {
				who.hasTemplate = *given
				who.lacksTemplate = !*given
			}
		}
	}
}

// askerSum is the look-ups of some askers, added up.
type askerSum struct {
	doctor.Evidence
	hosts, servers prose.List
	server         netip.AddrPort // one of them
}

func (w *lookups) sum(topic *fruitless, counts func(*asker) bool) askerSum {
	var sum askerSum
	for _, who := range topic.askers {
		if counts(who) {
			sum.Merge(&who.Evidence)
			sum.hosts.Add(who.conn.Client.Addr().String())
			sum.servers.Add(w.Name(who.conn.Server).String())
			sum.server = who.conn.Server
		}
	}
	return sum
}
