//prose:verbatim metrics are the same in every language

package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/internal/model"
)

// maxClientKinds is how many pairs of a language and a release get series of their own. The rest counts as other.
const maxClientKinds = 200

var clientsDesc = prometheus.NewDesc("rmqsniff_clients",
	"Hosts from which a client of that language and release has made requests lately.", []string{"language", "release"}, nil)

type clientKind struct{ language, release string }

// clients publishes which releases are in use.
type clients struct {
	model  *model.Model
	latest atomic.Pointer[map[clientKind]int]
	due    time.Time
}

func registerClients(registry prometheus.Registerer, m *model.Model) {
	c := &clients{model: m}
	c.latest.Store(&map[clientKind]int{})
	m.OnProgress(c.refresh)
	registry.MustRegister(c)
}

// Describe implements prometheus.Collector.
func (*clients) Describe(out chan<- *prometheus.Desc) { out <- clientsDesc }

// Collect implements prometheus.Collector.
func (c *clients) Collect(out chan<- prometheus.Metric) {
	for kind, hosts := range *c.latest.Load() {
		out <- gauge(clientsDesc, float64(hosts), kind.language, kind.release)
	}
}

func (c *clients) refresh() {
	start := time.Now()
	if !c.model.Run.Final && start.Before(c.due) {
		return
	}
	hosts := map[clientKind]int{}
	for client := range c.model.Clients() {
		hosts[clientKind{language: nameOrUnknown(labelValue(client.Language)), release: nameOrUnknown(client.Release)}]++
	}
	foldRarest(hosts)
	c.latest.Store(&hosts)
	c.due = start.Add(max(refreshPause, refreshShare*time.Since(start)))
}

func foldRarest(hosts map[clientKind]int) {
	if len(hosts) <= maxClientKinds {
		return
	}
	ranked := slices.SortedFunc(maps.Keys(hosts), func(a, b clientKind) int {
		return cmp.Or(cmp.Compare(hosts[b], hosts[a]), cmp.Compare(a.language, b.language), cmp.Compare(a.release, b.release))
	})
	rest := 0
	for _, kind := range ranked[maxClientKinds:] {
		rest += hosts[kind]
		delete(hosts, kind)
	}
	hosts[clientKind{language: other, release: other}] += rest
}
