package grpc

import (
	"bytes"
	"fmt"
	"strconv"

	"rmqsniff/internal/record"
)

// This file says which SDK has made a call.

// A record's Version holds the three numbers of an SDK's release, each in so many bits.
const (
	releaseParts    = 3
	releasePartBits = 10
)

// versionOf packs a release such as "5.0.7", "v5.1.3" or "5.0.8-SNAPSHOT". It returns 0 for anything else.
func versionOf(release []byte) int32 {
	release = bytes.TrimPrefix(release, []byte("v"))
	suffix := bytes.IndexAny(release, "-+")
	if suffix >= 0 {
		release = release[:suffix]
	}
	var version int32
	for i := range releaseParts {
		part, rest, _ := bytes.Cut(release, []byte("."))
		if len(part) == 0 {
			return 0
		}
		number, err := strconv.ParseUint(string(part), 10, releasePartBits)
		if err != nil {
			return 0
		}
		version |= int32(number) << (releasePartBits * (releaseParts - 1 - i))
		release = rest
	}
	return version
}

// Release is that of the SDK, which counts its releases apart from RocketMQ's. A proxy does not give its own.
func (protocol) Release(frame *record.Facts) string {
	const partMask = 1<<releasePartBits - 1
	version := frame.Version
	if version == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%d.%d", version>>(2*releasePartBits), version>>releasePartBits&partMask, version&partMask)
}

// SenderLanguage is what the SDK calls its language. The one for Node writes HTTP there, and NODE_JS in its settings.
func (f *frame) SenderLanguage() string {
	language := string(f.header(languageHeader))
	if language != "HTTP" {
		return language
	}
	agent := f.header(userAgentHeader)
	if agent == nil || bytes.Contains(agent, []byte("grpc-node")) {
		return "NODE_JS"
	}
	return language
}
