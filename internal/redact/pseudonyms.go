package redact

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	mathrand "math/rand/v2"
	"net/netip"
	"slices"
)

// filler stands in for every byte that may not stay. No frame can begin with it.
const filler = 'x'

func blank(b []byte) {
	for i := range b {
		b[i] = filler
	}
}

var fillers = bytes.Repeat([]byte{filler}, 4<<10)

func appendBlank(b []byte, size int) []byte {
	b = slices.Grow(b, size)
	for ; size > 0; size -= len(fillers) {
		b = append(b, fillers[:min(size, len(fillers))]...)
	}
	return b
}

func blankBytes(size int) []byte { return appendBlank(nil, size) }

// maxRemembered bounds each table of pseudonyms. At the limit it starts afresh, which lets no more stay.
const maxRemembered = 1 << 16

// pseudonyms replaces words and addresses by others of the same length, so that no TCP
// sequence number moves. A pseudonym depends only on the original and on a random key.
type pseudonyms struct {
	key        [32]byte
	remembered map[string]string
	generator  mathrand.ChaCha8
	// sought is the latest key that was looked up in remembered, and token the latest text of JSON.
	sought, token []byte
	// seenAddresses have stood in the place of an address, and are kept with their pseudonyms.
	// stores have stood in that of a broker which stores messages.
	seenAddresses map[netip.Addr]netip.Addr
	stores        map[netip.AddrPort]bool
	// listed, if it is not nil, collects each original with its pseudonym.
	listed *Map
}

func newPseudonyms() *pseudonyms {
	p := &pseudonyms{
		remembered:    map[string]string{},
		seenAddresses: map[netip.Addr]netip.Addr{},
		stores:        map[netip.AddrPort]bool{},
	}
	rand.Read(p.key[:])
	return p
}

// random returns numbers that depend on the key and the parts, and that nobody without the key can foresee.
// They are valid until the next call.
func (p *pseudonyms) random(parts ...[]byte) *mathrand.Rand {
	seed := append(make([]byte, 0, 128), p.key[:]...)
	for _, part := range parts {
		seed = append(seed, byte(len(part)))
		seed = append(seed, part...)
	}
	p.generator.Seed(sha256.Sum256(seed))
	return mathrand.New(&p.generator)
}

// textKind keeps apart the remembered results of different treatments of the same text.
type textKind byte

const (
	wordText textKind = iota
	nameText
	clientText
	hostText
	serverRemarkText
	otherRemarkText
	clientRemarkText
	ipv4Text
	ipv6Text
)

// replace changes text in place, unless the result is remembered.
func (p *pseudonyms) replace(kind textKind, text []byte, change func([]byte)) {
	const longestRemembered = 512
	if len(text) > longestRemembered {
		change(text)
		return
	}
	p.sought = append(p.sought[:0], byte(kind))
	p.sought = append(p.sought, text...)
	known, found := p.remembered[string(p.sought)]
	if found {
		copy(text, known)
		return
	}
	key := string(p.sought)
	change(text)
	if len(p.remembered) == maxRemembered {
		clear(p.remembered)
	}
	p.remembered[key] = string(text)
}

func (p *pseudonyms) note(original, pseudonym string) {
	if p.listed != nil && original != pseudonym {
		p.listed.add(original, pseudonym)
	}
}

// The sizes of the alphabets in which words are scrambled.
const (
	decimal     = 10
	hexadecimal = 16
	alphabet    = 26
)

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

// word replaces digits by digits and letters by letters of the same case. Words of ASCII letters
// and digits never share a pseudonym. Any other word becomes small letters.
func (p *pseudonyms) word(word []byte) {
	if p.hexWord(word) {
		return
	}
	values := make([]byte, len(word))
	radixes := make([]byte, len(word))
	for i, c := range word {
		switch {
		case isDigit(c):
			values[i] = c - '0'
			radixes[i] = decimal
		case isUpper(c):
			values[i] = c - 'A'
			radixes[i] = alphabet
		case isLower(c):
			values[i] = c - 'a'
			radixes[i] = alphabet
		default:
			p.foreignWord(word)
			return
		}
	}
	p.scramble(values, radixes)
	for i, c := range word {
		switch {
		case isDigit(c):
			word[i] = '0' + values[i]
		case isUpper(c):
			word[i] = 'A' + values[i]
		default:
			word[i] = 'a' + values[i]
		}
	}
}

func (p *pseudonyms) foreignWord(word []byte) {
	random := p.random([]byte("word"), word)
	for i := range word {
		word[i] = 'a' + byte(random.IntN(alphabet))
	}
}

// scramble changes each value to another below its radix. It is a Feistel network: each round
// adds to one half what the key makes of the other half. So different inputs give different
// results, and every value of the result depends on every value of the input.
func (p *pseudonyms) scramble(values, radixes []byte) {
	if len(values) == 1 {
		values[0] = byte(p.successor(radixes, int(values[0]), numbers(0, int(radixes[0])-1)))
		return
	}
	const rounds = 8
	middle := len(values) / 2
	for round := range byte(rounds) {
		from, to := 0, middle
		other := values[middle:]
		if round%2 == 1 {
			from, to = middle, len(values)
			other = values[:middle]
		}
		random := p.random([]byte{round}, radixes, other)
		for i := from; i < to; i++ {
			radix := int(radixes[i])
			values[i] = byte((int(values[i]) + random.IntN(radix)) % radix)
		}
	}
}

// successor puts the candidates in a ring, in an order that depends on the key and the context,
// and returns the one after value. So no candidate stays itself, and no two become the same.
func (p *pseudonyms) successor(context []byte, value int, candidates []int) int {
	p.random([]byte("ring"), context).Shuffle(len(candidates), func(i, j int) {
		candidates[i], candidates[j] = candidates[j], candidates[i]
	})
	next := slices.Index(candidates, value) + 1
	return candidates[next%len(candidates)]
}

// numbers lists those from first to last.
func numbers(first, last int) []int {
	list := make([]int, 0, last-first+1)
	for n := first; n <= last; n++ {
		list = append(list, n)
	}
	return list
}
