//go:build unix

// Command compare times rmqsniff beside tcpdump and tshark on real traffic, or alone on
// hard inputs, and measures its memory. See docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

var (
	megabytes     = flag.Int("megabytes", 400, "the size of the large capture")
	runs          = flag.Int("runs", 5, "take the median of so many")
	measureShapes = flag.Bool("shapes", false, "measure the hard inputs instead")
	writePath     = flag.String("write", "", "only write a capture to this `file`, to profile with")
	shapeName     = flag.String("shape", "", "with -write, the `name` of a hard input")
	grpcCalls     = flag.Int("calls", 0, "with -write, that `number` of gRPC sends")
	shapeSize     = flag.Int("n", 0, "with -shape, its size")
)

func main() {
	flag.Parse()
	err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func run() error {
	if *writePath != "" {
		return writeCapture(*writePath)
	}
	if flag.NArg() != 1 || *runs < 1 {
		return errors.New("usage: compare [-shapes] [-megabytes N] [-runs N] RMQSNIFF")
	}
	binary, err := filepath.Abs(flag.Arg(0))
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "compare")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	b := &bench{binary: binary, scratch: scratch}
	if *measureShapes {
		b.printShapes()
	} else {
		b.printComparison()
		b.printGRPC()
	}
	return b.err
}
