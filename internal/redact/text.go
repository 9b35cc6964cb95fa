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

// text replaces every address and every word that is not part of one of the phrases.
func (p *pseudonyms) text(text []byte, mayStay phrases) {
	for len(text) > 0 {
		size := p.addressAt(text)
		if size == 0 && !isWordByte(text[0]) {
			size = 1
		}
		if size == 0 {
			size = mayStay.sizeAt(text)
		}
		if size == 0 {
			size = wordSize(text)
			p.replace(wordText, text[:size], p.word)
		}
		text = text[size:]
	}
}

// name replaces a topic, a group, an id or any other name.
func (p *pseudonyms) name(name []byte) {
	p.replace(nameText, name, func(name []byte) {
		original := string(name)
		p.text(name, ownNames)
		p.note(original, string(name))
	})
}

// remark replaces all that is not known to be RocketMQ's own wording.
func (p *pseudonyms) remark(remark []byte) {
	p.replace(remarkText, remark, func(remark []byte) { p.text(remark, ownRemarks) })
}

// hosts replaces a list of addresses or host names. Their ports stay.
func (p *pseudonyms) hosts(list []byte) {
	for item := range bytes.FieldsFuncSeq(list, func(r rune) bool { return r == ';' || r == ',' }) {
		isAddress := p.addressAt(bytes.Clone(item)) == len(item) // name keeps the port of an address by itself
		if !isAddress {
			host, _ := cutPort(string(item))
			item = item[:len(host)]
		}
		p.name(item)
	}
}
