package capture

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"rmqsniff/codec"
)

const (
	throughTerminal = "went through a terminal, which changes its bytes; give ssh, docker and kubectl no -t, and copy files in binary mode"
	convertIt       = "convert it with Wireshark's editcap: editcap -F pcapng FILE NEW.pcapng"
)

// foreignFiles are what people end up with in place of a capture, by their first bytes.
var foreignFiles = []struct{ start, explanation string }{
	{"tcpdump: ", "it begins with tcpdump's messages, as when ssh or kubectl is given -t; leave that flag out, and any 2>&1"},
	{"\r\n\r\r\r\n", "it is pcapng that " + throughTerminal},
	{"\n\r\n", "it is pcapng that " + throughTerminal},
	{"\xff\xfe", "it is UTF-16, as PowerShell's > leaves it; write the capture with -w FILE and copy that"},
	{"\xef\xbf\xbd", "a program has rewritten it as UTF-8 text; write the capture with -w FILE and copy that in binary mode"},
	{"1MOyo", "it is base64; decode it: base64 -d FILE | rmqsniff -r -"},
	{"TTyyo", "it is base64; decode it: base64 -d FILE | rmqsniff -r -"},
	{"Cg0NC", "it is base64; decode it: base64 -d FILE | rmqsniff -r -"},

	{"\x04\x22\x4d\x18", "it is compressed with LZ4; unpack it: lz4 -dc FILE | rmqsniff -r -"},
	{"\x02\x21\x4c\x18", "it is compressed with LZ4; unpack it: lz4 -dc FILE | rmqsniff -r -"},
	{"\xfd7zXZ", "it is compressed with xz; unpack it: xz -dc FILE | rmqsniff -r -"},
	{"BZh", "it is compressed with bzip2; unpack it: bzip2 -dc FILE | rmqsniff -r -"},
	{gzipMagic, "it is an archive inside an archive; unpack it first, with gunzip"},
	{zstdMagic, "it is an archive inside an archive; unpack it first, with unzstd"},
	{"PK\x03\x04", "it is an archive; unpack it first, with unzip"},
	{"7z\xbc\xaf", "it is an archive; unpack it first, with 7z x"},
	{"Rar!", "it is an archive; unpack it first, with unrar x"},

	{"\x34\xcd\xb2\xa1", "it is in a modified pcap format; " + convertIt},
	{"\xa1\xb2\xcd\x34", "it is in a modified pcap format; " + convertIt},
	{"snoop\x00", "it is a snoop capture; " + convertIt},
	{"GMBU", "it is a Network Monitor capture; " + convertIt},
	{"RTSS", "it is a Network Monitor capture; " + convertIt},
	{"XCP\x00", "it is a NetXRay or Sniffer capture; " + convertIt},
	{"TRSNIFF", "it is a Sniffer capture; " + convertIt},
	{"\x7fver", "it is an OmniPeek capture; " + convertIt},
	{"ObserverPktBuffer", "it is an Observer capture; " + convertIt},
	{"iptrace ", "it is an AIX iptrace capture; " + convertIt},

	{`{"`, "it is JSON, which rmqsniff writes but does not read"},
}

// errNotCapture is wrapped by the errors of notCaptureError.
var errNotCapture = errors.New("not a pcap or pcapng file")

// notCaptureError says what a file that starts with these bytes is, and what to do about it.
func notCaptureError(start []byte) error {
	return fmt.Errorf("%w: %s", errNotCapture, explainStart(start))
}

func explainStart(start []byte) string {
	const tarMagicAt, enough = 257, 64 << 10
	start = start[:min(len(start), enough)]
	for _, foreign := range foreignFiles {
		if bytes.HasPrefix(start, []byte(foreign.start)) {
			return foreign.explanation
		}
	}
	if bytes.HasPrefix(skip(start, tarMagicAt), []byte("ustar")) {
		return "it is an archive; unpack it first, with tar xf"
	}

	headerAt := findHeader(start)
	switch {
	case new(codec.Command).Probe(start) == codec.Yes:
		return "it is RocketMQ's frames without packets; read it with --bytes FILE"
	case headerAt > 0 && isText(start[:headerAt]):
		return fmt.Sprintf("%d bytes of text, such as a login banner, come before the capture; skip them: tail -c +%d FILE | rmqsniff -r -", headerAt, headerAt+1)
	case bytes.Contains(start, []byte("\r\n\r\r\r\n")):
		return "it is pcapng that " + throughTerminal
	case isText(start[:min(len(start), 512)]):
		return "it is text; tcpdump writes a capture only with -w FILE, and with -w - no banner or message may come before it"
	}
	return "if it is a capture in another format, " + convertIt + " (for a Windows .etl file, use etl2pcapng)"
}

// findHeader returns where the first capture in b begins, or -1.
func findHeader(b []byte) int {
	for at := range b {
		magic := b[at:min(at+magicSize, len(b))]
		if isPcap(magic) || string(magic) == sectionMagic || string(magic) == zstdMagic || strings.HasPrefix(string(magic), gzipMagic) {
			return at
		}
	}
	return -1
}

// isText allows for a last character that is cut.
func isText(b []byte) bool {
	whole := bytes.TrimRight(b, string(utf8.RuneError))
	return len(b)-len(whole) < utf8.UTFMax && utf8.Valid(whole) && bytes.IndexByte(b, 0) < 0
}
