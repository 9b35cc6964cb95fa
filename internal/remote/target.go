// Package remote captures on other hosts. It starts the user's own ssh or kubectl, and there rmqsniff or else tcpdump.
//
// What runs there is the fixed text of capture.sh. A host's name is one argument of ssh or kubectl,
// and the settings go to the script as lines of data, so nothing that the user typed is ever read as shell text.
package remote

import (
	_ "embed"
	"regexp"
	"strings"

	"rmqsniff/internal/prose"
)

// Target is a place at which to capture.
type Target struct {
	// Name is the host without its user, or the pod as it was given.
	Name string

	isPod bool
	// command runs the script there.
	command []string
}

var (
	// A name never begins with a dash, and has nothing that a ProxyCommand's shell would act on.
	sshForm = regexp.MustCompile(`^(?:\w[\w.@+-]*@)?([\w:][\w.:-]*)$`)
	podForm = regexp.MustCompile(`^(?:([a-z0-9][a-z0-9-]*)/)?([a-z0-9][a-z0-9.-]*)$`)
)

// SSH returns the target [USER@]HOST.
func SSH(destination string) (Target, error) {
	parts := sshForm.FindStringSubmatch(destination)
	if parts == nil || strings.Count(parts[1], ":") == 1 {
		return Target{}, prose.Errorf("write HOST or USER@HOST; a port, a key or a jump host belongs in ~/.ssh/config")
	}
	command := []string{
		"ssh", "-T",
		"-o", "ConnectTimeout=10",
		// A host that has gone is noticed before its open requests count as unanswered.
		"-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3",
		"--", destination,
		"sh -c '" + launcher + "' sh '" + script() + "'",
	}
	return Target{Name: parts[1], command: command}, nil
}

// Pod returns the target [NAMESPACE/]POD.
func Pod(name string) (Target, error) {
	parts := podForm.FindStringSubmatch(name)
	if parts == nil {
		return Target{}, prose.Errorf("write POD or NAMESPACE/POD, in lower-case letters, digits, dots and dashes")
	}
	command := []string{"kubectl", "exec", "-i"}
	if parts[1] != "" {
		command = append(command, "-n", parts[1])
	}
	command = append(command, parts[2], "--", "sh", "-c", launcher, "sh", script())
	return Target{Name: name, isPod: true, command: command}, nil
}

// launcher runs the script so that it knows its own text.
const launcher = `eval "$1"`

//go:embed capture.sh
var scriptFile string

// script returns capture.sh as one line.
func script() string {
	var commands []string
	for line := range strings.Lines(scriptFile) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			commands = append(commands, line)
		}
	}
	return strings.Join(commands, " ")
}
