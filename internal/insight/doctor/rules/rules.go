// Package rules lists the doctor's rules. Each family has a package here, and each rule a file that is named after its id.
package rules

import (
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/captured"
	"rmqsniff/internal/insight/doctor/rules/delivery"
	"rmqsniff/internal/insight/doctor/rules/members"
	"rmqsniff/internal/insight/doctor/rules/network"
	"rmqsniff/internal/insight/doctor/rules/producers"
	"rmqsniff/internal/insight/doctor/rules/promises"
	"rmqsniff/internal/insight/doctor/rules/reading"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	"rmqsniff/internal/insight/doctor/rules/routes"
	"rmqsniff/internal/prose"
)

// Family is rules that the manual lists under one heading.
type Family struct {
	Name  prose.Format
	Rules []*doctor.Rule
}

// Families is the one list of rules.
var Families = []Family{
	{Name: "Network and servers", Rules: []*doctor.Rule{
		network.SlowResponse,
		network.Slowdown,
		network.ReplicationWait,
		network.Loss,
		network.SlowReader,
		network.BrokerUnreachable,
		network.VIPPortBlocked,
		network.NameServerDown,
		network.ConnectionDropped,
		network.DeliveryRefused,
		network.WrongProtocol,
		network.TLSMismatch,
	}},
	{Name: "Routes", Rules: []*doctor.Rule{
		routes.NoRoute,
		routes.NameServerSplit,
		routes.BrokerNameClash,
	}},
	{Name: "Refusals", Rules: []*doctor.Rule{
		refusals.BrokerBusy,
		refusals.StoreNotWritable,
		refusals.WeakDurability,
		refusals.MessageRejected,
		refusals.AccessDenied,
		refusals.UnsupportedRequest,
		refusals.UnknownGroup,
		refusals.RequestFailed,
	}},
	{Name: "Producers", Rules: []*doctor.Rule{
		producers.ClientWait,
		producers.ClockSkew,
		producers.ConnectionChurn,
		producers.DuplicateSend,
		producers.TransactionUnresolved,
	}},
	{Name: "Members of a group", Rules: []*doctor.Rule{
		members.SubscriptionMismatch,
		members.DuplicateClientID,
		members.AllocationClash,
		members.MemberSilent,
		members.RebalanceStorm,
		members.LockWait,
	}},
	{Name: "Reading", Rules: []*doctor.Rule{
		reading.QueueUnread,
		reading.GroupGone,
		reading.QueueStuck,
		reading.ConsumerLag,
		reading.ReadQueuesShort,
		reading.HotQueue,
		reading.FilterMatchesNothing,
		reading.PullsPaused,
		reading.PollsInTurn,
		reading.NeverCommits,
		reading.OffsetMoved,
		reading.HistoryReplayed,
	}},
	{Name: "Timers and retries", Rules: []*doctor.Rule{
		delivery.TimerStalled,
		delivery.TimerIgnored,
		delivery.RetryLoop,
		delivery.DeadLetter,
		delivery.PopRedelivery,
	}},
	{Name: "Broken promises", Rules: []*doctor.Rule{
		promises.OrderLost,
		promises.OldReceiptHandle,
		promises.SharedProducerGroup,
		promises.WrongCluster,
		promises.BrokenPromise,
	}},
	{Name: "The capture itself", Rules: []*doctor.Rule{
		captured.HealthChecks,
		captured.Encrypted,
		captured.Loss,
	}},
}

// All returns every rule, family by family.
func All() []*doctor.Rule {
	var all []*doctor.Rule
	for _, family := range Families {
		all = append(all, family.Rules...)
	}
	return all
}
