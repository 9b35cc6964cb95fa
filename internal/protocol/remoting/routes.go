package remoting

import (
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// masterID is the brokerId of a master.
const masterID = "0"

// getAllDelayOffset is a request that every slave sends its master, and that no tool uses.
const getAllDelayOffset = 45

func (f *frame) Route() (record.Route, bool) {
	if f.asks(record.RegisterBroker) {
		return f.registration(), true
	}
	isRoute := f.answers(record.QueryRoute) || f.answers(record.QueryCluster)
	if !isRoute || f.command.Code != codec.Success {
		return record.Route{}, false
	}
	body := f.body().Value
	route := record.Route{Incomplete: f.wholeStructure() == nil || isStaticRoute(body)}
	for _, list := range [...]string{"brokerDatas", "brokerAddrTable"} {
		for _, broker := range body.Get(list).List() {
			route.Brokers = append(route.Brokers, routedBroker(&broker))
		}
	}
	for _, queues := range body.Get("queueDatas").List() {
		route.Queues = append(route.Queues, routedQueues(f.record.Topic, queues.Get("brokerName").Str(), &queues))
	}
	return route, true
}

func routedBroker(data *codec.Value) record.RoutedBroker {
	broker := record.RoutedBroker{Name: data.Get("brokerName").Str(), Cluster: data.Get("cluster").Str()}
	addresses := data.Get("brokerAddrs")
	for i, text := range addresses.List() {
		address, _ := codec.ParseAddress(text.Text)
		slave := i < len(addresses.Keys) && addresses.Keys[i].Text != masterID
		broker.Nodes = append(broker.Nodes, record.BrokerNode{Address: address, Slave: slave})
	}
	return broker
}

func routedQueues(topic, broker string, settings *codec.Value) record.RoutedQueues {
	return record.RoutedQueues{
		Topic:      topic,
		Broker:     broker,
		Read:       int32(settings.Get("readQueueNums").Int()),
		Write:      int32(settings.Get("writeQueueNums").Int()),
		Permission: record.Permission(settings.Get("perm").Int()),
	}
}

func (f *frame) registration() record.Route {
	name := string(f.command.Get("brokerName"))
	address, _ := codec.ParseAddress(string(f.command.Get("brokerAddr")))
	node := record.BrokerNode{Address: address, Slave: f.number("brokerId", 0) != 0}
	broker := record.RoutedBroker{
		Name:    name,
		Cluster: string(f.command.Get("clusterName")),
		Nodes:   []record.BrokerNode{node},
	}
	route := record.Route{Brokers: []record.RoutedBroker{broker}, Incomplete: f.wholeStructure() == nil}
	registered := f.body().Value.Get("topicConfigSerializeWrapper")
	for _, settings := range registered.Get("topicConfigTable").List() {
		topic := settings.Get("topicName").Str()
		if !isStaticIn(registered, topic) {
			route.Queues = append(route.Queues, routedQueues(topic, name, &settings))
		}
	}
	return route
}

func (f *frame) Parties() record.Parties {
	if f.record.Op.Code == getAllDelayOffset {
		return record.Parties{From: record.SlaveParty, To: record.BrokerParty}
	}
	direction := f.table().Direction
	switch direction {
	case "client>broker":
		return record.Parties{From: record.ClientParty, To: record.BrokerParty}
	case "client>namesrv":
		return record.Parties{From: record.ClientParty, To: record.NameServerParty}
	case "broker>namesrv":
		return record.Parties{From: record.BrokerParty, To: record.NameServerParty}
	}
	if strings.HasPrefix(direction, "client>") {
		return record.Parties{From: record.ClientParty}
	}
	return record.Parties{}
}
