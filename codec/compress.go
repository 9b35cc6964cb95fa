package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// ErrLimit marks a body that was not decoded further because of its size or depth.
var ErrLimit = errors.New("limit reached")

// maxInflated is the most that all the compressed parts of one frame may expand to.
const maxInflated = 64 << 20

// ShownAtLimit is how much is kept of a body that passed a limit.
const ShownAtLimit = 4 << 10

// The names of the compression formats.
const (
	formatZlib = "zlib"
	formatGzip = "gzip"
	formatLZ4  = "lz4"
	formatZstd = "zstd"
)

// The numbers by which a sysFlag selects a format.
const (
	unstatedKind = 0 // zlib, from releases that had no other
	lz4Kind      = 1
	zstdKind     = 2
	zlibKind     = 3
)

// The bytes with which compressed data begins.
const (
	gzipMagic = "\x1f\x8b"
	lz4Magic  = "\x04\x22\x4d\x18"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// compressionOf names the format of a body with that sysFlag, or returns "".
func compressionOf(sysFlag int32, body []byte) string {
	if sysFlag&SysCompressed == 0 {
		return ""
	}
	kind := (sysFlag & sysCodecMask) >> sysCodecShift
	switch kind {
	case unstatedKind, zlibKind:
		// A proxy passes on what an SDK compressed with gzip, and sets the flag for zlib.
		if bytes.HasPrefix(body, []byte(gzipMagic)) {
			return formatGzip
		}
		return formatZlib
	case lz4Kind:
		return formatLZ4
	case zstdKind:
		return formatZstd
	}
	return fmt.Sprintf("type %d", kind)
}

// inflater decompresses the parts of one frame, and holds their sum to maxInflated.
type inflater struct {
	produced int
	// unpacked counts what the application had compressed. That has a sum of its own, so
	// that what Body gives does not depend on whether it was asked for.
	unpacked int
}

// inflate decompresses b. On failure it returns what came out before, which at
// the limit is cut to ShownAtLimit.
func (f *inflater) inflate(format string, b []byte) ([]byte, error) {
	allowance := max(maxInflated-f.produced, 0)
	plain, err := decompress(format, b, allowance+1)
	f.produced += len(plain)
	if f.isPastLimit() {
		shown := bytes.Clone(plain[:min(len(plain), ShownAtLimit)])
		return shown, fmt.Errorf("%w: the frame decompresses to more than %d MiB", ErrLimit, maxInflated>>20)
	}
	if err != nil {
		return plain, fmt.Errorf("%s body: %w", format, err)
	}
	return plain, nil
}

func (f *inflater) isPastLimit() bool { return f.produced > maxInflated }

var zstdReaders = sync.Pool{New: func() any {
	// Only bad options make this fail.
	reader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxInflated))
	return reader
}}

// decompress returns at most limit bytes of what b holds.
func decompress(format string, b []byte, limit int) ([]byte, error) {
	source := bytes.NewReader(b)
	var plain io.Reader
	var err error
	switch format {
	case formatZlib:
		plain, err = zlib.NewReader(source)
	case formatGzip:
		plain, err = gzip.NewReader(source)
	case formatLZ4:
		plain = lz4.NewReader(source)
	case formatZstd:
		reader := zstdReaders.Get().(*zstd.Decoder)
		defer zstdReaders.Put(reader)
		plain = reader
		err = reader.Reset(source)
	default:
		err = errors.New("unknown compression")
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(plain, int64(limit)))
}
