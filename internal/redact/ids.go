package redact

import (
	"bytes"
	"net/netip"

	"rmqsniff/codec"
)

// shortestID is the length of a message id with an IPv4 address in it.
const shortestID = 32

// hexWord replaces a word that is written as ids are by another such word, and reports whether it is one.
// The form only chooses the alphabet: no digit stays.
func (p *pseudonyms) hexWord(word []byte) bool {
	if len(word) < shortestID {
		return false
	}
	for _, digits := range [...]string{"0123456789ABCDEF", "0123456789abcdef"} {
		if len(bytes.Trim(word, digits)) > 0 {
			continue
		}
		for i, digit := range word {
			word[i] = byte(bytes.IndexByte([]byte(digits), digit))
		}
		p.scramble(word, bytes.Repeat([]byte{hexadecimal}, len(word)))
		for i, value := range word {
			word[i] = digits[value]
		}
		return true
	}
	return false
}

// offsetIDs replaces a list of ids that a broker has made. Each is its address, its port and an offset.
// The last two stay, since a consumer's copy of the message has them in binary.
func (p *pseudonyms) offsetIDs(list []byte) {
	for text := range bytes.SplitSeq(list, []byte(",")) {
		id, ok := codec.ParseOffsetID(text)
		if ok {
			p.noteStore(id.Host)
		}
		p.messageID(text)
	}
}

// messageID replaces an id in a place that may hold either a broker's or a producer's.
// It is a broker's only if it begins with the address and the port of one that has stored a message.
func (p *pseudonyms) messageID(text []byte) {
	id, ok := codec.ParseOffsetID(text)
	if !ok || !p.stores[id.Host] {
		p.name(text)
		return
	}
	original := string(text)
	id.Host = p.addressPort(id.Host)
	copy(text, id.String())
	p.note(original, string(text))
}

func (p *pseudonyms) noteStore(store netip.AddrPort) {
	if len(p.stores) == maxRemembered {
		clear(p.stores)
	}
	if store.Port() != 0 {
		p.stores[store] = true
	}
}
