package tls

import "encoding/binary"

// A ClientHello and a ServerHello both begin with a type, a length of three bytes, a version,
// a random, and a session's id after its length. In a ServerHello the cipher suite follows.
// Nothing after that is needed: a second pair of hellos after a HelloRetryRequest repeats the
// client's random and the suite, and a resumed session has its own lines in the key log.
const (
	clientHello = 1
	serverHello = 2

	randomAt    = 6
	sessionAt   = randomAt + randomSize
	suiteSize   = 2
	helloNeeded = sessionAt + 1 + randomSize + suiteSize
)

// hello is the first bytes of what one side says in the handshake.
type hello []byte

// add takes the content of a handshake record, as a message may be spread over several.
func (h *hello) add(content []byte) {
	room := helloNeeded - len(*h)
	*h = append(*h, content[:min(room, len(content))]...)
}

func (h hello) isClients() bool { return len(h) >= sessionAt && h[0] == clientHello }

func (h hello) isServers() bool {
	return len(h) > sessionAt && h[0] == serverHello && len(h) >= h.sessionEnd()+suiteSize
}

func (h hello) random() []byte    { return h[randomAt:sessionAt] }
func (h hello) sessionEnd() int   { return sessionAt + 1 + int(h[sessionAt]) }
func (h hello) sessionID() []byte { return h[sessionAt+1 : h.sessionEnd()] }
func (h hello) suiteID() uint16   { return binary.BigEndian.Uint16(h[h.sessionEnd():]) }

// mayBeginClientHello reports whether b, as far as it goes, begins a record with a ClientHello.
func mayBeginClientHello(b []byte) bool {
	hasOtherVersion := len(b) > 1 && b[1] != versionMajor
	switch {
	case b[0] != handshake || hasOtherVersion:
		return false
	case len(b) <= headerSize:
		return true
	}
	return recordSize(b) > 0 && b[headerSize] == clientHello
}
