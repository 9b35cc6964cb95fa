package codec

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

// nameEndings finds the few secret names that a name can end in, by two of its letters.
type nameEndings struct {
	// earlier has a bit for each letter that may stand two places before the last.
	earlier uint32
	names   []string
}

// secretEndings is indexed by a name's last letter.
var secretEndings = func() (endings [32]nameEndings) {
	for _, name := range append(secretNames[:], accountName) {
		ending := &endings[letterNumber(name[len(name)-1])]
		if name != accountName {
			ending.names = append(ending.names, name)
		}
		letters := name[len(name)-3:][:1]
		if letters == " " {
			letters = nameSeparators + name[len(name)-4:][:1]
		}
		for _, letter := range []byte(letters) {
			ending.earlier |= 1 << letterNumber(letter)
		}
	}
	return endings
}()

// letterNumber is the same for a letter's upper and lower case.
func letterNumber(letter byte) byte { return letter % 32 }

// IsSecretName reports whether a field, a property or a setting of that name holds a credential.
func IsSecretName(name []byte) bool {
	if len(name) < shortestSecretName || !mayEndSecretName(name, len(name)) {
		return false
	}
	for _, ending := range secretEndings[letterNumber(name[len(name)-1])].names {
		if endsIn(name, ending) {
			return true
		}
	}
	return false
}

// isSecretOrAccount is IsSecretName for RocketMQ's own fields and texts.
func isSecretOrAccount(name []byte) bool { return IsSecretName(name) || endsIn(name, accountName) }

// mayEndSecretName rules out nearly every other name by two letters of a name that ends at that index of b.
func mayEndSecretName(b []byte, end int) bool {
	last := letterNumber(b[end-1])
	earlier := letterNumber(b[end-3])
	return secretEndings[last].earlier&(1<<earlier) != 0
}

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
