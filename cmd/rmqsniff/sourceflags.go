package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"rmqsniff/internal/names"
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
	set.StringArrayVarP(&f.reads, "read", "r", nil, "read this capture `FILE`; - is standard input")
	set.BoolVar(&f.demo, "demo", false, "read the real capture that is built in")
	set.Func("bytes", "read Remoting frames that stand in this `FILE` one after another, without packets", f.setBytes)
	set.FuncP("interface", "i", "capture live on `IFACE`, or on any", f.setInterface)
	f.registerRemote(cmd)
	set.StringVarP(&f.captureFilter, "capture-filter", "f", "", "live, capture only what this tcpdump `EXPR` selects")
	set.IntVarP(&f.snaplen, "snaplen", "s", 0, "keep `N` bytes of each packet; 0 is all")
	set.VarP(&f.buffer, "buffer", "B", "live, the kernel's buffer: 256MiB, or a number of MiB (of KiB from 2048 up)")
	set.BoolVarP(&f.noPromiscuous, "no-promiscuous", "p", false, "with -i, leave the interface out of promiscuous mode")
	set.StringVar(&f.user, "user", "", "give up root and run as `NAME` once the capture is open")
	set.StringVar(&f.namesFile, "names", "", "show the names that this `FILE` gives to addresses, in the format of /etc/hosts")
	if needsTimes[cmd.Name()] {
		hideFlags(cmd, "bytes")
	}
	complete(cmd, "interface", interfaceNames)
}

// setInterface refuses a second -i, which would silently replace the first.
func (f *flags) setInterface(name string) error {
	if f.iface != "" && f.iface != name {
		return errors.New("give one interface, or -i any for all")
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
		return fmt.Errorf("the most is %dMiB", mostMiB)
	}
	return err
}
