package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/run"
)

// The linker sets these in a release. Other builds have what Go read from the checkout.
var releaseVersion, releaseCommit string

type build struct{ version, commit string }

func thisBuild() build {
	b := build{version: "devel", commit: "unknown"}
	info, ok := debug.ReadBuildInfo()
	if ok {
		b.version = cmp.Or(strings.Trim(info.Main.Version, "v()"), b.version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.commit = fmt.Sprintf("%.12s", setting.Value)
			}
		}
	}
	return build{version: cmp.Or(releaseVersion, b.version), commit: cmp.Or(releaseCommit, b.commit)}
}

// addVersion adds --version, and a command for those who expect one.
func addVersion(root *cobra.Command) {
	this := thisBuild()
	root.Version = this.version
	text := prose.Sprintf("rmqsniff %s (commit %s, %s, %s/%s)\nlive capture: %s\n",
		this.version, this.commit, runtime.Version(), runtime.GOOS, runtime.GOARCH, capture.LiveMethod)
	root.SetVersionTemplate(text)
	// Cobra's own flag would take -v, which means something else to users of tcpdump.
	root.Flags().Bool("version", false, prose.Sprintf("print the version, and whether this build can capture live"))
	root.AddCommand(&cobra.Command{
		Use:    "version",
		Hidden: true,
		Run:    func(*cobra.Command, []string) { fmt.Fprint(run.Stdout(), text) },
	})
}
