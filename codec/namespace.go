package codec

import "strings"

// WithoutNamespace returns a topic or a group as the application names it. A client writes "NAMESPACE%" in
// front of that, or after the prefix of a topic of retries or dead letters.
func WithoutNamespace(resource string) string {
	prefix := ""
	for _, known := range [...]string{RetryPrefix, DeadLetterPrefix} {
		if strings.HasPrefix(resource, known) {
			prefix = known
		}
	}
	namespace, name, found := strings.Cut(resource[len(prefix):], "%")
	if !found || namespace == "" {
		return resource
	}
	return prefix + name
}
