package tls

import (
	"bytes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"encoding/binary"
	"slices"
)

const (
	nonceSize = 12
	tagSize   = 16
	seqSize   = 8
)

// key opens the records that one side sends.
type key struct {
	suite *suite
	aead  cipher.AEAD
	iv    [nonceSize]byte
	// secret is the TLS 1.3 traffic secret, from which the next key follows. It is nil in TLS 1.2.
	secret []byte

	// These are reused from record to record.
	nonce      [nonceSize]byte
	additional [seqSize + headerSize]byte
}

// trafficKey derives a TLS 1.3 key (RFC 8446, section 7.3). It returns nil if the secret does not fit the suite.
func trafficKey(s *suite, secret []byte) *key {
	size := s.newHash().Size()
	secret = unpadded(secret, size)
	if len(secret) != size {
		return nil
	}
	k := newKey(s, expandLabel(s, secret, "key", s.keySize), expandLabel(s, secret, "iv", nonceSize))
	if k != nil {
		k.secret = secret
	}
	return k
}

// updated returns the key that follows a KeyUpdate (RFC 8446, section 7.2), or nil in TLS 1.2.
//
//prose:verbatim the label is TLS's own
func (k *key) updated() *key {
	if k.secret == nil {
		return nil
	}
	return trafficKey(k.suite, expandLabel(k.suite, k.secret, "traffic upd", len(k.secret)))
}

// expandLabel is HKDF-Expand-Label with an empty context.
func expandLabel(s *suite, secret []byte, label string, size int) []byte {
	label = "tls13 " + label
	info := binary.BigEndian.AppendUint16(nil, uint16(size))
	info = append(info, byte(len(label)))
	info = append(info, label...)
	info = append(info, 0)
	expanded, _ := hkdf.Expand(s.newHash, secret, string(info), size) // it fails only for sizes far above these
	return expanded
}

// masterKeys derives both TLS 1.2 keys (RFC 5246, section 6.3). It returns nils if master is not a master secret.
//
//prose:verbatim the label is TLS's own
func masterKeys(s *suite, master, clientRandom, serverRandom []byte) (client, server *key) {
	if len(master) != masterSize {
		return nil, nil
	}
	ivSize := nonceSize - s.explicitNonce
	seed := slices.Concat([]byte("key expansion"), serverRandom, clientRandom)
	block := pseudorandom(s, master, seed, 2*s.keySize+2*ivSize)
	keys, ivs := block[:2*s.keySize], block[2*s.keySize:]
	client = newKey(s, keys[:s.keySize], ivs[:ivSize])
	server = newKey(s, keys[s.keySize:], ivs[ivSize:])
	return client, server
}

// pseudorandom is TLS 1.2's PRF (RFC 5246, section 5).
func pseudorandom(s *suite, secret, seed []byte, size int) []byte {
	mac := hmac.New(s.newHash, secret)
	var out []byte
	chained := seed
	for len(out) < size {
		mac.Reset()
		mac.Write(chained)
		chained = mac.Sum(nil)
		mac.Reset()
		mac.Write(chained)
		mac.Write(seed)
		out = mac.Sum(out)
	}
	return out[:size]
}

// newKey returns nil if the cipher is not available, as under a FIPS policy.
func newKey(s *suite, material, iv []byte) *key {
	aead, err := s.newAEAD(material)
	if err != nil {
		return nil
	}
	k := &key{suite: s, aead: aead}
	copy(k.iv[:], iv)
	return k
}

// open decrypts a record into out, which must have room for it, if it is the one
// with that sequence number. It returns the content and its type.
func (k *key) open(out, record []byte, seq uint64) (content []byte, kind byte, ok bool) {
	k.nonce = k.iv
	counter := k.nonce[nonceSize-seqSize:]
	binary.BigEndian.PutUint64(counter, binary.BigEndian.Uint64(counter)^seq)
	if k.secret != nil {
		return k.open13(out, record)
	}
	return k.open12(out, record, seq)
}

func (k *key) open13(out, record []byte) (content []byte, kind byte, ok bool) {
	padded, err := k.aead.Open(out[:0], k.nonce[:], record[headerSize:], record[:headerSize])
	content = bytes.TrimRight(padded, "\x00")
	if err != nil || len(content) == 0 {
		return nil, 0, false
	}
	last := len(content) - 1
	return content[:last], content[last], true
}

func (k *key) open12(out, record []byte, seq uint64) (content []byte, kind byte, ok bool) {
	sealed := record[headerSize:]
	explicit := k.suite.explicitNonce
	if len(sealed) < explicit+tagSize {
		return nil, 0, false
	}
	copy(k.nonce[nonceSize-explicit:], sealed[:explicit])
	sealed = sealed[explicit:]

	additional := binary.BigEndian.AppendUint64(k.additional[:0], seq)
	additional = append(additional, record[:lengthAt]...)
	additional = binary.BigEndian.AppendUint16(additional, uint16(len(sealed)-tagSize))
	content, err := k.aead.Open(out[:0], k.nonce[:], sealed, additional)
	return content, record[0], err == nil
}
