package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

const (
	// connectPatience leaves time to type a password.
	connectPatience = 2 * time.Minute
	// After startPatience without a word, a capture is taken to have begun.
	startPatience = 10 * time.Second

	defaultBuffer = 32 << 20
	sshPort       = 22
	kubeletPort   = 10250
)

//prose:verbatim these are capture filters
const (
	// rocketMQPorts are the default ones of the name server, the broker and the proxy.
	rocketMQPorts = "tcp and (port 9876 or portrange 10909-10912 or portrange 8080-8081)"
	notPort       = "not (tcp port %d)"
	notUDP        = "not udp"
)

// Options say what to capture on each host.
type Options struct {
	capture.Live
	// MayPrompt has the hosts connected one after another, so that only one asks for a password at a time.
	MayPrompt bool
	// Say tells the user something.
	Say func(format prose.Format, args ...any)
}

// Open starts a capture at each target, and joins them. It fails only if none could be started, or if ctx ends first.
func Open(ctx context.Context, targets []Target, options Options) (*capture.Source, error) {
	hosts := make([]*host, len(targets))
	var connecting sync.WaitGroup
	for i, target := range targets {
		hosts[i] = connect(target)
		connecting.Go(func() { hosts[i].awaitHello(ctx) })
		if options.MayPrompt {
			connecting.Wait()
		}
		if ctx.Err() != nil {
			hosts = hosts[:i+1]
			break
		}
	}
	connecting.Wait()

	// All begin at the same moment, so that each exchange is seen from both ends.
	for _, h := range hosts {
		h.begin(options.settingsFor(h, hosts))
	}
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	var running []capture.Remote
	var failures []error
	for _, h := range hosts {
		if h.awaitCapture(starting) && ctx.Err() == nil {
			running = append(running, h)
		} else {
			failures = append(failures, h.Close())
		}
	}
	if ctx.Err() != nil {
		for _, h := range running {
			_ = h.Close() // the user has asked for it
		}
		return nil, prose.Errorf("stopped before the capture had begun")
	}
	if len(running) == 0 {
		return nil, oneALine(failures)
	}
	stopTogether(hosts)
	return capture.Join(running, failures), nil
}

// oneALine is errors.Join for errors that are shown in the user's language.
func oneALine(failures []error) error {
	var joined error
	for _, failure := range failures {
		if joined == nil {
			joined = failure
		} else if failure != nil {
			joined = prose.Errorf("%w\n%s", joined, failure)
		}
	}
	return joined
}

// stopTogether has all hosts go on for as long after a stop as the slowest needs to.
func stopTogether(hosts []*host) {
	// tcpdump holds packets back for up to a second, and drops those when it is stopped.
	const tcpdumpLag = 1100 * time.Millisecond
	if slices.ContainsFunc(hosts, func(h *host) bool { return h.heard().program == "tcpdump" }) {
		for _, h := range hosts {
			h.linger = tcpdumpLag
		}
	}
}

// settingsFor returns the lines that the script reads.
func (o Options) settingsFor(h *host, all []*host) string {
	const kibibyte = 1024
	notPromiscuous := "yes"
	if o.Promiscuous && o.Interface != "" && o.Interface != "any" {
		notPromiscuous = ""
	}
	lines := []string{
		cmp.Or(o.Interface, "any"),
		fmt.Sprint(o.Snaplen),
		fmt.Sprint(max(cmp.Or(o.BufferBytes, defaultBuffer)/kibibyte, 1)),
		notPromiscuous,
		o.filterFor(h, all),
	}
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

// filterFor returns a host's capture filter. It leaves out the connections that carry the captures, also those
// of the other hosts, which may pass through this one. Each captured packet would else make another, without end.
func (o Options) filterFor(h *host, all []*host) string {
	var ports []int
	for _, each := range all {
		if each.isPod {
			ports = append(ports, kubeletPort)
		} else {
			ports = append(ports, cmp.Or(each.heard().sshPort, sshPort))
		}
	}
	slices.Sort(ports)
	var tests []string
	for _, port := range slices.Compact(ports) {
		tests = append(tests, fmt.Sprintf(notPort, port))
	}

	wanted := strings.TrimSpace(o.Filter)
	switch {
	case wanted != "":
	case h.isPod && h.heard().isNode: // kubectl's stream takes further hops there, on ports that cannot be known
		o.Say("%s uses its node's network, so only RocketMQ's default ports are captured there; -f chooses others", h.Name())
		wanted = rocketMQPorts
	default: // a VPN or an overlay may carry our own connection in UDP
		wanted = notUDP
	}
	return strings.Join(append(tests, "("+wanted+")"), " and ")
}
