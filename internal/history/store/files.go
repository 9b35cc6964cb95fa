package store

import (
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

// FormatFor returns the format that a file's name asks for.
func FormatFor(path string) capture.Format {
	if strings.HasSuffix(strings.ToLower(path), ".pcap") {
		return capture.Pcap
	}
	return capture.Pcapng
}

// SecretsWarning is what to say of saved packets that hold credentials.
const SecretsWarning prose.Format = "the saved packets hold credentials, which are not masked there; share the file with care"
