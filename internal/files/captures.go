package files

import (
	"bytes"
	"io"
	"os"
	"slices"
)

// packetMarks begin pcapng and the kinds of pcap. Text, such as a login banner, may have got in front of one.
var packetMarks = []string{
	"\n\r\r\n",
	"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4",
	"\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d",
	"\x34\xcd\xb2\xa1", "\xa1\xb2\xcd\x34",
}

// otherStarts begin the captures of other tools, and the compressed files and archives in which captures travel.
var otherStarts = []string{
	"snoop\x00", "GMBU", "RTSS", "XCP\x00", "TRSNIFF", "\x7fver",
	"\x1f\x8b", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", "\x04\x22\x4d\x18", "\xfd7zXZ", "BZh",
	"PK\x03\x04", "7z\xbc\xaf", "Rar!",
}

// HoldsCapture reports whether the file at a path is a capture, judged by its content. Traffic cannot be
// captured again, so a command whose output is something else refuses to replace such a file. One that
// is damaged or compressed counts too, even if rmqsniff cannot read it.
func HoldsCapture(path string) bool {
	const enough = 4 << 10
	info, err := os.Stat(path)
	if path == Stdout || err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, enough)) // what could be read decides

	hasMark := slices.ContainsFunc(packetMarks, func(mark string) bool { return bytes.Contains(start, []byte(mark)) })
	return hasMark || slices.ContainsFunc(otherStarts, func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) })
}
