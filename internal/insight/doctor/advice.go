package doctor

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"rmqsniff/internal/insight/ledger"
)

// People paste advice into production. So a command has the real names filled
// in, runs on the release that was seen, and comes after one that only reads.
// The sentence before it says what it overwrites or skips.

// commandMark surrounds each command in a finding's advice.
const commandMark = "`"

// The numbers by which releases announce themselves.
const (
	version500 = 413
	version530 = 473
)

// maxCommands is how many brokers get a command of their own in one finding.
const maxCommands = 3

// command is a shell command between its marks, or several.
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

// mqadmin writes a command of RocketMQ's tool. Each %s in the format takes a name, which is quoted for the shell.
func (d *Doctor) mqadmin(format string, names ...string) command {
	return mqadminAt(d.site.nameServer, format, names...)
}

// mqadminAt is mqadmin for one name server, whose address need not be valid.
func mqadminAt(nameServer netip.AddrPort, format string, names ...string) command {
	words := make([]any, len(names))
	for i, name := range names {
		words[i] = shellWord(name)
	}
	line := "mqadmin " + fmt.Sprintf(format, words...)
	if nameServer.IsValid() {
		line += " -n " + shellWord(nameServer.String())
	}
	return command(commandMark + line + commandMark)
}

// joinCommands puts the commands for several brokers one after another.
func joinCommands(commands []command) command {
	var joined command
	for i, one := range commands {
		if i == maxCommands {
			return joined + " Do the same for the other brokers."
		}
		if i > 0 {
			joined += " "
		}
		joined += one
	}
	return joined
}

// forEachMaster writes a command for each of the servers that is a master. The format takes its address and then the name.
func (d *Doctor) forEachMaster(servers []netip.AddrPort, format, name string) command {
	var commands []command
	for _, server := range servers {
		address := d.master(server)
		if address == "" {
			continue
		}
		one := d.mqadmin(format, address, name)
		if !slices.Contains(commands, one) { // a broker has two ports
			commands = append(commands, one)
		}
	}
	return joinCommands(commands)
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
		f.advise("See how far each slave is behind: %s", d.mqadmin("haStatus -b %s", address))
	} else {
		f.advise("See which slaves are registered: %s", d.mqadmin("clusterList"))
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
func (d *Doctor) explainMissingNameServer(f *draft) {
	if !d.site.nameServer.IsValid() && strings.Contains(f.Advice, commandMark+"mqadmin") {
		f.advise("No name server is in the capture, so set NAMESRV_ADDR for mqadmin.")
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
