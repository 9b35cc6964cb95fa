package redact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// separators stay in a text. They show how a name is put together, as in %RETRY%group_topic,
// so that each of its words gets the same pseudonym as where it stands alone.
const separators = " \t\r\n!#$%&'()*+,-./:;<=>?@[]^_`{|}~"

func isWordByte(c byte) bool { return strings.IndexByte(separators, c) < 0 }

func wordSize(text []byte) int {
	size := 0
	for size < len(text) && isWordByte(text[size]) {
		size++
	}
	return size
}

// phrases are texts that may stay, by their first word. In each list the longer come first.
// A # in a phrase stands for a number.
type phrases map[string][]string

func newPhrases(lists ...[]string) phrases {
	all := phrases{}
	for _, phrase := range slices.Concat(lists...) {
		first := phrase[:wordSize([]byte(phrase))]
		all[first] = append(all[first], phrase)
	}
	for _, list := range all {
		slices.SortFunc(list, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
	return all
}

// sizeAt returns the size of the phrase with which text begins, or 0.
func (all phrases) sizeAt(text []byte) int {
	for _, phrase := range all[string(text[:wordSize(text)])] {
		size := matchPhrase(text, phrase)
		endsInsideWord := size > 0 && size < len(text) && isWordByte(text[size-1]) && isWordByte(text[size])
		if size > 0 && !endsInsideWord {
			return size
		}
	}
	return 0
}

func matchPhrase(text []byte, phrase string) (size int) {
	for i := range len(phrase) {
		step := 0
		switch {
		case phrase[i] == '#':
			step = numberSize(text[size:])
		case size < len(text) && text[size] == phrase[i]:
			step = 1
		}
		if step == 0 {
			return 0
		}
		size += step
	}
	return size
}

// numberSize returns the size of a number with any spaces before it, as in " -1.00", or 0.
func numberSize(text []byte) int {
	const digits = "0123456789"
	unsigned := bytes.TrimPrefix(bytes.TrimLeft(text, " "), []byte("-"))
	rest := bytes.TrimLeft(unsigned, digits)
	if len(rest) == len(unsigned) {
		return 0
	}
	hasFraction := len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1])
	if hasFraction {
		rest = bytes.TrimLeft(rest[1:], digits)
	}
	return len(text) - len(rest)
}

// wording says what a text is known to be made of, by the place where it stands.
type wording struct {
	kind      textKind
	mayStay   phrases
	addresses addressRule
}

// addressRule says what counts as an address in a text. The pseudonym of an address shows more than
// that of its words would, such as the port, so a text is never taken for one by its form alone.
type addressRule uint8

const (
	noAddresses    addressRule = iota
	knownAddresses             // those that have stood in the place of an address before
	allAddresses               // this is such a place
)

// text replaces every address, and every word that is not part of one of the phrases.
func (p *pseudonyms) text(text []byte, known wording) {
	for len(text) > 0 {
		size := p.addressAt(text, known.addresses)
		if size == 0 && !isWordByte(text[0]) {
			size = 1
		}
		if size == 0 {
			size = known.mayStay.sizeAt(text)
		}
		if size == 0 {
			size = wordSize(text)
			p.replace(wordText, text[:size], p.word)
		}
		text = text[size:]
	}
}

// replaceListed is replace for a text that the map lists.
func (p *pseudonyms) replaceListed(kind textKind, text []byte, change func([]byte)) {
	p.replace(kind, text, func(text []byte) {
		original := string(text)
		change(text)
		p.note(original, string(text))
	})
}

// name replaces a topic, a group, a key or any other name, word by word.
func (p *pseudonyms) name(name []byte) {
	p.replaceListed(nameText, name, func(name []byte) { p.text(name, nameWording) })
}

// clientID replaces a client's id, which begins with its address or its host's name.
func (p *pseudonyms) clientID(id []byte) {
	p.replaceListed(clientText, id, func(id []byte) {
		addressSize := p.addressAt(id, allAddresses)
		p.text(id[addressSize:], nameWording)
	})
}

// remark replaces all that is not known to be RocketMQ's own wording.
func (p *pseudonyms) remark(remark []byte, known wording) {
	p.replace(known.kind, remark, func(remark []byte) { p.text(remark, known) })
}

// hosts replaces a list of addresses or host names. Their ports stay.
func (p *pseudonyms) hosts(list []byte) {
	for item := range bytes.FieldsFuncSeq(list, func(r rune) bool { return r == ';' || r == ',' }) {
		isAddress := p.addressAt(bytes.Clone(item), allAddresses) == len(item) // text keeps the port of an address by itself
		if !isAddress {
			host, _ := cutPort(string(item))
			item = item[:len(host)]
		}
		p.replaceListed(hostText, item, func(item []byte) { p.text(item, hostWording) })
	}
}

// hostsWithoutPorts is hosts for a place where the last group of an IPv6 address cannot be a port.
func (p *pseudonyms) hostsWithoutPorts(list []byte) {
	for item := range bytes.FieldsFuncSeq(list, func(r rune) bool { return r == ' ' || r == ',' }) {
		if !p.addressText(item, allAddresses) {
			p.name(item)
		}
	}
}
