package field

import (
	"slices"
	"strings"
	"unicode"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt/spelling"
)

// aliases are Wireshark's names, and other guesses that can mean only one thing.
var aliases = map[string]string{
	"ip.addr":      "ip",
	"ipv6.addr":    "ip",
	"ip.host":      "ip",
	"ip.src":       "src",
	"ipv6.src":     "src",
	"ip.dst":       "dst",
	"ipv6.dst":     "dst",
	"tcp.port":     "port",
	"tcp.srcport":  "src_port",
	"tcp.dstport":  "dst_port",
	"tcp.stream":   "conn",
	"frame.number": "frame",
	"frame.time":   "time",
	"frame.len":    "length",
	"key":          "message.keys",
	"message.key":  "message.keys",
	"tag":          "message.tags",
	"message.tag":  "message.tags",
	"queue":        "queue_id",
}

// Lookup finds a field by a name as people type it: in any case, with or without
// "rocketmq." before it, and a message's without "message." if no record has one
// of that name. The error names the nearest real field.
func Lookup(typed string) (*Field, error) {
	name := usualName(typed)
	f := unkeyedNamed(name)
	if f != nil {
		return f, nil
	}
	for _, family := range keyedFamilies {
		for _, prefix := range family.prefixes {
			key, found := cutPrefixFold(name, prefix)
			if found && key != "" {
				return family.field(key)
			}
		}
	}
	nearest := nearestName(name)
	if nearest != "" {
		return nil, prose.Errorf("no field is called %s; did you mean %s?", typed, nearest)
	}
	return nil, prose.Errorf("no field is called %s; rmqsniff fields lists them", typed)
}

// LookupInMessage is Lookup for rows that are messages. It prefers a message's field
// to its frame's, so that body is the message's.
func LookupInMessage(typed string) (*Field, error) {
	f, err := Lookup(MessagePrefix + typed)
	if err != nil {
		return Lookup(typed)
	}
	return f, nil
}

// LookupLists finds each field once, in lists with any commas or spaces between the names.
func LookupLists(lists []string, lookUp func(string) (*Field, error)) ([]*Field, error) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、", r) }
	var fields []*Field
	for name := range strings.FieldsFuncSeq(strings.Join(lists, " "), isSeparator) {
		f, err := lookUp(name)
		if err != nil {
			return nil, err
		}
		repeated := slices.ContainsFunc(fields, func(earlier *Field) bool { return earlier.Name == f.Name })
		if !repeated {
			fields = append(fields, f)
		}
	}
	return fields, nil
}

func usualName(typed string) string {
	name, _ := cutPrefixFold(typed, "rocketmq.")
	rest, plural := cutPrefixFold(name, "messages.")
	if plural {
		name = MessagePrefix + rest
	}
	meant, isAlias := aliases[strings.ToLower(name)]
	if isAlias {
		return meant
	}
	return name
}

func unkeyedNamed(name string) *Field {
	for _, f := range unkeyedFields {
		short := strings.TrimPrefix(f.Name, MessagePrefix)
		if spells(name, f.Name) || spells(name, short) {
			return f
		}
	}
	return nil
}

// spells takes queueId for queue_id.
func spells(typed, name string) bool {
	return strings.EqualFold(typed, name) || strings.EqualFold(typed, strings.ReplaceAll(name, "_", ""))
}

func nearestName(name string) string {
	nearest := spelling.Nearest(name, Names())
	if nearest != "" {
		return nearest
	}
	for _, header := range HeaderNames() {
		if strings.EqualFold(header, headerPrefix+name) {
			return header
		}
	}
	return ""
}

// Named returns a field that the program itself names.
func Named(name string) *Field {
	f, err := Lookup(name)
	if err != nil {
		panic(err)
	}
	return f
}

// NamedAll is Named for several fields.
func NamedAll(names ...string) []*Field {
	fields := make([]*Field, len(names))
	for i, name := range names {
		fields[i] = Named(name)
	}
	return fields
}

// HasPrefix reports whether a name begins like a field's, and so cannot be meant as plain text.
func HasPrefix(name string) bool {
	for _, prefix := range []string{"rocketmq.", MessagePrefix, headerPrefix, "tcp.", "ip.", "frame."} {
		_, found := cutPrefixFold(name, prefix)
		if found {
			return true
		}
	}
	return false
}

func cutPrefixFold(s, prefix string) (rest string, found bool) {
	if len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix) {
		return s[len(prefix):], true
	}
	return s, false
}

// Names lists the fields that have no key.
func Names() []string {
	var names []string
	for _, f := range unkeyedFields {
		names = append(names, f.Name)
	}
	return names
}
