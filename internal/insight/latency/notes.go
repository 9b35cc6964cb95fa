package latency

import (
	"maps"
	"net/netip"
	"slices"

	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

// methodNotes says how the parts were found, and what they lack.
func (c *Collector) methodNotes(all Pair) prose.Sentences {
	var notes prose.Sentences
	estimated := all.Count - c.exact
	place := c.model.Vantage().Place
	if c.exact > 0 {
		notes.Add("Both ends show %d of %d exchanges. Their network and server times are exact.", c.exact, all.Count)
	}
	if estimated > 0 {
		notes.Add("Only one end shows %d {exchange|exchanges}, so the split is estimated from TCP's acknowledgements and retransmissions. "+
			"For an exact one, give a file from each end.", estimated)
	}
	if estimated > 0 && place != model.AtServer && place != model.OnNetwork {
		notes.Add("A capture at the client cannot tell a slow server from a response that was lost or delayed on its way back.")
	}
	if estimated > 0 && place != model.AtClient && place != model.OnNetwork {
		notes.Add("A capture at the server cannot see the time on the way, so a request that was delayed there counts as time in the client.")
	}
	if estimated > 0 && place == model.OnNetwork {
		notes.Add("Time on the way that the capture did not see counts as time in the client or in the server.")
	}
	if c.doubtful > 0 {
		notes.Add("In %d {exchange|exchanges}, the server's TCP was not seen to acknowledge the request in good time. "+
			"What counts as time in the server there may have been spent in the network.", c.doubtful)
	}
	if c.failedConns > 0 {
		notes.Add("%d {connection|connections} could not be made. The time that a client waited for that is in no row here. Run rmqsniff doctor.", c.failedConns)
	}
	if all.Unanswered > 0 {
		notes.Add("A request without an answer has no times. List those with -Y unanswered.")
	}
	return notes
}

// clockNotes names the producers whose ages were corrected.
func (c *Collector) clockNotes() prose.Sentences {
	const mostNamed = 3
	var notes prose.Sentences
	unnamed := 0
	for _, host := range slices.SortedFunc(maps.Keys(c.producers), netip.Addr.Compare) {
		offset := c.producers[host].clock.Offset()
		switch {
		case offset == 0:
		case len(notes) == mostNamed:
			unnamed++
		case offset < 0:
			notes.Add("The clock of %s is about %s ahead of the capture's. Its times are corrected for that.", host, -offset)
		default:
			notes.Add("Every send of %s was at least %s old, which is left out of its time in the client. "+
				"Either its clock is that far behind the capture's, or each send waits that long.", host, offset)
		}
	}
	if unnamed > 0 {
		notes.Add("The times of %d more {client|clients} are corrected in the same way.", unnamed)
	}
	return notes
}
