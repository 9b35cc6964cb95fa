package doctor

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"rmqsniff/internal/insight/ledger"
)

// This file has what the rules about a group's queues share.

func queueName(q ledger.Queue) string { return fmt.Sprintf("%d of %s", q.ID, q.Broker) }

// queueList writes queues for a sentence, as in "queues 0, 2 and 4-7 of broker-a".
func queueList(queues []ledger.Queue) string {
	byBroker := map[string][]int32{}
	for _, queue := range queues {
		byBroker[queue.Broker] = append(byBroker[queue.Broker], queue.ID)
	}
	var parts names
	for _, broker := range slices.Sorted(maps.Keys(byBroker)) {
		parts.add(idRanges(byBroker[broker]).String() + " of " + broker)
	}
	return plural(len(queues), "queue ", "queues ") + parts.String()
}

// idRanges sorts ids, and writes each run of three or more as a range.
func idRanges(ids []int32) names {
	slices.Sort(ids)
	var ranges names
	for len(ids) > 0 {
		run := 1
		for run < len(ids) && ids[run] == ids[run-1]+1 {
			run++
		}
		if run < 3 {
			run = 1
			ranges.add(fmt.Sprint(ids[0]))
		} else {
			ranges.add(fmt.Sprint(ids[0], "-", ids[run-1]))
		}
		ids = ids[run:]
	}
	return ranges
}

// isAddress reports whether a queue's broker is known only by its address.
func isAddress(broker string) bool {
	_, err := netip.ParseAddrPort(broker)
	return err == nil
}

// groupAndSends shows all that a group does, beside the sends to one of its topics and its routes.
// Nothing less shows what the group fails to do.
func (d *Doctor) groupAndSends(group, topic string) string {
	var registrations string
	if d.cluster.Vantage().Place == ledger.OnNetwork { // they show that all of a broker's clients are in sight
		registrations = "action == register"
	}
	return anyOf(is("group", group), all(is("topic", topic), "(send || route)"), registrations)
}

// keepsFromReading recognises the findings that keep a group from reading some of its queues.
func keepsFromReading(subject Subject) func(*draft) bool {
	return func(cause *draft) bool {
		switch {
		case cause.isA(nameServerSplit):
			return cause.topics.has(subject.Topic)
		case cause.Subject.Group != subject.Group:
			return false
		case cause.isA(lockWait, deliveryRefused, pullsPaused, neverCommits):
			return cause.Subject.Topic == subject.Topic
		case cause.isA(requestFailed, accessDenied):
			return cause.Last.Sub(cause.First) >= stuckAfter/2
		}
		return cause.isA(subscriptionMismatch, duplicateClientID, unknownGroup, memberSilent)
	}
}
