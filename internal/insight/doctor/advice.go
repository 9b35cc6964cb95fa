package doctor

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"rmqsniff/internal/prose"
)

// People paste advice into production. So a command only reads, has the real names filled in, runs on the
// release that was seen, and is aimed at the finding's own cluster. A change is described in words: the setting
// or the subcommand by name, what it overwrites or skips, and what must be done first.

// Step is a part of some advice: sentences, or a command to be shown on a line of its own.
type Step struct {
	Text      string
	IsCommand bool
}

// AdviceText returns the advice as one paragraph, with its commands and nothing else between backticks.
func (f *Finding) AdviceText() string {
	const mark = "`"
	parts := make([]string, len(f.Advice))
	for i, step := range f.Advice {
		parts[i] = strings.ReplaceAll(step.Text, mark, "'")
		if step.IsCommand {
			parts[i] = mark + step.Text + mark
		}
	}
	return prose.Join(parts...)
}

// Advise adds sentences to the advice.
func (f *Draft) Advise(format prose.Format, args ...any) {
	last := len(f.Advice) - 1
	if last < 0 || f.Advice[last].IsCommand {
		f.Advice = append(f.Advice, Step{})
		last++
	}
	(*prose.Paragraph)(&f.Advice[last].Text).Add(format, args...)
}

// AdviseInstead is Advise, in place of the rule's general advice.
func (f *Draft) AdviseInstead(format prose.Format, args ...any) {
	f.Advice = nil
	f.Advise(format, args...)
}

// Offer adds a sentence and, after it, a command of mqadmin that only reads. Each %s in the command takes a name.
// It is aimed at the cluster of the finding's Server or else its group or topic, so set those first.
func (f *Draft) Offer(sentence prose.Format, command string, names ...string) {
	f.Advise(sentence)
	f.OfferAt(f.model.NameServerOf(f.servers()...), command, names...)
}

// OfferAt adds only the command, aimed at one name server. That need not be valid.
func (f *Draft) OfferAt(nameServer netip.AddrPort, command string, names ...string) {
	words := make([]any, len(names))
	for i, name := range names {
		words[i] = shellWord(name)
	}
	line := "mqadmin " + fmt.Sprintf(command, words...)
	if nameServer.IsValid() {
		line += " -n " + shellWord(nameServer.String())
	} else {
		f.lacksNameServer = true
	}
	f.Advice = append(f.Advice, Step{Text: line, IsCommand: true})
}

// servers returns those that show which cluster the finding is about.
func (f *Draft) servers() []netip.AddrPort {
	if f.Server.IsValid() {
		return []netip.AddrPort{f.Server}
	}
	var servers []netip.AddrPort
	for _, member := range f.model.MembersOf(f.Subject.Group) {
		servers = append(servers, member.Link.Conn.Server)
	}
	if len(servers) > 0 {
		return servers
	}
	for _, set := range f.model.SetsOf(f.Subject.Topic) {
		if set.Server.IsValid() {
			servers = append(servers, set.Server)
		}
	}
	return servers
}

var (
	plainWord = regexp.MustCompile(`^[\w%.:@][\w%.:@-]*$`)
	// quotableWord has the other characters of RocketMQ's names, addresses and times.
	quotableWord = regexp.MustCompile(`^[\w%.:@|#\[\]][\w%.:@|#\[\]-]*$`)
)

// shellWord makes a name from the wire one argument. What RocketMQ would not take as a name is left out.
func shellWord(name string) string {
	switch {
	case plainWord.MatchString(name):
		return name
	case quotableWord.MatchString(name):
		return "'" + name + "'"
	}
	return "NAME"
}
