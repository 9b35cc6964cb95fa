package filter

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// wholeFrames are the names by which Wireshark's users search all the bytes, as in: frame contains "text".
var wholeFrames = []string{"frame", "tcp", "tcp.payload", "data", "data.data", "rocketmq"}

// hexBytes is how Wireshark's users write bytes.
var hexBytes = regexp.MustCompile(`^[[:xdigit:]]{2}(:[[:xdigit:]]{2})+$`)

func (p *parser) atByteSearch() bool {
	operator := p.ahead(1)
	if operator.kind == not {
		operator = p.ahead(2)
	}
	return operator.is(contains, matches) && slices.Contains(wholeFrames, strings.ToLower(p.peek().plain()))
}

// byteSearch parses a search of a frame's bytes, and of its messages' bodies, which may be compressed there.
func (p *parser) byteSearch() test {
	p.use(field.Deep)
	p.next()
	negated := p.accept(not)
	operator := p.next()
	literal := p.next()
	if !literal.isValue() {
		return p.fail(literal, "expected a value after %s", operator.text)
	}
	if operator.kind == contains && literal.kind == word && hexBytes.MatchString(literal.text) {
		p.hint("%s was searched for as bytes in hex; as text it needs quotes", literal.text)
		decoded, _ := hex.DecodeString(strings.ReplaceAll(literal.text, ":", "")) // hexBytes has checked it
		literal.text = string(decoded)
	}
	foundIn := p.finder(operator, literal, false)
	return func(s *field.Subject) bool {
		isFound := hasBytes(s.Record, foundIn) || s.Partner != nil && hasBytes(s.Partner, foundIn)
		return isFound != negated
	}
}

func hasBytes(r *record.Record, foundIn func([]byte) bool) bool {
	if foundIn(r.Raw()) {
		return true
	}
	messages := r.Messages()
	for i := range messages {
		body, _ := messages[i].Body()
		if foundIn(body) {
			return true
		}
	}
	return false
}
