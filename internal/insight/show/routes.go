package show

import (
	"fmt"
	"slices"
	"strings"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Queues writes a topic's settings on one broker.
func Queues(queues record.RoutedQueues) string {
	if queues.Read == queues.Write {
		return prose.Sprintf("%d {queue|queues}, perm %s", queues.Read, queues.Permission)
	}
	return prose.Sprintf("%d read and %d write queues, perm %s", queues.Read, queues.Write, queues.Permission)
}

func nodesText(nodes []record.BrokerNode) string {
	var texts []string
	for _, node := range nodes {
		role := ", master"
		if node.Slave {
			role = ", slave"
		}
		if node.Address.IsValid() {
			role += " " + node.Address.String()
		}
		texts = append(texts, role)
	}
	slices.Sort(texts)
	return strings.Join(texts, "")
}

// Route writes a sorted line for each broker of a topic's route.
func Route(route record.Route) []string {
	nodes := map[string]string{}
	for _, broker := range route.Brokers {
		nodes[broker.Name] = nodesText(broker.Nodes)
	}
	var lines []string
	for _, queues := range route.Queues {
		lines = append(lines, record.KeepName(fmt.Sprintf("%s (%s%s)", queues.Broker, Queues(queues), nodes[queues.Broker])))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// Without returns the different texts of a sorted list that another sorted list lacks.
func Without(list, others []string) []string {
	rest := slices.Compact(slices.Clone(list))
	return slices.DeleteFunc(rest, func(text string) bool {
		_, found := slices.BinarySearch(others, text)
		return found
	})
}
