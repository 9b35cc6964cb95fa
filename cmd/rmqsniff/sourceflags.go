package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"rmqsniff/internal/names"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/remote"
)

// sourceFlags say where the packets come from.
type sourceFlags struct {
	reads         []string
	demo          bool
	bytes         string
	iface         string
	targets       []remote.Target
	captureFilter string
	snaplen       int
	buffer        bufferSize
	noPromiscuous bool
	user          string
	namesFile     string

	// book is nil until a source has been opened.
	book *names.Book
}

func (f *flags) registerSource(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVarP(&f.reads, "read", "r", nil, prose.Sprintf("read this capture `FILE`; - is standard input"))
	set.BoolVar(&f.demo, "demo", false, prose.Sprintf("read the real capture that is built in"))
	set.Func("bytes", prose.Sprintf("read Remoting frames that stand in this `FILE` one after another, without packets"), f.setBytes)
	set.FuncP("interface", "i", prose.Sprintf("capture live on `IFACE`, or on any"), f.setInterface)
	f.registerRemote(cmd)
	set.StringVarP(&f.captureFilter, "capture-filter", "f", "", prose.Sprintf("live, capture only what this tcpdump `EXPR` selects"))
	set.IntVarP(&f.snaplen, "snaplen", "s", 0, prose.Sprintf("keep `N` bytes of each packet; 0 is all"))
	set.VarP(&f.buffer, "buffer", "B", prose.Sprintf("live, the kernel's buffer: 256MiB, or a number of MiB (of KiB from 2048 up)"))
	set.BoolVarP(&f.noPromiscuous, "no-promiscuous", "p", false, prose.Sprintf("with -i, leave the interface out of promiscuous mode"))
	set.StringVar(&f.user, "user", "", prose.Sprintf("give up root and run as `NAME` once the capture is open"))
	set.StringVar(&f.namesFile, "names", "", prose.Sprintf("show the names that this `FILE` gives to addresses, in the format of /etc/hosts"))
	if needsTimes[cmd.Name()] {
		hideFlags(cmd, "bytes")
	}
	complete(cmd, "interface", interfaceNames)
}

// setInterface refuses a second -i, which would silently replace the first.
func (f *flags) setInterface(name string) error {
	if f.iface != "" && f.iface != name {
		return prose.Errorf("give one interface, or -i any for all")
	}
	f.iface = name
	return nil
}

// bufferSize takes a bare number as tshark does, in MiB, unless it is so large
// that it must be meant as tcpdump does, in KiB.
type bufferSize struct{ size }

func (b *bufferSize) Set(text string) error {
	const mostMiB = 2047
	number, err := strconv.Atoi(text)
	isBare := err == nil
	if isBare && number > mostMiB {
		text += "KiB"
	} else if isBare {
		text += "MiB"
	}
	err = b.size.Set(text)
	if err == nil && b.size > mostMiB<<20 {
		return prose.Errorf("the most is %sMiB", mostMiB)
	}
	return err
}
