package codec

import (
	"bytes"
	"encoding/binary"
	"regexp"
)

// secretNames are the endings, in any case, of the names under which credentials
// travel. The last three are settings whose whole value is JSON with a password in it.
var secretNames = [...]string{"accesskey", "secretkey", "signature", "securitytoken", "password", "secret",
	"credentials", "initauthenticationuser", "socksproxyconfig"}

const shortestSecretName = len("secret")

// secretEnds has, for a last letter, a bit for each letter that stands two before it in
// a secret name. Letters are taken modulo 32. It rules out nearly every other name.
var secretEnds = func() (ends [32]uint32) {
	for _, name := range secretNames {
		ends[name[len(name)-1]%32] |= 1 << (name[len(name)-3] % 32)
	}
	return ends
}()

// IsSecretName reports whether a field or setting of that name holds a credential.
func IsSecretName(name []byte) bool {
	n := len(name)
	return n >= shortestSecretName && secretEnds[name[n-1]%32]>>(name[n-3]%32)&1 != 0 && endsInSecretName(name)
}

func endsInSecretName(name []byte) bool {
	for _, ending := range &secretNames {
		if n := len(ending); len(name) >= n && bytes.EqualFold(name[len(name)-n:], []byte(ending)) {
			return true
		}
	}
	return false
}

// quotedAccount finds the access key or user name in the remark of an ACL failure.
var quotedAccount = regexp.MustCompile(`(?:(?i:accessKey) ?[=:] ?|No acl config for |User:)([^\s,"\\]+)`)

// Secrets appends the places of c's credentials. kind is the body's format, as
// BodyKind returns it. Messages are the application's, and are not searched.
func (c *Command) Secrets(found []Span, kind BodyKind) []Span {
	for _, list := range [...][]pair{c.ext, c.unknown} {
		for i := range list {
			if p := &list[i]; p.key.End-p.key.Start >= int32(shortestSecretName) && p.value.End > p.value.Start && IsSecretName(c.bytes(&p.key)) {
				found = append(found, p.value.Span)
			}
		}
	}
	if c.IsResponse() && (c.Code == SystemError || c.Code == NoPermission || c.Code > ConsumerNotOnline && c.Code != PollingTimeout) {
		found = appendAccounts(found, c.raw, c.remark.Span)
	}
	if kind != BodySent && kind != BodyStored && len(c.Body) > 0 {
		found = appendNamedSecrets(found, c.raw, len(c.raw)-len(c.Body))
	}
	return found
}

// SecretsIn appends the places of credentials in bytes that would not decode.
func SecretsIn(found []Span, b []byte) []Span {
	return appendAccounts(appendNamedSecrets(found, b, 0), b, Span{0, int32(len(b))})
}

// Mask overwrites the spans with stars. A frame keeps its length and still decodes.
func Mask(frame []byte, secrets []Span) {
	for _, s := range secrets {
		for i := s.Start; i < s.End; i++ {
			frame[i] = '*'
		}
	}
}

func appendAccounts(found []Span, b []byte, within Span) []Span {
	for _, match := range quotedAccount.FindAllSubmatchIndex(b[within.Start:within.End], -1) {
		found = append(found, Span{int32(match[2]), int32(match[3])}.from(within))
	}
	return found
}

// appendNamedSecrets finds values by the name before them. It reads text and not
// a parsed body, so that it also works on a body that is cut or malformed.
func appendNamedSecrets(found []Span, b []byte, from int) []Span {
	for i := from; i < len(b); i++ {
		var value Span
		switch b[i] {
		case '=': // a line of settings
			if IsSecretName(bytes.TrimRight(b[from:i], " ")) {
				ends := "\n"
				if b[from] == '{' || b[from] == '[' {
					ends = "\n\"" // the text is inside a JSON string
				}
				value = Span{int32(i + 1), int32(len(b))}
				if n := bytes.IndexAny(b[i+1:], ends); n >= 0 {
					value.End = value.Start + int32(n)
				}
			}
		case ':': // a JSON member, perhaps of JSON within a string
			if IsSecretName(bytes.TrimRight(b[from:i], "\"'\\ \t\r\n")) {
				value = jsonValueAt(b, skipSpace(b, i+1))
			}
		case 0: // a binary header's field
			if i+4 <= len(b) && IsSecretName(b[from:i]) {
				value = Span{int32(i + 4), int32(min(len(b), i+4+int(binary.BigEndian.Uint32(b[i:]))))}
			}
		}
		if value.End > value.Start {
			found, i = append(found, value), int(value.End)-1
		}
	}
	return found
}

// jsonValueAt returns the content of the string, or the number, that begins at i.
func jsonValueAt(b []byte, i int) Span {
	end := -1
	switch {
	case i == len(b):
		return Span{}
	case b[i] == '"' || b[i] == '\'':
		end, _ = closingQuote(b, i+1, b[i])
		i++
	case bytes.HasPrefix(b[i:], []byte(`\"`)):
		i += 2
		if n := bytes.Index(b[i:], []byte(`\"`)); n >= 0 {
			end = i + n
		}
	default:
		end = wordEnd(b, i)
		if word := string(b[i:end]); word == "null" || word == "true" || word == "false" {
			return Span{}
		}
	}
	if end < 0 {
		end = len(b)
	}
	return Span{int32(i), int32(end)}
}
