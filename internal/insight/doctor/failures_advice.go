package doctor

import "rmqsniff/internal/record"

// remedies has the advice for each reason that people often meet.
var remedies = map[record.Reason]string{
	record.NoCommitLogFile: "The broker cannot allocate a commit log file. Check its disk, its memory and vm.max_map_count.",
	record.TooFewReplicas: "Bring the slaves back. The number of copies that a send needs is minInSyncReplicas in controller mode, " +
		"and otherwise inSyncReplicas. With a lower number, messages that were confirmed are lost if the master fails.",

	record.NoSuchTopic: "This broker lacks the topic that the route promised. If the topic was just deleted, that passes within 30 s.",
	record.NoSuchQueue: "The client uses a queue that the topic no longer has. That passes with its next route. " +
		"If it does not, compare readQueueNums and writeQueueNums.",
	record.NoMembers: "The broker has not registered the group. Check that its heartbeats arrive, and that the group exists there.",
	record.NoHeartbeat: "The broker has had no heartbeat from the group. After a restart that passes within 30 s. " +
		"If it lasts, look at the group's heartbeats.",
	record.StaleSubscription: "The broker's copy of the subscription is older than the consumer's. " +
		"Look at the group's heartbeats, and at its hosts' clocks.",
	record.BadFilter: "Correct the consumer's filter expression.",
	record.StalePop:  "The pop had timed out when it arrived. Compare the clocks of the consumer and the broker.",
	record.ExpiredReceipt: "The consumer acknowledged a message after its invisible time, so the message is delivered again. " +
		"Ask for a longer invisibleDuration, or extend it while working on the message.",
	record.ClientTooOld: "The proxy needs a client of release 4.9.5 or later.",

	record.TopicNotReadable:  "The topic's perm does not allow reading.",
	record.TopicNotWritable:  "The topic's perm does not allow writing.",
	record.SystemTopic:       "This topic is the broker's own, and no setting lets a client send to it. Correct the producer's topic.",
	record.BrokerNotReadable: "The broker's brokerPermission does not allow reading. It may have been lowered on purpose, for maintenance.",
	record.BrokerNotWritable: "The broker's brokerPermission does not allow writing. It may have been lowered on purpose, for maintenance.",
	record.GroupDisabled:     "Consumption is switched off for the group (consumeEnable=false).",
	record.BroadcastDisabled: "Broadcasting is switched off for the group (consumeBroadcastEnable=false).",
	record.GroupBarredFromTopic: "An operator has barred this group from this one topic, which no setting of the topic undoes. " +
		"mqadmin has no command for it. Lift the bar with updateAndGetGroupReadForbidden of the admin API.",
	record.LitePullDisabled:  "The broker runs with litePullMessageEnable=false.",
	record.SQLFilterDisabled: "Set enablePropertyFilter=true on every broker, slaves too. Or filter by tag, in all members of the group at once.",
	record.TimersDisabled: "Timer messages and pop consumers need timerWheelEnable=true on the broker. " +
		"That takes a restart, so see first that other brokers can take its sends.",
	record.TransactionsDisabled: "The broker runs with rejectTransactionMessage=true.",
}

// adviseOn gives a failure the advice for its reason, and the commands for which the names are known.
func (w *failures) adviseOn(f *draft, sum *failure) {
	remedy, known := remedies[sum.reason]
	if !known {
		return
	}
	f.Advice = remedy
	switch sum.reason {
	case record.TopicNotReadable, record.TopicNotWritable:
		w.adviseOnTopicPermission(f, sum)
	case record.NoSuchTopic, record.NoSuchQueue:
		topic := sum.topics.only()
		if topic != "" {
			f.advise("See what clients are told: %s", w.d.clusterOf(sum.server).mqadmin("topicRoute -t %s", topic))
		}
	case record.GroupDisabled, record.BroadcastDisabled:
		w.adviseOnGroupSettings(f, sum)
	case record.BrokerNotReadable, record.BrokerNotWritable:
		w.adviseOnBrokerSetting(f, sum, "brokerPermission")
	case record.LitePullDisabled:
		w.adviseOnBrokerSetting(f, sum, "litePullMessageEnable")
	case record.TooFewReplicas:
		w.d.adviseOnSlaves(f, sum.server)
	}
}

func (w *failures) adviseOnTopicPermission(f *draft, sum *failure) {
	topic := sum.topics.only()
	if topic != "" {
		f.advise("See its perm and its queues on each broker: %s", w.d.clusterOf(sum.server).mqadmin("topicRoute -t %s", topic))
	}
	f.advise("Find out whether it was lowered on purpose. Perm 6 allows reading and writing. %s", updateTopicPermOverwrites)
}

func (w *failures) adviseOnGroupSettings(f *draft, sum *failure) {
	f.advise("Find out who switched it off, and why, before you switch it on. %s", updateSubGroupOverwrites)
	group := sum.groups.only()
	if group != "" {
		f.advise("This shows them: %s", w.d.clusterOf(sum.server).mqadmin("getConsumerConfig -g %s", group))
	}
}

func (w *failures) adviseOnBrokerSetting(f *draft, sum *failure, key string) {
	broker := w.d.master(sum.server)
	if broker != "" {
		f.advise("See its settings: %s", w.d.clusterOf(sum.server).mqadmin("getBrokerConfig -b %s", broker))
	}
	f.advise("Find out why %s was set so, before you change it. mqadmin's updateBrokerConfig changes it at once, for all topics of the broker, "+
		"and rewrites the broker's configuration file.", key)
}
