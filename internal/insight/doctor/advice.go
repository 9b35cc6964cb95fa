package doctor

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"rmqsniff/internal/insight/ledger"
)

// People paste advice into production. So a command only reads, has the real names filled in, runs on the
// release that was seen, and is aimed at the finding's own cluster. A change is described in words: the setting
// or the subcommand by name, what it overwrites or skips, and what must be done first.

// What the changes that several rules advise do besides.
const (
	updateTopicOverwrites = "mqadmin's updateTopic replaces the topic's settings: what is not given falls back to 8 queues, perm 6 and no order. " +
		"So note them first, and change one broker at a time."
	updateTopicPermOverwrites = "mqadmin's updateTopicPerm also overwrites the numbers of queues with those of the route's first broker, " +
		"so use it only if all brokers have the same numbers. Queues that it takes away are no longer read."
	updateSubGroupOverwrites = "mqadmin's updateSubGroup replaces all settings of a group that exists, such as retryMaxTimes, with defaults " +
		"unless they are given again. So note them first."
	moreConsumeThreads = "For more threads, raise consumeThreadMax together with consumeThreadMin: both are 20 by default, and a consumer " +
		"whose minimum is above its maximum does not start. An orderly listener uses only one thread for each queue."
	pullBatchCap = "Whatever pullBatchSize asks for, a broker gives at most maxTransferCountOnMessageInMemory messages a pull (32 by default), " +
		"and maxTransferCountOnMessageInDisk (8) of older ones."
	otherQueuesBreakOrder = "A key that moves to another queue can overtake its own older messages, so let the backlog drain first if order matters."
)

// commandMark surrounds each command in a finding's advice.
const commandMark = "`"

const nameServerFlag = " -n "

// The numbers by which releases announce themselves.
const (
	version500 = 413
	version530 = 473
)

// command is a shell command between its marks.
type command string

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

// adminTarget is the cluster that a command is aimed at. Its name server is not valid if the capture does not show one.
type adminTarget struct{ nameServer netip.AddrPort }

// mqadmin writes a command of RocketMQ's tool, which must only read. Each %s in the format takes a name, which is quoted for the shell.
func (t adminTarget) mqadmin(format string, names ...string) command {
	words := make([]any, len(names))
	for i, name := range names {
		words[i] = shellWord(name)
	}
	line := "mqadmin " + fmt.Sprintf(format, words...)
	if t.nameServer.IsValid() {
		line += nameServerFlag + shellWord(t.nameServer.String())
	}
	return command(commandMark + line + commandMark)
}

// master returns the address to give to mqadmin's -b, or "" if the server is no broker or is a slave.
// A proxy does not take such commands, and a slave's settings are overwritten by its master's.
func (d *Doctor) master(server netip.AddrPort) string {
	main := d.cluster.MainPort(server)
	if d.cluster.Role(main) != ledger.Broker || d.isSlave(main) {
		return ""
	}
	return main.String()
}

func (d *Doctor) isSlave(server netip.AddrPort) bool {
	known := d.cluster.Server(d.cluster.MainPort(server))
	return known != nil && known.Slave
}

// runsAtLeast reports whether a server was seen to have that version or a later one.
func (d *Doctor) runsAtLeast(server netip.AddrPort, version int32) bool {
	known := d.cluster.Server(server)
	return known != nil && known.Version >= version
}

// A server whose release was not seen runs neither release 4 nor release 5.
func (d *Doctor) runsRelease5(server netip.AddrPort) bool { return d.runsAtLeast(server, version500) }

func (d *Doctor) runsRelease4(server netip.AddrPort) bool {
	return d.runsAtLeast(server, 1) && !d.runsRelease5(server)
}

// adviseOnSlaves adds the command that shows a master's slaves. Release 4 has no haStatus.
func (d *Doctor) adviseOnSlaves(f *draft, server netip.AddrPort) {
	address := d.master(server)
	if address != "" && d.runsRelease5(server) {
		f.advise("See how far each slave is behind: %s", d.clusterOf(server).mqadmin("haStatus -b %s", address))
	} else {
		f.advise("See which slaves are registered: %s", d.clusterOf(server).mqadmin("clusterList"))
	}
}

// advise adds a sentence to the advice. Only an argument of type command becomes a command.
func (f *draft) advise(format string, args ...any) {
	for i, arg := range args {
		if _, isCommand := arg.(command); isCommand {
			continue
		}
		text := fmt.Sprint(arg)
		if strings.Contains(text, commandMark) {
			args[i] = strings.ReplaceAll(text, commandMark, "'")
		}
	}
	if f.Advice != "" {
		f.Advice += " "
	}
	f.Advice += fmt.Sprintf(format, args...)
}

// adviseInstead is advise, in place of the rule's general advice.
func (f *draft) adviseInstead(format string, args ...any) {
	f.Advice = ""
	f.advise(format, args...)
}

// explainMissingNameServer completes advice whose commands could not be given a name server.
func explainMissingNameServer(f *draft) {
	lacksOne := func(step Step) bool { return step.IsCommand && !strings.Contains(step.Text, nameServerFlag) }
	if slices.ContainsFunc(f.Steps(), lacksOne) {
		f.advise("The capture does not show which name server is this cluster's, so set NAMESRV_ADDR to it for mqadmin.")
	}
}

// Step is a part of some advice: sentences, or a command to be shown on a line of its own.
type Step struct {
	Text      string
	IsCommand bool
}

// Steps splits a finding's advice at its commands.
func (f *Finding) Steps() []Step {
	var steps []Step
	for i, part := range strings.Split(f.Advice, commandMark) {
		part = strings.TrimSpace(part)
		if part != "" {
			steps = append(steps, Step{Text: part, IsCommand: i%2 == 1})
		}
	}
	return steps
}
