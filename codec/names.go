package codec

import "strings"

// The prefixes of the two topics that belong to a consumer group.
const (
	RetryPrefix      = "%RETRY%"
	DeadLetterPrefix = "%DLQ%"
)

// IsSystemTopic reports whether RocketMQ itself, and no application, names that topic.
func IsSystemTopic(topic string) bool {
	switch topic {
	case TemplateTopic,
		"SCHEDULE_TOPIC_XXXX",
		"TRANS_CHECK_MAX_TIME_TOPIC",
		"OFFSET_MOVED_EVENT",
		"SELF_TEST_TOPIC",
		"BenchmarkTest",
		"DefaultHeartBeatSyncerTopic":
		return true
	}
	for _, prefix := range [...]string{RetryPrefix, DeadLetterPrefix, "RMQ_SYS_", "rmq_sys_"} {
		if strings.HasPrefix(topic, prefix) {
			return true
		}
	}
	return strings.HasSuffix(topic, "_REPLY_TOPIC")
}

// IsLightQueue reports whether a topic is a light message queue. That lives in a parent topic, and has no route of its own.
func IsLightQueue(topic string) bool { return strings.HasPrefix(topic, "%LMQ%") }

// namespaceEnd stands between a namespace and the name of a topic or a group.
const namespaceEnd = "%"

// HasNamespace reports whether the name of a topic or a group begins with a namespace.
func HasNamespace(name string) bool { return strings.Index(name, namespaceEnd) > 0 }

// InNamespace returns the name by which a broker knows a topic or a group of a namespace, which may be empty.
func InNamespace(namespace, name string) string {
	if namespace == "" || name == "" {
		return name
	}
	for _, prefix := range [...]string{RetryPrefix, DeadLetterPrefix} {
		group, found := strings.CutPrefix(name, prefix)
		if found {
			return prefix + InNamespace(namespace, group)
		}
	}
	if IsSystemTopic(name) || strings.HasPrefix(name, namespace+namespaceEnd) {
		return name
	}
	return namespace + namespaceEnd + name
}

// WithoutNamespace undoes InNamespace.
func WithoutNamespace(name string) string {
	for _, prefix := range [...]string{RetryPrefix, DeadLetterPrefix} {
		group, found := strings.CutPrefix(name, prefix)
		if found && HasNamespace(group) {
			return prefix + withoutFirstPart(group)
		}
	}
	if HasNamespace(name) {
		return withoutFirstPart(name)
	}
	return name
}

func withoutFirstPart(name string) string {
	_, rest, _ := strings.Cut(name, namespaceEnd)
	return rest
}

// TemplateTopic is the topic whose route a producer takes for a topic that does not exist yet.
const TemplateTopic = "TBW102"
