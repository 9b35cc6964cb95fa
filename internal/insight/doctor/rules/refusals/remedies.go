package refusals

import (
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// remedies has the advice for each reason that people often meet.
var remedies = map[record.Reason]prose.Format{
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
	record.UndatedPop: "No clock is wrong: the pops carry a bornTime of 0, which this broker takes for long ago. A proxy leaves it for the broker to fill in, " +
		"and a 5.3 broker with ACL 2.0 fails to. Its consumers are only told that there is no message. Look for a release that mends this; Remoting consumers are not affected.",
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

// advise gives a failure of request-failed the advice for its reason, and the commands for which the names are known.
func advise(p *doctor.Pass, f *doctor.Draft, sum *failure) {
	remedy, known := remedies[sum.reason]
	if !known {
		return
	}
	f.AdviseInstead(remedy)
	if sum.reason == record.UndatedPop {
		f.Say("The pops have a bornTime of 0.")
	}
	topic, group := sum.Topics.Only(), sum.Groups.Only()
	switch sum.reason {
	case record.TopicNotReadable, record.TopicNotWritable:
		if topic != "" {
			f.Offer("See its perm and its queues on each broker:", "topicRoute -t %s", topic)
		}
		f.Advise("Find out whether it was lowered on purpose. Perm 6 allows reading and writing.")
		f.Advise(phrase.UpdateTopicPermOverwrites)
	case record.NoSuchTopic, record.NoSuchQueue:
		if topic != "" {
			f.Offer("See what clients are told:", "topicRoute -t %s", topic)
		}
	case record.GroupDisabled, record.BroadcastDisabled:
		f.Advise("Find out who switched it off, and why, before you switch it on.")
		f.Advise(phrase.UpdateSubGroupOverwrites)
		if group != "" {
			f.Offer("This shows them:", "getConsumerConfig -g %s", group)
		}
	case record.BrokerNotReadable, record.BrokerNotWritable:
		adviseOnBrokerSetting(p, f, "brokerPermission")
	case record.LitePullDisabled:
		adviseOnBrokerSetting(p, f, "litePullMessageEnable")
	case record.TooFewReplicas:
		phrase.OfferSlaves(p.Model, f)
	}
}

func adviseOnBrokerSetting(p *doctor.Pass, f *doctor.Draft, key string) {
	if p.IsMaster(f.Server) {
		f.Offer("See its settings:", "getBrokerConfig -b %s", p.MainPort(f.Server).String())
	}
	f.Advise("Find out why %s was set so, before you change it. mqadmin's updateBrokerConfig changes it at once, for all topics of the broker, "+
		"and rewrites the broker's configuration file.", key)
}
