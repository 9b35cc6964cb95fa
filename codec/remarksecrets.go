package codec

import "bytes"

// Brokers quote access keys, user names and even secret keys in their error texts:
//
//	The accessKey=KEY and secretKey=KEY cannot be null and length should longer than 6
//	The accesskey[KEY] corresponding to accessConfig has been deleted failed.
//	No acl config for KEY
//	User:NAME has no permission to access Topic:orders

// afterQuotedSecret holds the words that follow a credential in those texts. They
// show the end of one that has a space, a comma or a bracket in it.
var afterQuotedSecret = [...]string{
	" and secretKey=",
	" cannot be null and length",
	" value length should",
	"] corresponding to",
}

// longestQuotedSecret is how far those words are looked for.
const longestQuotedSecret = 512

// appendRemarkSecrets finds the credentials in an error text. A parser's error quotes the JSON that it could not read.
func appendRemarkSecrets(found []Span, remark []byte) []Span {
	if !bytes.ContainsAny(remark, " :=[") { // such as FOUND
		return found
	}
	found = appendQuotedSecrets(found, remark, 0)
	found = appendURLSecrets(found, remark, 0)
	found = appendTraceAccounts(found, remark, 0)
	for i := 0; i < len(remark); i++ {
		before := len(found)
		switch {
		case remark[i] == ':':
			found = appendMemberSecrets(found, remark, 0, i)
		case remark[i] == EndOfKey && IsSecretName(remark[:i]):
			found = appendSpan(found, propertyValueAt(remark, i+1))
		}
		if len(found) > before {
			i = int(found[len(found)-1].End) - 1
		}
	}
	return found
}

// appendQuotedSecrets finds the credentials in the error text b[from:]. The text
// may have the escapes of a JSON string, and no span cuts one in two.
func appendQuotedSecrets(found []Span, b []byte, from int) []Span {
	for i := from; i < len(b); i++ {
		if !introducesSecret(b[from:i], b[i]) || followsHost(b, i) {
			continue
		}
		value := quotedSecretAt(b, i+1, b[i] == '[')
		if value.length() > 0 {
			found = append(found, value)
			i = int(value.End) - 1
		}
	}
	return found
}

// followsHost reports whether the separator at that index only comes before a port. A user's name may be a number too.
func followsHost(b []byte, separator int) bool {
	return b[separator] == ':' && isPortAt(b, separator) && !bytes.HasSuffix(b[:separator+1], []byte(userSubject))
}

// introducesSecret reports whether a credential comes after that text and separator.
func introducesSecret(before []byte, separator byte) bool {
	switch separator {
	case ' ':
		return bytes.HasSuffix(before, []byte("No acl config for"))
	case ':', '=', '[':
		namesUser := separator == ':' && bytes.HasSuffix(before, []byte("User"))
		return namesUser || isSecretOrAccount(bytes.TrimSuffix(before, []byte(" ")))
	}
	return false
}

// quotedSecretAt returns the place of the credential that begins at start.
func quotedSecretAt(b []byte, start int, inBrackets bool) Span {
	nearby := b[start:min(start+longestQuotedSecret, len(b))]
	for _, words := range &afterQuotedSecret {
		size := bytes.Index(nearby, []byte(words))
		if size >= 0 {
			return spanOf(start, start+size)
		}
	}

	if bytes.HasPrefix(nearby, []byte(" ")) {
		start++
	}
	from := start + schemeSize(b[start:])
	for end := from; end < len(b); end++ {
		c := b[end]
		switch {
		case c <= ' ', c == ',', c == '"', c == ']' && inBrackets:
			return spanOf(start, end)
		case c == '\\' && end+1 < len(b):
			isWhitespace := shortEscapes[b[end+1]] != 0
			if isWhitespace {
				return spanOf(start, end)
			}
			end++
		}
	}
	return spanOf(start, len(b))
}

// schemeSize returns the size of the word and the space with which the value of an HTTP Authorization begins, or 0.
func schemeSize(value []byte) int {
	for _, scheme := range [...]string{"Bearer ", "Basic "} {
		if len(value) >= len(scheme) && bytes.EqualFold(value[:len(scheme)], []byte(scheme)) {
			return len(scheme)
		}
	}
	return 0
}
