package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// Credential tells access keys apart without showing them. It is the start of a key's SHA-256, or 0 for no key.
type Credential uint32

// CredentialOf returns that of an access key. One that redact has blanked has none.
func CredentialOf(accessKey []byte) Credential {
	if len(bytes.Trim(accessKey, "*")) == 0 {
		return 0
	}
	sum := sha256.Sum256(accessKey)
	return Credential(binary.BigEndian.Uint32(sum[:]))
}

// String returns eight hex digits, or "" for no key.
func (c Credential) String() string {
	if c == 0 {
		return ""
	}
	return fmt.Sprintf("%08x", uint32(c))
}
