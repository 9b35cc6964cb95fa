package codec

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"
)

// Payload is the body of a message that came in another protocol, such as RocketMQ's gRPC.
type Payload struct {
	// Bytes is the body as sent. Missing counts its further bytes that were not captured.
	Bytes   []byte
	Missing int
	// Compressed says that Bytes is compressed. Its first bytes tell the format.
	Compressed bool
	// Digest, if set, is the CRC-32, MD5 or SHA-1 of Bytes in hex. CRCOK checks it.
	Digest []byte
}

// Add adds a message with that payload. It shares the limits of all of c's messages,
// and is refused with ErrLimit if there are too many.
func (c *Content) Add(m Message, payload Payload) error {
	if len(c.Messages) == maxMessages {
		return errTooManyMessages
	}
	m.body = payload.Bytes
	m.crcOver = payload.Bytes
	m.digest = payload.Digest
	m.hasNoCRC = true
	m.inflater = &c.inflater
	if payload.Compressed {
		m.SysFlag |= compressionFlagsOf(payload.Bytes)
	}
	if payload.Missing > 0 {
		m.err = cutError(len(payload.Bytes), len(payload.Bytes)+payload.Missing)
	}
	c.Messages = append(c.Messages, m)
	return nil
}

// compressionFlagsOf returns the sysFlag bits for a compressed body.
func compressionFlagsOf(body []byte) int32 {
	switch formatByMagic(body) {
	case formatLZ4:
		return SysCompressed | lz4Kind<<sysCodecShift
	case formatZstd:
		return SysCompressed | zstdKind<<sysCodecShift
	}
	return SysCompressed
}

// hasDigest reports whether b has that digest, whose length tells its kind. An empty one holds.
func hasDigest(b, digest []byte) bool {
	switch len(digest) {
	case 0:
		return true
	case 2 * md5.Size:
		sum := md5.Sum(b)
		return bytes.EqualFold(digest, hex.AppendEncode(nil, sum[:]))
	case 2 * sha1.Size:
		sum := sha1.Sum(b)
		return bytes.EqualFold(digest, hex.AppendEncode(nil, sum[:]))
	}
	crc, err := strconv.ParseUint(string(digest), 16, 32)
	return err == nil && uint32(crc) == crc32.ChecksumIEEE(b)
}

func cutError(captured, size int) error {
	return fmt.Errorf("only the first %d of the body's %d bytes were captured", captured, size)
}
