package grpc

import (
	"bytes"
	"regexp"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
)

// signatureScheme begins the authorization header of an SDK:
//
//	MQv2-HMAC-SHA1 Credential=KEY, SignedHeaders=x-mq-date-time, Signature=HEX
//
// The signature covers only the date, so whoever has it can make calls of their own.
const signatureScheme = "MQv2-HMAC-SHA1 "

func (f *frame) Secrets(found []codec.Span) []codec.Span {
	for name, value := range headersIn(f.envelope.headers) {
		found = f.appendSecretsInHeader(found, name, value)
	}
	if f.envelope.has(fromServer) {
		for status := range f.statuses() {
			found = f.appendSecretsInText(found, status.Get("message").Bytes)
		}
	}
	for message := range f.carried() {
		found = f.appendSecretsInMap(found, message, "user_properties")
	}
	if f.method() == telemetry {
		for command := range f.parts() {
			found = f.appendSecretsInMap(found, command.Get("settings"), "client_properties")
		}
	}
	if f.method() == unknownMethod || declaredSize(f.envelope.body) < len(f.envelope.body) {
		found = f.appendSecretsInUnreadBody(found)
	}
	return found
}

// AccessKey looks at every header, as the name may have been lost with the start of the connection.
func (f *frame) AccessKey() []byte {
	for _, value := range headersIn(f.envelope.headers) {
		rest, isSignature := bytes.CutPrefix(value, []byte(signatureScheme+"Credential="))
		end := bytes.IndexAny(rest, ",/") // some SDKs put a region and a service after the key
		if isSignature && end >= 0 {
			return rest[:end]
		}
	}
	return nil
}

func (f *frame) appendSecretsInHeader(found []codec.Span, name, value []byte) []codec.Span {
	isNameLost := bytes.HasPrefix(name, []byte(lostNamePrefix))
	switch {
	case len(value) == 0:
		return found
	case string(name) == grpcMessageHeader:
		return f.appendSecretsInEncodedText(found, value)
	case isNameLost && harmlessValue.Match(value):
		return found
	case isNameLost:
		return append(found, f.spanOf(value))
	}
	name = bytes.TrimSuffix(name, []byte(binaryHeaderEnding))
	return f.appendSecretsInProperty(found, name, bytes.TrimPrefix(value, []byte(signatureScheme)))
}

// binaryHeaderEnding ends the name of a header whose value is in base64.
const binaryHeaderEnding = "-bin"

// harmlessValue matches what gRPC and the SDKs themselves write in every call. Any other value without
// a name may be a token, however short it is, and also if it looks like a request's id.
var harmlessValue = regexp.MustCompile(`^(` + strings.Join([]string{
	`\d{1,3}`,           // a status
	`\d{1,8}[HMSmun]`,   // a timeout
	`\d{8}T\d{6}Z`,      // a date
	`v\d|\d+(\.\d+){2}`, // a version
	`POST|https?|trailers|application/grpc(\+proto)?`,
	`((identity|gzip|deflate),? ?)+`,
	`JAVA|GO|GOLANG|CPP|DOTNET|DOT_NET|PYTHON|RUST|PHP|NODE_JS|HTTP`,
}, "|") + `)$`)

// appendSecretsInMap searches a message's field that maps names to values.
func (f *frame) appendSecretsInMap(found []codec.Span, message protobuf.Value, field string) []codec.Span {
	for entry := range message.All(field) {
		found = f.appendSecretsInProperty(found, entry.Get("key").Bytes, entry.Get("value").Bytes)
	}
	return found
}

func (f *frame) appendSecretsInProperty(found []codec.Span, name, value []byte) []codec.Span {
	before := len(found)
	found = codec.SecretsInProperty(found, name, value)
	codec.MoveSpans(found[before:], int(f.spanOf(value).Start))
	return found
}

// appendSecretsInUnreadBody finds the entries of maps by their bytes, in a body whose type or framing is not known.
func (f *frame) appendSecretsInUnreadBody(found []codec.Span) []codec.Span {
	const valueTag = 2<<3 | byte(protowire.BytesType)
	body := f.envelope.body
	for i := 0; i < len(body); i++ {
		if body[i] != valueTag || !codec.IsSecretName(body[:i]) {
			continue
		}
		size, sizeSize := protowire.ConsumeVarint(body[i+1:])
		if sizeSize < 0 {
			continue
		}
		value := body[i+1+sizeSize:]
		value = value[:min(size, uint64(len(value)))]
		if len(value) > 0 {
			found = append(found, f.spanOf(value))
		}
		i += sizeSize + len(value)
	}
	return found
}

// appendSecretsInText finds the keys and user names that an error text quotes.
func (f *frame) appendSecretsInText(found []codec.Span, text []byte) []codec.Span {
	before := len(found)
	found = codec.SecretsIn(found, text)
	codec.MoveSpans(found[before:], int(f.spanOf(text).Start))
	return found
}

// appendSecretsInEncodedText is for a grpc-message, in which a server may write any byte
// as %XX. If such a text holds a secret, all of it is masked.
func (f *frame) appendSecretsInEncodedText(found []codec.Span, text []byte) []codec.Span {
	if !bytes.Contains(text, []byte("%")) {
		return f.appendSecretsInText(found, text)
	}
	if len(codec.SecretsIn(nil, percentDecoded(text))) > 0 {
		found = append(found, f.spanOf(text))
	}
	return found
}
