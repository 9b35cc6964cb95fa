package record

import "strings"

const (
	// ProxysTopic is where proxies tell each other of their clients.
	ProxysTopic = "DefaultHeartBeatSyncerTopic"
	// toolsGroup is the group with which mqadmin, the dashboard and the Prometheus exporter look at messages.
	toolsGroup = "TOOLS_CONSUMER"
)

// IsHousekeeping reports whether an exchange is no application's: that of a proxy with its own topic, or that of a tool
// which looks at messages and consumes none. If the request is not in the capture, only its topic can tell.
func (l *Labels) IsHousekeeping() bool {
	return l.Group == toolsGroup || l.Topic == ProxysTopic || strings.HasSuffix(l.Group, ProxysTopic)
}
