package doctor

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

var nameServerSplit = &Rule{
	ID:       "nameserver-split",
	Severity: Error,
	Meaning:  "Name servers disagree about a topic's brokers. A consumer that asks one of them never reads what a producer sends by the other's route.",
	Fires:    "Two name servers of one cluster give different brokers for a topic, in two successive refreshes.",
	Quiet:    "One round's difference during a restart, and the name servers of different clusters.",
	Advice: "Name servers do not talk to each other, so each broker must register with all of them. " +
		"Check namesrvAddr in that broker's configuration, and that it can reach the name server that lacks it.",
}

const (
	// Two refreshes are 30 s apart. Look-ups at least minRefreshGap apart are not of one round.
	minRefreshGap = 20 * time.Second
	// routeLife is how long a name server's answer is compared with others.
	routeLife = 3 * time.Minute
	// maxNameServers is how many name servers' answers are kept for one topic.
	maxNameServers = 8
)

// splits compares the routes that different name servers give for one topic.
type splits struct {
	d       *Doctor
	answers *recent.Table[string, []givenRoute] // by topic
	// brokers is the addresses that each name server has given for any topic. Name servers of one cluster share some.
	brokers *recent.Table[netip.AddrPort, map[netip.AddrPort]bool]
	found   *recent.Table[splitKey, split]
}

// givenRoute is the brokers that a name server gives for a topic, since it last gave others.
type givenRoute struct {
	server        netip.AddrPort
	brokers       []string // sorted
	first, latest ledger.Mark
}

type splitKey struct {
	lacking netip.AddrPort
	broker  string
}

type split struct {
	evidence
	topics  names
	knowing netip.AddrPort // a name server that has the broker
}

func watchSplits(d *Doctor) {
	w := &splits{
		d:       d,
		answers: newTable[string, []givenRoute](d, "routes", routeLife),
		brokers: newTable[netip.AddrPort, map[netip.AddrPort]bool](d, "name servers", time.Hour),
		found:   newFindings[splitKey, split](d, nameServerSplit),
	}
	d.onResponse(w.answered, record.QueryRoute)
	d.onReport(w.report)
}

func (w *splits) answered(r *record.Record) {
	if r.Topic == "" || codec.IsSystemTopic(r.Topic) || w.d.cluster.Role(r.Conn.Server) != ledger.NameServer {
		return
	}
	route, hasRoute := r.Route()
	isWhole := hasRoute && !route.Incomplete
	if !isWhole && r.Refusal().Reason != record.NoSuchTopic {
		return
	}
	w.learnAddresses(r.Conn.Server, route)
	answers := w.answers.Touch(r.Topic)
	this := noteRoute(answers, r.Conn.Server, brokerNames(route), w.d.mark(r))
	for i := range *answers {
		other := &(*answers)[i]
		if this != nil && other != this && overlapTwice(this, other) && w.shareABroker(this.server, other.server) {
			w.compare(r.Topic, this, other)
			w.compare(r.Topic, other, this)
		}
	}
}

func (w *splits) learnAddresses(server netip.AddrPort, route record.Route) {
	const maxAddresses = 1024
	known := w.brokers.Touch(server)
	if *known == nil {
		*known = map[netip.AddrPort]bool{}
	}
	for _, broker := range route.Brokers {
		for _, node := range broker.Nodes {
			if len(*known) < maxAddresses {
				(*known)[node.Address] = true
			}
		}
	}
}

func (w *splits) shareABroker(a, b netip.AddrPort) bool {
	ofA := w.brokers.Get(a)
	ofB := w.brokers.Get(b)
	if ofA == nil || ofB == nil {
		return false
	}
	for address := range *ofA {
		if (*ofB)[address] {
			return true
		}
	}
	return false
}

func brokerNames(route record.Route) []string {
	var brokers []string
	for _, broker := range route.Brokers {
		brokers = append(brokers, record.KeepName(broker.Name))
	}
	slices.Sort(brokers)
	return brokers
}

// noteRoute enters an answer, and returns its place. That is nil if too many name servers have answered.
func noteRoute(answers *[]givenRoute, server netip.AddrPort, brokers []string, mark ledger.Mark) *givenRoute {
	i := slices.IndexFunc(*answers, func(given givenRoute) bool { return given.server == server })
	if i < 0 && len(*answers) == maxNameServers {
		return nil
	}
	if i < 0 {
		i = len(*answers)
		*answers = append(*answers, givenRoute{server: server, brokers: brokers, first: mark})
	}
	given := &(*answers)[i]
	if !slices.Equal(given.brokers, brokers) || mark.Time.Sub(given.latest.Time) > routeLife {
		given.brokers = brokers
		given.first = mark
	}
	given.latest = mark
	return given
}

// overlapTwice reports whether both answers were given in two refreshes, and neither came only after the other.
func overlapTwice(a, b *givenRoute) bool {
	aLasts := a.latest.Time.Sub(a.first.Time) >= minRefreshGap
	bLasts := b.latest.Time.Sub(b.first.Time) >= minRefreshGap
	return aLasts && bLasts && max(a.first.Time, b.first.Time) < min(a.latest.Time, b.latest.Time)
}

// compare notes the brokers that one answer has and the other lacks.
func (w *splits) compare(topic string, having, lacking *givenRoute) {
	for _, broker := range having.brokers {
		if slices.Contains(lacking.brokers, broker) {
			continue
		}
		sum := w.found.Touch(splitKey{lacking: lacking.server, broker: broker})
		for _, mark := range [...]ledger.Mark{having.first, lacking.first, having.latest, lacking.latest} {
			sum.cite(mark)
		}
		sum.topics.add(topic)
		sum.count = int64(len(sum.topics.list))
		sum.knowing = having.server
	}
}

func (w *splits) report(out *reporter) {
	for key, sum := range w.found.All() {
		f := out.add(nameServerSplit, &sum.evidence, Subject{Address: key.lacking.String(), Topic: sum.topics.only()})
		f.say("Name server %s does not know %s for %s, while name server %s does. Clients that ask the first neither send to that broker nor read from it.",
			key.lacking, key.broker, sum.topics.of("topic"), sum.knowing)
		topic := sum.topics.list[0]
		f.advise("Compare their answers: %s %s",
			w.d.clusterOf(key.lacking).mqadmin("topicRoute -t %s", topic), w.d.clusterOf(sum.knowing).mqadmin("topicRoute -t %s", topic))
		f.Key = nameServerSplit.ID + " " + key.lacking.String() + " " + key.broker
		f.Filter = "route" // those of other topics may show that the two are of one cluster
		f.server = key.lacking
		f.topics = sum.topics
	}
}
