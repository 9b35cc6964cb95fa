package doctor

import "rmqsniff/internal/record"

// remedies has the advice for each reason that people often meet.
var remedies = map[record.Reason]string{
	record.NoCommitLogFile: "The broker cannot allocate a commit log file. Check its disk, its memory and vm.max_map_count.",
	record.TooFewReplicas:  "Bring the slaves back, or lower inSyncReplicas if fewer copies are enough.",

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
	record.LitePullDisabled:     "The broker runs with litePullMessageEnable=false.",
	record.SQLFilterDisabled:    "Set enablePropertyFilter=true on every broker, or filter by tag.",
	record.TimersDisabled:       "Set timerWheelEnable=true on the broker and restart it. Timer messages and pop consumers need it.",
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
			f.advise("See what clients are told: %s", w.d.mqadmin("topicRoute -t %s", topic))
		}
	case record.GroupDisabled, record.BroadcastDisabled:
		w.adviseOnGroupSettings(f, sum)
	case record.BrokerNotReadable, record.BrokerNotWritable:
		w.adviseOnBrokerSetting(f, sum, "brokerPermission", "6")
	case record.LitePullDisabled:
		w.adviseOnBrokerSetting(f, sum, "litePullMessageEnable", "true")
	case record.TooFewReplicas:
		w.d.adviseOnSlaves(f, sum.server)
	}
}

func (w *failures) adviseOnTopicPermission(f *draft, sum *failure) {
	topic := sum.topics.only()
	if topic == "" {
		return
	}
	f.advise("See its perm and its queues on each broker: %s", w.d.mqadmin("topicRoute -t %s", topic))
	restore := w.d.forEachMaster(sum.addresses, "updateTopicPerm -b %s -t %s -p 6", topic)
	if restore != "" {
		f.advise("The next command overwrites the numbers of queues with those of the first broker in that route. "+
			"So allow reading and writing with it only if all brokers have the same numbers: %s", restore)
	}
}

func (w *failures) adviseOnGroupSettings(f *draft, sum *failure) {
	group := sum.groups.only()
	if group == "" {
		return
	}
	f.advise("Note the group's settings first: %s", w.d.mqadmin("getConsumerConfig -g %s", group))
	enable := w.d.forEachMaster(sum.addresses, "updateSubGroup -b %s -g %s -s true -d true -m true", group)
	if enable != "" {
		f.advise("The next command switches it on, but overwrites every other setting of the group with its default. "+
			"Add an option for each that you want to keep, such as -r for retryMaxTimes: %s", enable)
	}
}

func (w *failures) adviseOnBrokerSetting(f *draft, sum *failure, key, value string) {
	broker := w.d.master(sum.server)
	if broker == "" {
		return
	}
	f.advise("See its settings: %s", w.d.mqadmin("getBrokerConfig -b %s", broker))
	f.advise("This changes that one setting, and rewrites the broker's configuration file: %s",
		w.d.mqadmin("updateBrokerConfig -b %s -k %s -v %s", broker, key, value))
}
