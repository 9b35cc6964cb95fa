package names

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"rmqsniff/internal/prose"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile takes names from a file in the format of /etc/hosts: on each line an address and
// its names, of which the first is used. An address that several lines name differently gets none of those names.
func (b *Book) ReadFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = b.readHosts(file)
	if err != nil {
		return prose.Errorf("%s: %w", path, err)
	}
	return nil
}

func (b *Book) readHosts(r io.Reader) error {
	if b.given == nil {
		b.given = map[netip.Addr][]string{}
	}
	b.version++
	// Editors on Windows begin a file with a byte order mark, and may save it as UTF-16.
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Split(scanAnyLines)
	number := 0
	for lines.Scan() {
		number++
		text, _, _ := strings.Cut(lines.Text(), "#")
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return prose.Errorf("line %s is not UTF-8; save the file as UTF-8, or if it is GBK, convert it with iconv -f GB18030 -t UTF-8", number)
		}
		words := strings.Fields(text)
		if len(words) == 0 {
			continue
		}
		addr, err := netip.ParseAddr(words[0])
		if err != nil || len(words) < 2 {
			found := fmt.Sprintf("%.60s", strings.TrimSpace(text))
			return prose.Errorf("line %s: expected an IP address and then a name, as in \"10.20.1.1 checkout-7\", but found %q", number, found)
		}
		addr = addr.WithZone("").Unmap()
		if len(b.given[addr]) <= mostRivals && !slices.Contains(b.given[addr], words[1]) {
			b.given[addr] = append(b.given[addr], words[1])
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return prose.Errorf("line %s is too long for a file in the format of /etc/hosts", number+1)
	}
	return lines.Err()
}

// scanAnyLines is bufio.ScanLines, and also ends a line at a carriage return that stands alone.
func scanAnyLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	end := bytes.IndexByte(line, '\r')
	if end >= 0 {
		return end + 1, line[:end], nil
	}
	return advance, line, err
}

const (
	// mostRivals is how many of one address's names a warning tells, and mostShared how many such addresses get a warning.
	mostRivals = 20
	mostShared = 5
)

// givenName returns the one name that the file has for an address, or "". The pods that use their node's network all have
// its address, and the file does not say which of them has which port. So to choose among several would often be wrong.
func (b *Book) givenName(addr netip.Addr) string {
	rivals := b.given[addr]
	if len(rivals) == 1 {
		return rivals[0]
	}
	if len(rivals) > 1 && len(b.shared) < mostShared && !slices.Contains(b.shared, addr) {
		b.shared = append(b.shared, addr)
	}
	return ""
}

// sharedWarning says why an address has none of the file's names.
func (b *Book) sharedWarning(addr netip.Addr) prose.Text {
	rivals := b.given[addr]
	list := strings.Join(rivals[:min(len(rivals), mostRivals)], ", ")
	if len(rivals) > mostRivals {
		list += ", …"
	}
	return prose.Textf("--names has several names for %s, so none of them is used; keep the line of the right one of %q", addr, list)
}
