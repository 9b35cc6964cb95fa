package tls

import (
	"bytes"
	"encoding/hex"
	"strings"
)

// secretKind says what a secret is for, and so what it is filed under.
type secretKind uint8

const (
	masterByRandom  secretKind = iota // TLS 1.2, by the client's random
	masterBySession                   // TLS 1.2, by the session's id
	clientTraffic                     // TLS 1.3, by the client's random
	serverTraffic
)

// labels are the NSS labels that are needed. The secrets of a TLS 1.3 handshake are
// not among them, as the handshake holds nothing of RocketMQ's.
var labels = map[string]secretKind{
	"CLIENT_RANDOM":           masterByRandom,
	"CLIENT_TRAFFIC_SECRET_0": clientTraffic,
	"SERVER_TRAFFIC_SECRET_0": serverTraffic,
}

const (
	randomSize = 32 // also the most that a session's id has
	masterSize = 48 // also the most that any secret has

	// When a generation holds generationSize secrets, the one before it is forgotten.
	generationSize = 1 << 17
	// maxLooseMasters is how many of the latest secrets by session are tried on
	// a connection whose session's id is not in the log.
	maxLooseMasters = 1 << 12
)

type secretName struct {
	kind secretKind
	id   [randomSize]byte
}

func nameOf(kind secretKind, id []byte) secretName {
	name := secretName{kind: kind}
	copy(name.id[:], id)
	return name
}

// keyLog holds the secrets from key logs.
type keyLog struct {
	newer, older map[secretName][]byte
	// loose is the latest secrets by session, the oldest first.
	loose [][]byte
	// added counts the secrets so far, and forgotten those that made way for others.
	added, forgotten int64
}

func (k *keyLog) find(kind secretKind, id []byte) []byte {
	name := nameOf(kind, id)
	secret, ok := k.newer[name]
	if !ok {
		secret = k.older[name]
	}
	return secret
}

// lineCounts says how many lines belong in a key log, and how many do not.
type lineCounts struct{ known, unknown int }

// add reads the lines of a key log.
func (k *keyLog) add(text []byte) (counts lineCounts) {
	const byteOrderMark = "\ufeff"
	for line := range bytes.Lines(text) {
		words := strings.Fields(strings.TrimPrefix(string(line), byteOrderMark))
		switch {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case len(words) == 3 && k.addLine(words[0], words[1], words[2]):
			counts.known++
		default:
			counts.unknown++
		}
	}
	return counts
}

// addLine takes "LABEL RANDOM SECRET", or the Java agent's "RSA Session-ID:ID Master-Key:SECRET".
// It reports whether the line has one of these forms.
func (k *keyLog) addLine(label, idText, secretText string) bool {
	kind, needed := labels[label]
	idText, bySession := strings.CutPrefix(idText, "Session-ID:")
	if bySession {
		kind = masterBySession
		needed = label == "RSA"
		secretText = strings.TrimPrefix(secretText, "Master-Key:")
	}
	id, err := hex.DecodeString(idText)
	if err != nil || len(id) > randomSize {
		return false
	}
	secret, err := hex.DecodeString(secretText)
	if err != nil {
		return false
	}
	secret = unpadded(secret, masterSize)
	isUsable := len(secret) <= masterSize && !isZeros(secret) // mere padding must not replace a real secret
	if needed && isUsable {
		k.store(kind, id, secret)
	}
	return true
}

// unpadded cuts a secret to a size if only zeros follow. Tools that read secrets from
// a process's memory, such as eCapture, may write the whole buffer of 64 bytes.
func unpadded(secret []byte, size int) []byte {
	if len(secret) > size && isZeros(secret[size:]) {
		return secret[:size]
	}
	return secret
}

func isZeros(b []byte) bool { return len(bytes.TrimRight(b, "\x00")) == 0 }

func (k *keyLog) store(kind secretKind, id, secret []byte) {
	if bytes.Equal(k.find(kind, id), secret) {
		return
	}
	if k.newer == nil || len(k.newer) == generationSize {
		k.forgotten += int64(len(k.older))
		k.older = k.newer
		k.newer = map[secretName][]byte{}
	}
	k.newer[nameOf(kind, id)] = secret
	k.added++
	if kind == masterBySession && len(secret) == masterSize {
		if len(k.loose) == maxLooseMasters {
			k.loose = k.loose[1:]
		}
		k.loose = append(k.loose, secret)
	}
}
