//prose:verbatim the English here is the names of headers

package redact

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc"
	"rmqsniff/internal/protocol/grpc/hpack"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/reassembly"
)

// callEditor redacts what one end of a gRPC connection sends. It is a grpc.Editor.
type callEditor struct {
	*pseudonyms
	conn *connection
	side reassembly.Side
}

func (e *callEditor) Put(offset int64, b []byte) {
	e.conn.reader.drafts.put(&e.conn.calls[e.side], offset, b)
}

func (e *callEditor) Remark(text []byte) { e.statusText(text, asServerRemark) }

func (e *callEditor) Message(out []byte, message protobuf.Value, fromServer bool) {
	rewriter := protobufRewriter{pseudonyms: e.pseudonyms, fromServer: fromServer, fits: message.Fit() != protobuf.NoFit}
	rewriter.message(&copier{in: message.Bytes, out: out}, message)
	if !rewriter.fits || message.Type() == nil {
		e.Skipped()
	}
}

func (e *callEditor) Skipped() { e.conn.skippedCalls++ }

// statusText treats an error's text. The credentials that it quotes must not even get a pseudonym.
func (p *pseudonyms) statusText(text []byte, how treatment) {
	codec.Mask(text, codec.SecretsIn(nil, text))
	p.apply(how, text)
}

// These tables are the list of what may stay of HTTP/2's headers. The name of one that is in none of them is blanked with its value.

// headerForms have the values that HTTP, gRPC and RocketMQ define.
var headerForms = forms(map[string]string{
	":method":              `POST|GET`,
	":scheme":              `https?`,
	":status":              `\d{3}`,
	"te":                   `trailers`,
	"accept":               `\*/\*`,
	"content-type":         `application/grpc(\+proto)?|text/(html|plain)`,
	"content-length":       `\d{1,10}`,
	"date":                 `(Mon|Tue|Wed|Thu|Fri|Sat|Sun), \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT`,
	"server":               `(nginx|openresty|Tengine|envoy|istio-envoy|awselb)(/` + release + `)?`,
	"user-agent":           `grpc-(go|java-netty|node-js|python|python-asyncio|c\+\+|dotnet|csharp)/` + release,
	"accept-encoding":      `((identity|gzip|deflate),? ?)+`,
	"grpc-accept-encoding": `((identity|gzip|deflate),? ?)+`,
	"grpc-encoding":        `identity|gzip|deflate`,
	"grpc-status":          `\d\d?`,
	"grpc-timeout":         `\d{1,8}[HMSmun]`,
	"x-mq-client-version":  release,
	"x-mq-date-time":       `\d{8}T\d{6}Z`,
	"x-mq-language":        `JAVA|CPP|DOTNET|DOT_NET|GO|GOLANG|PYTHON|RUST|PHP|NODE_JS|HTTP`,
	"x-mq-protocol":        `GRPC_V2|v2`,
})

// callHeaders are the others that are known.
var callHeaders = byExactKey(map[treatment]string{
	asHosts:    ":authority",
	asHost:     "x-forwarded-for x-real-ip",
	asClientID: "x-mq-client-id",
	asName:     "x-mq-namespace",
	asUnknown:  ":path authorization grpc-message x-mq-request-id x-mq-session-token",
})

// forms makes patterns for the start of a value, up to the end of a word.
func forms(patterns map[string]string) map[string]*regexp.Regexp {
	compiled := map[string]*regexp.Regexp{}
	for name, pattern := range patterns {
		compiled[name] = regexp.MustCompile(`^(` + pattern + `)($|\b)`)
	}
	return compiled
}

// Header leaves one filler of a text that is blanked. That makes room for the pseudonyms, which may compress less well.
func (e *callEditor) Header(header hpack.Header) hpack.Header {
	const blanked, sdkPrefix = string(filler), "x-mq-"
	name := grpc.HeaderName(header)
	form := headerForms[name]
	how, isKnown := callHeaders[name]
	switch {
	case form != nil:
		header.Value = cmp.Or(form.FindString(header.Value), blanked)
	case name == "grpc-message":
		header.Value = e.encodedRemark(header.Value)
	case how != asUnknown:
		value := []byte(header.Value)
		e.apply(how, value)
		header.Value = string(value)
	case isKnown:
		header.Value = grpc.OwnStart(header.Value) + blanked // which is cut off if the whole value is RocketMQ's own
	case strings.HasPrefix(name, sdkPrefix):
		header = hpack.Header{Name: sdkPrefix + blanked, Value: blanked}
	default:
		header = hpack.Header{Name: blanked, Value: blanked}
	}
	return header
}

// encodedRemark treats a grpc-message, in which any byte may be written as %XX.
func (e *callEditor) encodedRemark(encoded string) string {
	decoded, err := url.PathUnescape(encoded)
	if err != nil {
		decoded = encoded
	}
	text := []byte(decoded)
	e.Remark(text)
	return remarkEncoder.Replace(string(text))
}

// remarkEncoder encodes the separators that a grpc-message may not hold. A treated text has no other such bytes.
var remarkEncoder = strings.NewReplacer("%", "%25", "\t", "%09", "\n", "%0A", "\r", "%0D")
