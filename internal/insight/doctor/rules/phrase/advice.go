// Package phrase has the advice and the words that rules of several families use.
package phrase

import (
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

// What the changes that several rules advise do besides.
const (
	UpdateTopicOverwrites prose.Format = "mqadmin's updateTopic replaces the topic's settings: what is not given falls back to 8 queues, perm 6 and no order. " +
		"So note them first, and change one broker at a time."
	UpdateTopicPermOverwrites prose.Format = "mqadmin's updateTopicPerm also overwrites the numbers of queues with those of the route's first broker, " +
		"so use it only if all brokers have the same numbers. Queues that it takes away are no longer read."
	UpdateSubGroupOverwrites prose.Format = "mqadmin's updateSubGroup replaces all settings of a group that exists, such as retryMaxTimes, with defaults " +
		"unless they are given again. So note them first."
	MoreConsumeThreads prose.Format = "For more threads, raise consumeThreadMax together with consumeThreadMin: both are 20 by default, and a consumer " +
		"whose minimum is above its maximum does not start. An orderly listener uses only one thread for each queue."
	PullBatchCap prose.Format = "Whatever pullBatchSize asks for, a broker gives at most maxTransferCountOnMessageInMemory messages a pull (32 by default), " +
		"and maxTransferCountOnMessageInDisk (8) of older ones."
	OtherQueuesBreakOrder prose.Format = "A key that moves to another queue can overtake its own older messages, so let the backlog drain first if order matters."
	// PopDiscards is what ConsumeMessagePopConcurrentlyService does with a message that has used up its retries.
	PopDiscards prose.Format = "A Remoting pop client has no dead-letter topic: after its last retry it discards a message that is over 4 hours old, " +
		"so save what you need before then."
)

// OfferSlaves adds the command that shows the slaves of the finding's server. Release 4 has no haStatus.
func OfferSlaves(m *model.Model, f *doctor.Draft) {
	if m.IsMaster(f.Server) && m.Server(f.Server).Version >= model.Version500 {
		f.Offer("See how far each slave is behind:", "haStatus -b %s", m.MainPort(f.Server).String())
	} else {
		f.Offer("See which slaves are registered:", "clusterList")
	}
}
