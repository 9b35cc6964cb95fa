package codec

import (
	"bytes"
	"cmp"
	"fmt"
)

// maxUnpacked is the most that one body may expand to. It leaves room for the other messages of its frame.
const maxUnpacked = maxInflated / 2

// Unpacked is a message's body without the compression that the application itself added.
type Unpacked struct {
	// Bytes is nil if the body could not be decompressed.
	Bytes []byte
	// Compression is "gzip", "lz4" or "zstd", or "" if Bytes is the body as it stands.
	Compression string
	Err         error
}

// Unpacked returns the body, decompressed once more if its first bytes declare a format.
// RocketMQ knows nothing of that, and hands such a body to consumers as it is.
func (m *Message) Unpacked() Unpacked {
	if m.unpacked != nil {
		return *m.unpacked
	}
	body, err := m.Body()
	format := formatByMagic(body)
	if format == "" || err != nil {
		return Unpacked{Bytes: body, Err: err}
	}
	m.inflater = cmp.Or(m.inflater, new(inflater))
	m.unpacked = &Unpacked{Compression: format}
	m.unpacked.Bytes, m.unpacked.Err = m.inflater.unpack(format, body)
	return *m.unpacked
}

// formatByMagic names the compression that the first bytes declare, or returns "".
func formatByMagic(b []byte) string {
	switch {
	case bytes.HasPrefix(b, []byte(gzipMagic)):
		return formatGzip
	case bytes.HasPrefix(b, []byte(lz4Magic)):
		return formatLZ4
	case bytes.HasPrefix(b, []byte(zstdMagic)):
		return formatZstd
	}
	return ""
}

func (f *inflater) unpack(format string, b []byte) ([]byte, error) {
	leftInFrame := max(maxInflated-f.unpacked, 0)
	plain, err := decompress(format, b, min(maxUnpacked, leftInFrame)+1)
	f.unpacked += len(plain)
	switch {
	case len(plain) > maxUnpacked:
		return nil, fmt.Errorf("%w: the application's %s expands to more than %d MiB", ErrLimit, format, maxUnpacked>>20)
	case len(plain) > leftInFrame:
		return nil, fmt.Errorf("%w: the bodies in this frame expand to more than %d MiB", ErrLimit, maxInflated>>20)
	case err != nil:
		return nil, fmt.Errorf("the application's %s: %w", format, err)
	}
	return plain, nil
}
