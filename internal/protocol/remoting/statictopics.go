package remoting

import (
	"strings"

	"rmqsniff/codec"
)

// A static topic has logical queues, numbered across all brokers, which can move from one broker to another.
// A send names the real broker. A pull, a commit or a lock names a stand-in, and goes to the real one all the same.

// standInPrefix begins the name of that stand-in.
const standInPrefix = "__syslo__"

// realBroker returns a broker's name, or "" for a stand-in.
func realBroker(name string) string {
	if strings.HasPrefix(name, standInPrefix) {
		return ""
	}
	return name
}

// isStaticRoute reports whether a route's numbers of queues are not those by which clients go.
func isStaticRoute(route *codec.Value) bool {
	return len(route.Get("topicQueueMappingByBroker").List()) > 0
}

// isStaticIn reports whether a broker's registration has that topic as a static one.
func isStaticIn(registered *codec.Value, topic string) bool {
	return registered.Get("topicQueueMappingInfoMap").Entry(topic) != nil
}
