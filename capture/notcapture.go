package capture

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
)

const throughTerminal prose.Format = "it is pcapng that went through a terminal, which changes its bytes; give ssh, docker and kubectl no -t, and copy files in binary mode"

// foreignFiles are what people end up with in place of a capture, by their first bytes.
var foreignFiles = []struct {
	start       string
	explanation prose.Format
}{
	{start: "tcpdump: ", explanation: "it begins with tcpdump's messages, as when ssh or kubectl is given -t; leave that flag out, and any 2>&1"},
	{start: "\r\n\r\r\r\n", explanation: throughTerminal},
	{start: "\n\r\n", explanation: throughTerminal},
	{start: "\xff\xfe", explanation: "it is UTF-16, as PowerShell's > leaves it; write the capture with -w FILE and copy that"},
	{start: "\xef\xbf\xbd", explanation: "a program has rewritten it as UTF-8 text; write the capture with -w FILE and copy that in binary mode"},
	{start: "1MOyo", explanation: "it is base64; decode it: base64 -d FILE | rmqsniff -r -"},
	{start: "TTyyo", explanation: "it is base64; decode it: base64 -d FILE | rmqsniff -r -"},
	{start: "Cg0NC", explanation: "it is base64; decode it: base64 -d FILE | rmqsniff -r -"},

	{start: "\x04\x22\x4d\x18", explanation: "it is compressed with LZ4; unpack it: lz4 -dc FILE | rmqsniff -r -"},
	{start: "\x02\x21\x4c\x18", explanation: "it is compressed with LZ4; unpack it: lz4 -dc FILE | rmqsniff -r -"},
	{start: "\xfd7zXZ", explanation: "it is compressed with xz; unpack it: xz -dc FILE | rmqsniff -r -"},
	{start: "BZh", explanation: "it is compressed with bzip2; unpack it: bzip2 -dc FILE | rmqsniff -r -"},
	{start: gzipMagic, explanation: "it is an archive inside an archive; unpack it first, with gunzip"},
	{start: zstdMagic, explanation: "it is an archive inside an archive; unpack it first, with unzstd"},
	{start: "PK\x03\x04", explanation: "it is an archive; unpack it first, with unzip"},
	{start: "7z\xbc\xaf", explanation: "it is an archive; unpack it first, with 7z x"},
	{start: "Rar!", explanation: "it is an archive; unpack it first, with unrar x"},

	{start: `{"`, explanation: "it is JSON, which rmqsniff writes but does not read"},
}

// otherFormats names the captures that editcap converts, by their first bytes.
//
//prose:verbatim these are the names of formats
var otherFormats = map[string]string{
	"\x34\xcd\xb2\xa1":  "modified pcap",
	"\xa1\xb2\xcd\x34":  "modified pcap",
	"snoop\x00":         "snoop",
	"GMBU":              "Network Monitor",
	"RTSS":              "Network Monitor",
	"XCP\x00":           "NetXRay/Sniffer",
	"TRSNIFF":           "Sniffer",
	"\x7fver":           "OmniPeek",
	"ObserverPktBuffer": "Observer",
	"iptrace ":          "AIX iptrace",
}

// errNotCapture is wrapped by the errors of notCaptureError.
var errNotCapture = prose.Errorf("not a pcap or pcapng file")

// notCaptureError says what a file that starts with these bytes is, and what to do about it.
func notCaptureError(start []byte) error {
	return prose.Errorf("%w: %s", errNotCapture, explainStart(start))
}

func explainStart(start []byte) prose.Text {
	const tarMagicAt, enough = 257, 64 << 10
	start = start[:min(len(start), enough)]
	for _, foreign := range foreignFiles {
		if bytes.HasPrefix(start, []byte(foreign.start)) {
			return prose.Textf(foreign.explanation)
		}
	}
	for magic, name := range otherFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return prose.Textf("it is a capture in the %s format; convert it with Wireshark's editcap: editcap -F pcapng FILE NEW.pcapng", name)
		}
	}
	if bytes.HasPrefix(skip(start, tarMagicAt), []byte("ustar")) {
		return prose.Textf("it is an archive; unpack it first, with tar xf")
	}

	headerAt := findHeader(start)
	switch {
	case new(codec.Command).Probe(start) == codec.Yes:
		return prose.Textf("it is RocketMQ's frames without packets; read it with --bytes FILE")
	case headerAt > 0 && isText(start[:headerAt]):
		return prose.Textf("%d bytes of text, such as a login banner, come before the capture; skip them: tail -c +%s FILE | rmqsniff -r -", headerAt, headerAt+1)
	case bytes.Contains(start, []byte("\r\n\r\r\r\n")):
		return prose.Textf(throughTerminal)
	case isText(start[:min(len(start), 512)]):
		return prose.Textf("it is text; tcpdump writes a capture only with -w FILE, and with -w - no banner or message may come before it")
	}
	return prose.Textf("if it is a capture in another format, convert it with Wireshark's editcap: editcap -F pcapng FILE NEW.pcapng (for a Windows .etl file, use etl2pcapng)")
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
