package doctor

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"unicode/utf8"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// maxRemark is how many bytes of a remark are quoted.
const maxRemark = 240

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// quotation writes a remark at the end of a sentence, or nothing if it is empty.
func quotation(remark string) string {
	if remark == "" {
		return ""
	}
	return `: "` + remark + `"`
}

func plural[N int | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func times(n int64) string { return plural(n, "once", textfmt.Count(n, "time")) }

// share writes "3 of 40 sends", or leaves the whole out if that is not known to be as large.
func share(part, whole int64, noun string) string {
	if whole < part || whole == 1 {
		return textfmt.Count(part, noun)
	}
	return textfmt.Commas(part) + " of " + textfmt.Count(whole, noun)
}

// capital begins a sentence with text. A name at its start must stay as it is.
func capital(text string) string {
	for _, word := range [...]string{"broker ", "name server ", "proxy ", "server ", "client ", "group ", "topic "} {
		if strings.HasPrefix(text, word) {
			return strings.ToUpper(text[:1]) + text[1:]
		}
	}
	return text
}

// server names a server for a sentence, as in "broker-a (10.0.0.21:10911)".
func (d *Doctor) server(address netip.AddrPort) string {
	known := d.cluster.Server(d.cluster.MainPort(address))
	if known != nil && known.Name != "" {
		return known.Name + inBrackets(address.String())
	}
	return cmp.Or(string(d.cluster.Role(address)), "server") + " " + address.String()
}

// firstLine returns what is worth quoting of a remark. The rest is a link to the FAQ, or a stack.
func firstLine[T textfmt.Chars](remark T) string {
	start := string(textfmt.Head(remark, maxRemark+utf8.UTFMax))
	line, _, _ := strings.Cut(start, "\n")
	if len(line) > maxRemark {
		return textfmt.Head(line, maxRemark) + "..."
	}
	return strings.Trim(line, " ,.\r")
}

// messageName returns what an operator would search for.
func messageName(t record.Traits) string { return cmp.Or(firstLine(t.Keys), firstLine(t.ID)) }

// memberName gives a member's id, and its host where the id does not show that.
func memberName(m *ledger.Member) string {
	name, address := m.Name(), m.Host().String()
	if m.ID != "" {
		name = m.ID
	}
	if strings.Contains(name, address) {
		return name
	}
	return name + " on " + address
}

// slowInWords writes the threshold for a sentence, as in "1 s".
func (d *Doctor) slowInWords() string { return fmt.Sprintf("%g s", d.slow.Seconds()) }
