package doctor

import (
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

const (
	// templateTopic is the topic on whose route a producer falls back, to have a broker create its own.
	templateTopic = "TBW102"
	minLookups    = 3
	// A consumer asks several times as it starts. After startUp, a producer that starts with it has created the topic.
	startUp = 5 * time.Second
	// A producer with nowhere to write asks before each send. A consumer's start-up makes a shorter burst.
	hurriedPause       = 10 * time.Second
	minHurried         = 4
	minHurriedConsumer = 12
	// maxAskers is how many connections are followed for one topic.
	maxAskers = 64
)

// routes watches the look-ups that give a client no queue to use.
type routes struct {
	d                   *Doctor
	missing, unwritable *recent.Table[string, lookups] // by topic
	// templates says whether each connection was given the template's route when it last asked.
	templates *recent.Table[uint64, bool]
}

// lookups is the fruitless look-ups of one topic.
type lookups struct {
	askers []*asker
	// route is the latest, if there is one.
	route record.Route
}

// asker is one connection's part in them.
type asker struct {
	evidence
	conn *record.Conn
	// isSDK is set for a gRPC client. It asks once, and fails to start if there is no route.
	isSDK bool
	// hasTemplate and lacksTemplate say what came of asking for the template, if it did.
	hasTemplate, lacksTemplate bool
}

func watchRoutes(d *Doctor) {
	w := &routes{
		d:          d,
		missing:    newTable[string, lookups](d, "missing topics", findingLife),
		unwritable: newTable[string, lookups](d, "read-only topics", findingLife),
		templates:  newTable[uint64, bool](d, "producers' connections", time.Minute),
	}
	d.onResponse(w.answered, record.QueryRoute)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *routes) answered(r *record.Record) {
	found := r.Status == record.OK
	missing := r.Status == record.Empty || r.Refusal().Reason == record.NoSuchTopic
	switch {
	case !found && !missing:
	case r.Topic == templateTopic:
		*w.templates.Touch(r.Conn.Serial) = found
	case r.Topic == "" || codec.IsSystemTopic(r.Topic):
	case missing:
		who := w.missing.Touch(r.Topic).asker(r.Conn)
		who.add(w.d.mark(r))
		who.isSDK = isCallToProxy(r)
	default:
		w.found(r)
	}
}

func (w *routes) found(r *record.Record) {
	route, ok := r.Route()
	if !ok || route.Incomplete {
		return
	}
	forgetAskers(w.missing, r)
	if hasWritableQueue(route) {
		forgetAskers(w.unwritable, r)
		return
	}
	topic := w.unwritable.Touch(r.Topic)
	topic.route = keepRoute(route)
	who := topic.asker(r.Conn)
	if r.Time.Sub(who.last) > hurriedPause && !w.isHurried(r.Topic, who) {
		who.evidence = evidence{}
	}
	who.add(w.d.mark(r))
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

// keepRoute copies a route, whose names may share the memory of its whole frame.
func keepRoute(route record.Route) record.Route {
	var kept record.Route
	for _, broker := range route.Brokers {
		kept.Brokers = append(kept.Brokers, record.RoutedBroker{Name: record.KeepName(broker.Name), Nodes: slices.Clone(broker.Nodes)})
	}
	for _, queues := range route.Queues {
		queues.Topic = ""
		queues.Broker = record.KeepName(queues.Broker)
		kept.Queues = append(kept.Queues, queues)
	}
	return kept
}

func (l *lookups) asker(conn *record.Conn) *asker {
	for _, known := range l.askers {
		if known.conn == conn {
			return known
		}
	}
	if len(l.askers) == maxAskers {
		l.askers = slices.Delete(l.askers, 0, 1)
	}
	added := &asker{conn: conn}
	l.askers = append(l.askers, added)
	return added
}

// forgetAskers clears the failures that a good route puts right. Name servers do not share routes, so another may still lack it.
func forgetAskers(table *recent.Table[string, lookups], r *record.Record) {
	topic := table.Get(r.Topic)
	if topic == nil {
		return
	}
	topic.askers = slices.DeleteFunc(topic.askers, func(who *asker) bool {
		return who.conn.Server == r.Conn.Server || who.conn.Client.Addr() == r.Conn.Client.Addr()
	})
	if len(topic.askers) == 0 {
		table.Delete(r.Topic)
	}
}

// isHurried reports whether a client asks far more often than it would to refresh a route.
func (w *routes) isHurried(topic string, who *asker) bool {
	isShortBurst := who.span() < time.Second && who.count < minHurriedConsumer
	if who.count < minHurried || isShortBurst {
		return false
	}
	if !w.d.cluster.Consumes(who.conn.Client.Addr(), topic) {
		return true
	}
	pause := who.span() / time.Duration(who.count)
	return who.count >= minHurriedConsumer && who.span() >= startUp && pause < startUp/2
}

// review copies what became of the template, because the connection that asked may soon be gone.
func (w *routes) review() {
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
