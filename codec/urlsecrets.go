package codec

import (
	"bytes"
	"slices"
)

const (
	afterScheme        = "://"
	escapedAfterScheme = `:\/\/` // as some writers of JSON have it
)

// secretParameters are the names that mean a credential only in a URL's query, where webhooks use them.
var secretParameters = []string{"key", "sig", "sign"}

// appendURLSecrets finds the user, the password and the secret parameters of each URL in b[from:].
// The text may have the escapes of a JSON string, and no span cuts one in two.
func appendURLSecrets(found []Span, b []byte, from int) []Span {
	for {
		colon := bytes.IndexByte(b[from:], ':')
		if colon < 0 {
			return found
		}
		start := from + colon + schemeEndSize(b[from+colon:])
		if start == from+colon {
			from = start + 1
			continue
		}
		from = urlEnd(b, start)
		found = appendUserInfo(found, b[:from], start)
		found = appendSecretParameters(found, b[:from], start)
	}
}

// schemeEndSize returns the size of the "://" that begins b, or 0.
func schemeEndSize(b []byte) int {
	switch {
	case bytes.HasPrefix(b, []byte(afterScheme)):
		return len(afterScheme)
	case bytes.HasPrefix(b, []byte(escapedAfterScheme)):
		return len(escapedAfterScheme)
	}
	return 0
}

// urlEnd returns the end of the URL that has its host at start. In a list, that is within the next one's scheme.
func urlEnd(b []byte, start int) int {
	for i := start; i < len(b); i++ {
		c := b[i]
		switch {
		case c <= ' ', c == '"', c == ':' && schemeEndSize(b[i:]) > 0:
			return i
		case c == '\\' && i+1 < len(b):
			character, isUnicode := unicodeEscape(b[i:])
			if b[i+1] == '"' || shortEscapes[b[i+1]] != 0 || isUnicode && character <= ' ' {
				return i
			}
			i++
		}
	}
	return len(b)
}

// appendUserInfo finds what stands before the @ of the URL that ends url. A user without a password may be a token.
func appendUserInfo(found []Span, url []byte, start int) []Span {
	authority := url[start:]
	pathStart := bytes.IndexAny(authority, "/?#")
	if pathStart >= 0 {
		authority = authority[:pathStart]
	}
	// People leave those three characters unescaped in a password, which then looks like a port that is no number.
	_, port, hasPort := bytes.Cut(authority, []byte(":"))
	isIPv6 := bytes.HasPrefix(authority, []byte("["))
	isCutPassword := hasPort && !isIPv6 && bytes.IndexByte(authority, '@') < 0 && len(bytes.Trim(port, `0123456789\`)) > 0
	if isCutPassword {
		authority = url[start:]
	}
	size := bytes.LastIndexByte(authority, '@')
	if size <= 0 {
		return found
	}
	return append(found, spanOf(start, start+size))
}

func appendSecretParameters(found []Span, url []byte, from int) []Span {
	_, start := nextParameter(url, from)
	for start < len(url) {
		end, next := nextParameter(url, start)
		name, value, _ := bytes.Cut(url[start:end], []byte("="))
		if len(value) > 0 && (IsSecretName(name) || slices.Contains(secretParameters, string(name))) {
			found = append(found, spanOf(end-len(value), end))
		}
		start = next
	}
	return found
}

// nextParameter returns the place of the next separator of parameters, or the URL's end twice.
func nextParameter(url []byte, from int) (start, end int) {
	const escapedAmpersand = `\u0026`
	for i := from; i < len(url); i++ {
		switch {
		case url[i] == '?', url[i] == '&', url[i] == ';':
			return i, i + 1
		case bytes.HasPrefix(url[i:], []byte(escapedAmpersand)):
			return i, i + len(escapedAmpersand)
		case url[i] == '\\':
			i++
		}
	}
	return len(url), len(url)
}

// isPortAt reports whether the colon at that index lies between a host and its port. A host may well be called mq-auth.
func isPortAt(b []byte, colon int) bool {
	const shortestPort, longestPort = 4, 5
	end := colon + 1
	for end < len(b) && isDigit(b[end]) {
		end++
	}
	digits := end - colon - 1
	followsHost := colon > 0 && isInName(b[colon-1])
	endsThere := end == len(b) || !isInName(b[end])
	return followsHost && endsThere && digits >= shortestPort && digits <= longestPort
}
