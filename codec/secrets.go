package codec

import (
	"bytes"
	"strings"
)

// Secrets appends the places of c's credentials. kind is the body's format, as
// BodyKind returns it. Of a message, only the properties are searched.
func (c *Command) Secrets(found []Span, kind BodyKind) []Span {
	found = c.appendSecretFields(found, c.ext)
	found = c.appendSecretFields(found, c.unknown)
	if c.remark.length() > 0 {
		found = c.appendFoundIn(found, &c.remark, appendRemarkSecrets)
	}
	switch {
	case len(c.Body) == 0:
	case kind == BodyStored:
		found = appendStoredSecrets(found, c.raw, c.bodyStart)
	case kind != BodySent:
		found = appendTextSecrets(found, c.raw, c.bodyStart)
	case c.Bool("batch") && c.intOrZero("sysFlag")&sysCompressed == 0:
		found = appendBatchSecrets(found, c.raw, c.bodyStart)
	}
	return found
}

func (c *Command) appendSecretFields(found []Span, fields []pair) []Span {
	namesAccounts := c.isACLRequest()
	for i := range fields {
		field := &fields[i]
		size := field.value.length()
		mayBeSecret := field.key.length() >= shortestSecretName &&
			(field.key.unescapedSize != 0 || mayEndSecretName(c.raw, int(field.key.End)))
		switch {
		case size == 0:
		case mayBeSecret && isSecretOrAccount(c.bytes(&field.key)):
			found = append(found, field.value.Span)
		case namesAccounts && isAccountField(c.bytes(&field.key)):
			found = c.appendFoundIn(found, &field.value, appendAccount)
		case size >= shortestWithSecret:
			found = c.appendSecretsInField(found, field)
		}
	}
	return found
}

// appendSecretsInField searches a field that is no credential itself.
func (c *Command) appendSecretsInField(found []Span, field *pair) []Span {
	written := c.raw[field.value.Start:field.value.End]
	hasEscapes := field.value.unescapedSize != 0
	switch {
	case c.holdsProperties(field):
		if mayHaveSecretProperty(written) { // this saves unescaping them
			return c.appendFoundIn(found, &field.value, appendPropertySecrets)
		}
	case bytes.HasSuffix(written, []byte(traceGroupEnding)):
		return appendTraceAccounts(found, c.raw[:field.value.End], int(field.value.Start))
	case hasEscapes || bytes.IndexByte(written, ':') >= 0: // JSON and URLs have one
		return c.appendFoundIn(found, &field.value, appendSecretsWithin)
	}
	return found
}

func (c *Command) holdsProperties(field *pair) bool {
	name := c.bytes(&field.key)
	return string(name) == "i" || string(name) == "properties"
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
