package codec

import (
	"math/bits"
	"strings"
	"unicode"
)

// secretNames are the endings, in any letter case, of the names under which credentials travel: in headers,
// properties, settings, bodies, error texts and URLs, and in every protocol. A space stands for one separator or none.
var secretNames = [...]string{
	"access key", "access key id", "secret key", "secret id", "api key", "app key", "private key", "-key",
	"password", "passwd", "pwd", "pass phrase", "secret",
	"token", "jwt", "signature", "authorization", "auth", "cookie", "credential",

	// The whole value of each of these settings is masked, since it has a password inside.
	"credentials",
	"init authentication user",
	"socks proxy config",
	"exporter header", // the HTTP headers that a server sends to its metrics collector
}

// accountName ends the names under which ACL 2.0 writes an access key. Among a
// message's properties, such a name is only that of the application's own user.
const accountName = "user name"

const (
	shortestSecretName = len("pwd")
	nameSeparators     = "_-."
)

// nameSet has a bit for each of secretNames, and then accountBit.
type nameSet uint32

const accountBit nameSet = 1 << len(secretNames)

// tailSize is how many of a name's last bytes it takes to tell RocketMQ's own names from secret ones.
const tailSize = 5

// namesByTail gives, for each of those places and each byte, the names that can have that byte there.
var namesByTail [tailSize][256]nameSet

func init() {
	for number, name := range append(secretNames[:], accountName) {
		for _, spelling := range spellings(name) {
			addTail(spelling, 1<<number)
		}
	}
}

// spellings returns a name with each choice of separators.
func spellings(name string) (all []string) {
	first, rest, hasSpace := strings.Cut(name, " ")
	if !hasSpace {
		return []string{name}
	}
	for _, ending := range spellings(rest) {
		all = append(all, first+ending)
		for _, separator := range nameSeparators {
			all = append(all, first+string(separator)+ending)
		}
	}
	return all
}

func addTail(spelling string, name nameSet) {
	for place := range namesByTail {
		at := len(spelling) - tailSize + place
		if at >= 0 {
			namesByTail[place][spelling[at]] |= name
			namesByTail[place][unicode.ToUpper(rune(spelling[at]))] |= name
			continue
		}
		for c := range namesByTail[place] { // anything may stand before a short name
			namesByTail[place][c] |= name
		}
	}
}

// namesEndingLike returns the names that may end in those bytes. For nearly every other name it is empty.
func namesEndingLike(tail *[tailSize]byte) nameSet {
	names := namesByTail[4][tail[4]] & namesByTail[2][tail[2]]
	if names == 0 {
		return 0
	}
	return names & namesByTail[3][tail[3]] & namesByTail[1][tail[1]] & namesByTail[0][tail[0]]
}

// mayEndSecretName rules out nearly every other name that ends at that index of b. At least tailSize bytes must come before it.
func mayEndSecretName(b []byte, end int) bool {
	return namesEndingLike((*[tailSize]byte)(b[end-tailSize:end])) != 0
}

// IsSecretName reports whether a field, a property or a setting of that name holds a credential.
func IsSecretName(name []byte) bool {
	var tail [tailSize]byte
	if len(name) >= tailSize {
		tail = [tailSize]byte(name[len(name)-tailSize:])
	} else {
		copy(tail[tailSize-len(name):], name)
	}
	names := namesEndingLike(&tail) &^ accountBit
	for ; names != 0; names &= names - 1 {
		if endsIn(name, secretNames[bits.TrailingZeros32(uint32(names))]) {
			return true
		}
	}
	return false
}

// isSecretOrAccount is IsSecretName for RocketMQ's own fields and texts.
func isSecretOrAccount(name []byte) bool { return IsSecretName(name) || endsIn(name, accountName) }

// endsIn compares the end of a name with one of secretNames.
func endsIn(name []byte, ending string) bool {
	end := len(name)
	for i := len(ending) - 1; i >= 0; i-- {
		switch {
		case end == 0:
			return false
		case ending[i] == ' ':
			if isNameSeparator(name[end-1]) {
				end--
			}
		case lowerCase(name[end-1]) == ending[i]:
			end--
		default:
			return false
		}
	}
	return true
}

func isNameSeparator(c byte) bool { return c == '_' || c == '-' || c == '.' }
