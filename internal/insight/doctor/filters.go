package doctor

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// Selection turns a display filter into a test for Select. It is nil if the filter is.
func Selection(f *filter.Filter) func(*record.Record) bool {
	if f == nil {
		return nil
	}
	var subject field.Subject
	var shown record.Record
	return func(r *record.Record) bool {
		subject.Record = r
		if r.Hidden { // a failed connection is hidden until its address is known, but may turn out to be evidence
			shown = *r
			shown.Hidden = false
			subject.Record = &shown
		}
		return f.Match(&subject)
	}
}

// The other functions here write the display filters that show a finding's evidence.

// is compares a field with a name.
func is(field, name string) string { return field + " == " + filter.Quote(name) }

func contains(field, text string) string { return field + " contains " + filter.Quote(text) }

// at compares a field with an address.
func at(field string, address fmt.Stringer) string { return field + " == " + address.String() }

// among compares a field with a list. It is empty if the list is, or is too long to be read.
func among(field string, n names) string {
	if n.isEmpty() || len(n.list) > shownNames {
		return ""
	}
	if len(n.list) == 1 {
		return is(field, n.list[0])
	}
	quoted := make([]string, len(n.list))
	for i, name := range n.list {
		quoted[i] = filter.Quote(name)
	}
	return field + " in {" + strings.Join(quoted, " ") + "}"
}

// all joins conditions that must all hold. It passes over empty ones.
func all(conditions ...string) string {
	given := slices.DeleteFunc(conditions, func(condition string) bool { return condition == "" })
	return strings.Join(given, " && ")
}

// either joins conditions of which one must hold.
func either(conditions ...string) string { return "(" + strings.Join(conditions, " || ") + ")" }

// anyOf joins whole filters, of which one must hold. It passes over empty ones.
func anyOf(filters ...string) string {
	given := slices.DeleteFunc(filters, func(filter string) bool { return filter == "" })
	return strings.Join(given, " || ")
}

// frames shows the records with these numbers. It passes over 0, and is empty if that leaves none.
func frames(numbers ...int64) string {
	given := slices.DeleteFunc(numbers, func(number int64) bool { return number == 0 })
	if len(given) == 0 {
		return ""
	}
	return "frame in " + numberSet(given)
}

// introduction returns the number of a record that shows an address to be RocketMQ's, or 0.
// An excerpt needs it, because a port alone does not.
func (d *Doctor) introduction(server netip.AddrPort) int64 {
	known := d.siteServer(server)
	return cmp.Or(known.listed, known.firstAnswer, d.siteServer(d.cluster.MainPort(server)).listed)
}

// wholeConnections shows all that some hosts exchange with a server. With less, an answer that is missing could lie in a gap.
func wholeConnections(server netip.AddrPort, hosts names) string {
	return all(at("server", server), among("client_ip", hosts))
}

// numberSet writes such as "{3 5 8}".
func numberSet[N int32 | int64](numbers []N) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(numbers)))
	return "{" + strings.Trim(fmt.Sprint(sorted), "[]") + "}"
}

// codes is the codes of the responses behind a finding. A rule quotes them, and takes no meaning from them.
type codes []int32

func (c *codes) add(response *record.Record) {
	if len(*c) < maxNames && !slices.Contains(*c, response.Code) {
		*c = append(*c, response.Code)
	}
}

// filter shows the responses that have one of the codes.
func (c codes) filter() string {
	if len(c) == 1 {
		return fmt.Sprint("type == response && code == ", c[0])
	}
	return "type == response && code in " + numberSet(c)
}
