package main

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/remote"
	"rmqsniff/internal/run"
)

// maxTargets keeps the queues of all hosts within a few hundred MiB.
const maxTargets = 100

func (f *flags) registerRemote(cmd *cobra.Command) {
	set := cmd.Flags()
	set.Func("ssh", prose.Sprintf("capture on `[USER@]HOST`, through your own ssh; repeat it for several"), f.addTarget(remote.SSH))
	set.Func("pod", prose.Sprintf("capture in `[NAMESPACE/]POD`, through your own kubectl; repeat it for several"), f.addTarget(remote.Pod))
}

func (f *flags) addTarget(parse func(string) (remote.Target, error)) func(string) error {
	return func(text string) error {
		target, err := parse(text)
		switch {
		case err != nil:
			return err
		case slices.Contains(f.targetNames(), target.Name):
			return prose.Errorf("that host is given twice")
		case len(f.targets) == maxTargets:
			return prose.Errorf("%d hosts are the most; for more, run rmqsniff monitor or record on each", maxTargets)
		}
		f.targets = append(f.targets, target)
		return nil
	}
}

func (f *flags) targetNames() []string {
	var names []string
	for _, target := range f.targets {
		names = append(names, target.Name)
	}
	return names
}

func (f *flags) isRemote() bool { return len(f.targets) > 0 }

// isLive reports whether the source is an interface, here or on other hosts.
func (f *flags) isLive() bool { return f.iface != "" || f.isRemote() }

// liveName names the interface, or the other hosts on which the capture has begun. It is "" unless the source is live.
func (f *flags) liveName(source *capture.Source) string {
	return cmp.Or(strings.Join(source.Hosts(), ", "), f.iface)
}

// openRemote opens the source of --ssh and --pod. The arguments are a capture filter.
func (f *flags) openRemote(args []string) (*capture.Source, error) {
	if len(args) == 1 && isFile(args[0]) {
		return nil, usageError("give one kind of source: files, or --ssh and --pod")
	}
	warnUnused(f.command, "%s has no effect with --ssh and --pod, which put each host's own name in that field", "host")
	ctx, stop := run.UntilStopped()
	defer stop()
	return remote.Open(ctx, f.targets, remote.Options{
		Live:      f.liveSettings(args),
		MayPrompt: run.IsTerminal(os.Stdin) || run.IsTerminal(os.Stderr),
		Say:       say,
	})
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
