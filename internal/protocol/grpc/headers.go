package grpc

import (
	"strconv"
	"strings"

	"rmqsniff/internal/protocol/grpc/hpack"
)

// The headers that have a meaning here.
const (
	pathHeader          = ":path"
	httpStatusHeader    = ":status"
	grpcStatusHeader    = "grpc-status"
	grpcMessageHeader   = "grpc-message"
	timeoutHeader       = "grpc-timeout"
	authorizationHeader = "authorization"
	clientIDHeader      = "x-mq-client-id"
	languageHeader      = "x-mq-language"
	sdkVersionHeader    = "x-mq-client-version"
	userAgentHeader     = "user-agent"
	serverHeader        = "server"
	// goAwayHeader is ours, and holds the debug data of the GOAWAY that ended a call.
	goAwayHeader = "goaway-debug-data"

	// sdkHeaderPrefix begins the names of the headers that RocketMQ's SDKs add.
	sdkHeaderPrefix = "x-mq-"
	// lostNamePrefix and a number stand for a name that was sent before the capture began.
	lostNamePrefix = "unknown-"
)

// opening is what a block of headers says about its call.
type opening struct {
	isRequest, isResponse bool
	path, clientID        string
	isNotGRPC             bool
	isFromSDK             bool
}

// appendHeaders appends the lines for a block of headers, and says what it opens.
func appendHeaders(lines []byte, headers []hpack.Header) ([]byte, opening) {
	var opens opening
	for i, header := range headers {
		name := header.Name
		if name == "" {
			name = nameByValue(header.Value, i)
		}
		switch name {
		case ":method":
			opens.isRequest = true
			opens.isNotGRPC = header.Value != "POST"
		case pathHeader:
			opens.isRequest = true
			opens.path = header.Value
		case httpStatusHeader:
			opens.isResponse = true
		case clientIDHeader:
			opens.clientID = header.Value
			opens.isFromSDK = true
		default:
			opens.isFromSDK = opens.isFromSDK || strings.HasPrefix(name, sdkHeaderPrefix)
		}
		lines = appendHeader(lines, name, header.Value)
	}
	return lines, opens
}

// nameByValue names the header at that index of its block, whose own name is lost.
func nameByValue(value string, index int) string {
	switch {
	case strings.HasPrefix(value, signatureScheme):
		return authorizationHeader
	case strings.HasPrefix(value, rocketMQPackage):
		return pathHeader
	case looksLikeClientID(value):
		return clientIDHeader
	}
	return lostNamePrefix + strconv.Itoa(index+1)
}

// looksLikeClientID reports whether a value begins "host@pid@", as the ids of all SDKs do.
func looksLikeClientID(value string) bool {
	host, rest, _ := strings.Cut(value, "@")
	pid, _, hasMore := strings.Cut(rest, "@")
	if host == "" || !hasMore {
		return false
	}
	_, err := strconv.ParseUint(pid, 10, 32)
	return err == nil
}
