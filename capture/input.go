package capture

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"rmqsniff/internal/prose"
)

// Input is a capture to read: the file or named pipe at Name, standard input if
// Name is "-", or else Reader if that is set. A folder stands for the captures in it.
type Input struct {
	Name   string
	Reader io.Reader
	// Snaplen, if it is above 0, cuts each packet to that many bytes.
	Snaplen int
	// Convert, if set, is given the input's bytes, decompressed, and returns a capture that it makes of them.
	Convert func(io.Reader) io.Reader

	// isPipe says that Reader may keep us waiting.
	isPipe bool
}

// String returns the name by which messages call the input.
func (in Input) String() string { return in.label().String() }

func (in Input) label() prose.Text {
	if in.Name == "-" {
		return prose.Textf("standard input")
	}
	return prose.Textf("%s", in.Name)
}

// stat returns nil for a Reader.
func (in Input) stat() (fs.FileInfo, error) {
	switch {
	case in.Reader != nil:
		return nil, nil
	case in.Name == "-":
		return os.Stdin.Stat()
	}
	info, err := os.Stat(in.Name)
	return info, in.fault(err)
}

// fault puts the input's name, once, before an error.
func (in Input) fault(err error) error {
	if err == nil {
		return nil
	}
	pathErr, hasPath := errors.AsType[*fs.PathError](err)
	if hasPath {
		err = pathErr.Err
	}
	return prose.Errorf("%s: %w", in.label(), err)
}

// A file that tcpdump has only just begun gives one of these errors.
var (
	errEmpty     = prose.Errorf("empty, so there is no capture to read")
	errCutHeader = prose.Errorf("cut short inside its file header")
)

func isUnfinished(err error) bool {
	return errors.Is(err, errEmpty) || errors.Is(err, errCutHeader)
}

// format reads the packets of one file format. Data is valid until the next call.
type format interface {
	next(*Packet) error
	// takeBuffered is next for a packet that can be had without reading. It reports whether there was one.
	takeBuffered(*Packet) bool
}

// metadata receives what a file says apart from its packets.
type metadata struct {
	stats Stats
	// names and secrets wait here until a batch takes them.
	names   []Name
	secrets [][]byte
	// sections counts those of all pcapng inputs.
	sections int
}

// file is an open input.
type file struct {
	format
	raw      io.Reader
	unpacked *bufio.Reader // what format reads
	closers  []func()
	metadata *metadata
	// beforeWait is set for a pipe. It runs before each read, as that may have to wait.
	beforeWait func()
}

// Read reads the input's own bytes, and counts them.
func (f *file) Read(b []byte) (int, error) {
	if f.beforeWait != nil {
		f.beforeWait()
	}
	n, err := f.raw.Read(b)
	f.metadata.stats.Read += int64(n)
	return n, err
}

func (f *file) isPipe() bool { return f.beforeWait != nil }

func (f *file) close() {
	for _, closer := range f.closers {
		closer()
	}
}

// open reads the file's header, and so waits for a pipe's first bytes.
func (in Input) open(m *metadata) (*file, error) {
	f := &file{metadata: m}
	switch {
	case in.Reader != nil:
		f.raw = in.Reader
	case in.Name == "-":
		f.raw = os.Stdin
	default:
		opened, err := os.Open(in.Name)
		if err != nil {
			return nil, in.fault(err)
		}
		f.raw = opened
		f.closers = append(f.closers, func() { opened.Close() })
	}

	err := f.readHeader(in.Convert)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutHeader
	}
	if err != nil {
		f.close()
		return nil, in.fault(err)
	}
	return f, nil
}

const (
	readBuffer    = 256 << 10
	magicSize     = 4
	maxZstdWindow = 128 << 20

	gzipMagic  = "\x1f\x8b"
	zstdMagic  = "\x28\xb5\x2f\xfd"
	pzstdMagic = "\x50\x2a\x4d\x18"
)

func (f *file) readHeader(convert func(io.Reader) io.Reader) error {
	err := f.unpack()
	if err != nil {
		return err
	}
	if convert != nil {
		f.unpacked = bufio.NewReaderSize(convert(f.unpacked), readBuffer)
	}
	magic, err := f.unpacked.Peek(magicSize)
	switch {
	case err != nil && err != io.EOF:
		return err
	case len(magic) == 0:
		return errEmpty
	case isPcap(magic):
		f.format, err = newPcapReader(f.unpacked)
	case string(magic) == sectionMagic:
		f.format, err = newPcapngReader(f.unpacked, f.metadata)
	case beginsMagic(magic):
		return errCutHeader
	default:
		return notCaptureError(buffered(f.unpacked))
	}
	return err
}

// buffered returns the bytes that can be had without reading. They are valid until the next read.
func buffered(in *bufio.Reader) []byte {
	b, _ := in.Peek(in.Buffered()) // this cannot fail
	return b
}

// beginsMagic reports whether a file of fewer than four bytes is the start of a capture.
func beginsMagic(start []byte) bool {
	for _, magic := range append([]string{sectionMagic}, pcapMagics[:]...) {
		if bytes.HasPrefix([]byte(magic), start) {
			return true
		}
	}
	return false
}

// unpack sets f.unpacked, with a decompressor in front if the file needs one.
func (f *file) unpack() error {
	packed := bufio.NewReaderSize(f, readBuffer)
	magic, err := packed.Peek(magicSize)
	if err != nil && err != io.EOF {
		return err
	}
	switch {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		unzipped, err := gzip.NewReader(packed)
		if err != nil {
			return err
		}
		f.unpacked = bufio.NewReaderSize(unzipped, readBuffer)
	case string(magic) == zstdMagic || string(magic) == pzstdMagic:
		unzipped, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		f.closers = append(f.closers, unzipped.Close)
		f.unpacked = bufio.NewReaderSize(unzipped, readBuffer)
	default:
		f.unpacked = packed
	}
	return nil
}
