package latency

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/prose"
)

// Result says where the time went.
type Result struct {
	// Pairs has the worst first.
	Pairs   []Pair
	Slowest []Exchange
	// Notes say how the parts were found, and what could not be told apart.
	Notes prose.Sentences
	// Polls counts the long polls that were left out.
	Polls int64
}

// Pair sums up the exchanges between a client's host and a server.
type Pair struct {
	Ends
	// Other is set on the row of all pairs for which there was no memory. It has no Ends.
	Other      bool
	Count      int64 // of the exchanges that were answered
	Unanswered int64
	// Retransmitted counts the answered requests that TCP had to send again.
	Retransmitted                 int64
	InClient, InNetwork, InServer stats.Spread
}

func (p *Pair) longest() time.Duration { return max(p.InClient.Max, p.InNetwork.Max, p.InServer.Max) }

// Result returns the figures so far.
func (c *Collector) Result() Result {
	c.joinEarlyPairs()
	result := Result{Slowest: c.slowestOfAll(), Polls: c.polls}
	for _, p := range c.pairs {
		result.Pairs = append(result.Pairs, p.summary())
	}
	slices.SortFunc(result.Pairs, func(a, b Pair) int {
		return cmp.Or(
			cmp.Compare(b.Unanswered, a.Unanswered),
			cmp.Compare(b.longest(), a.longest()),
			a.Client.Compare(b.Client),
			a.Server.Compare(b.Server),
			cmp.Compare(a.Process, b.Process),
		)
	})
	other := c.other.summary()
	if other.Count+other.Unanswered > 0 {
		other.Other = true
		result.Pairs = append(result.Pairs, other)
	}
	var all Pair
	for _, p := range result.Pairs {
		all.Count += p.Count
		all.Unanswered += p.Unanswered
	}
	result.Notes = slices.Concat(c.methodNotes(all), c.clockNotes())
	if other.Other {
		shortage := bounded.Shortage{
			What:   "exchanges' own rows",
			Count:  other.Count + other.Unanswered,
			Effect: "they count as other, and the rows of their clients are too low or missing",
		}
		result.Notes = append(result.Notes, shortage.Text())
	}
	return result
}

// joinEarlyPairs moves the exchanges from before a process was looked up to that
// process, where only one on the host talks to the server.
func (c *Collector) joinEarlyPairs() {
	named := map[pairKey][]*pair{}
	for key, p := range c.pairs {
		if key.process != "" {
			key.process = ""
			named[key] = append(named[key], p)
		}
	}
	for key, candidates := range named {
		early := c.pairs[key]
		if early != nil && len(candidates) == 1 {
			early.countAges()
			candidates[0].merge(early)
			delete(c.pairs, key)
		}
	}
	c.latest = nil
}

func (p *pair) summary() Pair {
	p.countAges()
	return Pair{
		Ends:          p.ends,
		Count:         p.server.Count,
		Unanswered:    p.unanswered,
		Retransmitted: p.resent,
		InClient:      p.client.Spread(),
		InNetwork:     p.network.Spread(),
		InServer:      p.server.Spread(),
	}
}

// slowestOfAll ranks the sends of all producers, now that their clocks are known, with the other exchanges.
func (c *Collector) slowestOfAll() []Exchange {
	byFrame := map[int64]Exchange{}
	for _, exchange := range c.slowest {
		byFrame[exchange.Frame] = exchange
	}
	for _, p := range c.producers {
		for _, exchange := range p.slowest {
			exchange.InClient = p.clock.InClient(exchange.InClient)
			byFrame[exchange.Frame] = exchange
		}
	}
	all := slices.SortedFunc(maps.Values(byFrame), slowestFirst)
	all = all[:min(len(all), c.top)]
	for i := range all {
		p := c.pairs[pairKey{client: all[i].Client, server: all[i].Server, process: all[i].Process}]
		if p != nil {
			all[i].Ends = p.ends // the names may have come later
		}
	}
	return all
}
