package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Input is a capture to read: the file or named pipe at Name, standard input if
// Name is "-", or else Reader if that is set.
type Input struct {
	Name   string
	Reader io.Reader
}

func (in Input) String() string {
	if in.Name == "-" {
		return "standard input"
	}
	return in.Name
}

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
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("%s: %w", in, err)
}

// format reads the packets of one file format. Data is valid until the next call.
type format interface {
	next(*Packet) error
}

// file is an open input.
type file struct {
	format
	raw     io.Reader
	closers []func()
	stats   *Stats
	// beforeRead runs before each read that may have to wait.
	beforeRead func()
}

func (f *file) Read(b []byte) (int, error) {
	if f.beforeRead != nil {
		f.beforeRead()
	}
	n, err := f.raw.Read(b)
	f.stats.Read += int64(n)
	return n, err
}

func (f *file) close() {
	for _, closer := range f.closers {
		closer()
	}
}

// open reads the file's header, and so waits for a pipe's first bytes.
func (in Input) open(stats *Stats) (*file, error) {
	f := &file{raw: in.Reader, stats: stats}
	if in.Reader == nil && in.Name == "-" {
		f.raw = os.Stdin
	} else if in.Reader == nil {
		opened, err := os.Open(in.Name)
		if err != nil {
			return nil, in.fault(err)
		}
		f.raw, f.closers = opened, []func(){func() { opened.Close() }}
	}
	if err := f.identify(f, true); err != nil {
		f.close()
		return nil, in.fault(err)
	}
	return f, nil
}

const readBuffer = 256 << 10

func (f *file) identify(r io.Reader, outermost bool) (err error) {
	in := bufio.NewReaderSize(r, readBuffer)
	magic, err := in.Peek(4)
	switch {
	case err != nil && err != io.EOF:
		return err
	case len(magic) == 0:
		return errors.New("empty, so there is no capture to read")
	case isPcap(magic):
		f.format, err = newPcapReader(in)
	case string(magic) == sectionMagic:
		f.format, err = newPcapngReader(in, f.stats)
	case outermost && bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(in); err == nil {
			err = f.identify(unzipped, false)
		}
	case outermost && (string(magic) == "\x28\xb5\x2f\xfd" || string(magic) == "\x50\x2a\x4d\x18"): // the second is pzstd's
		var unzipped *zstd.Decoder
		if unzipped, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)); err == nil {
			f.closers = append(f.closers, unzipped.Close)
			err = f.identify(unzipped, false)
		}
	default:
		start, _ := in.Peek(min(in.Buffered(), 512))
		return errors.New("not a pcap or pcapng file" + whatInstead(start))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("cut short inside its file header")
	}
	return err
}

// whatInstead names the mistakes by which people end up with something else.
func whatInstead(start []byte) string {
	has := func(s string) bool { return bytes.HasPrefix(start, []byte(s)) }
	switch {
	case has("tcpdump: "):
		return ": it begins with tcpdump's messages, as when ssh or kubectl is given -t; leave that flag out"
	case has("\xff\xfe"):
		return ": it is UTF-16, as PowerShell's > leaves it; write the capture with -w FILE and copy that"
	case has("PK\x03\x04"), has("\xfd7zXZ"), has("BZh"), has("\x1f\x8b"), len(start) > 262 && string(start[257:262]) == "ustar":
		return ": it is an archive; unpack it first"
	case has(`{"`):
		return ": it is JSON, which rmqsniff writes but does not read"
	case utf8.Valid(start) && bytes.IndexByte(start, 0) < 0:
		return ": it is text; tcpdump writes a capture only with -w FILE"
	}
	return ""
}
