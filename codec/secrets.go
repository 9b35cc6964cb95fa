package codec

import (
	"bytes"
	"strings"
)

// Secrets appends the places of c's credentials. kind is the body's format, as
// BodyKind returns it. Of a message, only the properties are searched.
func (c *Command) Secrets(found []Span, kind BodyKind) []Span {
	if !c.clean.header {
		found = c.appendHeaderSecrets(found)
	}
	switch {
	case len(c.Body) == 0, kind == BodyStored && c.clean.storedMessages:
	case kind == BodyStored:
		found = appendStoredSecrets(found, c.raw, c.bodyStart)
	case kind != BodySent:
		found = appendTextSecrets(found, c.raw, c.bodyStart)
	case c.Bool("batch") && c.intOrZero("sysFlag")&SysCompressed == 0:
		found = appendBatchSecrets(found, c.raw, c.bodyStart)
	}
	return found
}

// cleanParts says where Screen has looked for credentials, and found none.
type cleanParts struct{ header, storedMessages bool }

// Screen does ahead of time the part of Secrets that needs only the frame's own bytes. A HeaderList keeps the result.
func (c *Command) Screen() {
	c.clean.header = len(c.appendHeaderSecrets(nil)) == 0
	c.clean.storedMessages = beginsStoredRecord(c.Body) && len(appendStoredSecrets(nil, c.raw, c.bodyStart)) == 0
}

func (c *Command) appendHeaderSecrets(found []Span) []Span {
	found = c.appendSecretFields(found, c.ext)
	found = c.appendSecretFields(found, c.unknown)
	if c.remark.length() > 0 {
		found = c.appendFoundIn(found, &c.remark, appendRemarkSecrets)
	}
	return found
}

func (c *Command) appendSecretFields(found []Span, fields []pair) []Span {
	if len(fields) == 0 {
		return found
	}
	namesAccounts := c.isACLRequest()
	doubtsAll := namesAccounts || mayHaveURL(c.raw[:c.bodyStart])
	for i := 0; i < len(fields); i++ {
		if !doubtsAll {
			i += nextDoubtfulField(c.raw, fields[i:])
		}
		if i < len(fields) {
			found = c.appendSecretsOfField(found, &fields[i], namesAccounts)
		}
	}
	return found
}

func (c *Command) appendSecretsOfField(found []Span, field *pair, namesAccounts bool) []Span {
	name := c.bytes(&field.key)
	upToEnd, start := c.raw[:field.value.End], int(field.value.Start)
	switch {
	case field.value.length() == 0:
		return found
	case string(name) == "i" || string(name) == "properties":
		return c.appendSecretsOfProperties(found, &field.value)
	case isSecretOrAccount(name):
		return append(found, field.value.Span)
	case namesAccounts && isAccountField(name):
		return c.appendFoundIn(found, &field.value, appendAccount)
	case bytes.HasSuffix(upToEnd[start:], []byte(traceGroupEnding)):
		return appendTraceAccounts(found, upToEnd, start)
	}
	return c.appendFoundIn(found, &field.value, appendSecretsWithin)
}

func (c *Command) appendSecretsOfProperties(found []Span, properties *text) []Span {
	mayHaveSecret := mayHaveSecretProperty
	if properties.unescapedSize != 0 {
		mayHaveSecret = mayHaveEscapedSecretProperty
	}
	if !mayHaveSecret(c.raw[:properties.End], int(properties.Start)) {
		return found
	}
	return c.appendFoundIn(found, properties, appendPropertySecrets)
}

// isACLRequest reports whether c manages the users or the permissions of ACL 2.0.
func (c *Command) isACLRequest() bool {
	const firstPossible = 3000 // spares the look-up for all usual requests
	return c.Code > firstPossible && !c.IsResponse() && strings.HasPrefix(LookupOp(c.Code).Name, "AUTH_")
}

// isAccountField reports whether such a request names a user in that field, or a part of one's name.
func isAccountField(name []byte) bool {
	return string(name) == "subject" || string(name) == "subjectFilter" || string(name) == "filter"
}

func appendAccount(found []Span, value []byte) []Span {
	name := bytes.TrimPrefix(value, []byte(userSubject))
	return appendSpan(found, spanOf(len(value)-len(name), len(value)))
}

// appendFoundIn searches a text's content, and appends the places that the secrets have as they are written in the frame.
func (c *Command) appendFoundIn(found []Span, t *text, search func([]Span, []byte) []Span) []Span {
	before := len(found)
	found = search(found, c.bytes(t))
	added := found[before:]
	if len(added) > 0 && t.unescapedSize != 0 {
		offsets := escapedOffsets(c.raw[t.Start:t.End])
		for i, span := range added {
			added[i] = Span{Start: offsets[span.Start], End: offsets[span.End]}
		}
	}
	MoveSpans(added, int(t.Start))
	return found
}

// SecretsIn appends the places of credentials in bytes that would not decode.
func SecretsIn(found []Span, b []byte) []Span {
	found = appendTextSecrets(found, b, 0)
	return appendQuotedSecrets(found, b, 0)
}

// MoveSpans makes spans that count from the start of some part count from the start of the whole.
func MoveSpans(spans []Span, partStart int) {
	for i := range spans {
		spans[i].Start += int32(partStart)
		spans[i].End += int32(partStart)
	}
}

// appendSpan appends a span unless it is empty.
func appendSpan(found []Span, span Span) []Span {
	if span.length() <= 0 {
		return found
	}
	return append(found, span)
}

// Mask overwrites the spans with stars. A frame keeps its length and still decodes.
// The part of a span that lies outside the frame is ignored.
func Mask(frame []byte, secrets []Span) {
	for _, secret := range secrets {
		start := max(int(secret.Start), 0)
		end := min(int(secret.End), len(frame))
		for i := start; i < end; i++ {
			frame[i] = '*'
		}
	}
}
