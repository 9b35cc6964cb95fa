package main

import (
	"os"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/protocol/remoting/bytestream"
	"rmqsniff/internal/run"
)

// setBytes refuses a second --bytes, which would silently replace the first.
func (f *flags) setBytes(path string) error {
	if f.bytes != "" {
		return prose.Errorf("give one file, or join several: cat A B | rmqsniff --bytes -")
	}
	f.bytes = path
	return nil
}

// needsTimes lists the commands that judge by when and where things happened, which bare frames do not say.
var needsTimes = map[string]bool{"doctor": true, "audit": true, "events": true, "latency": true, "lag": true, "diff": true, "monitor": true, "record": true, "report": true}

// openBytes opens the source of --bytes.
func (f *flags) openBytes(args []string) (*capture.Source, error) {
	switch {
	case f.demo || f.isLive() || len(f.files(args)) > 0:
		return nil, usageError("give --bytes without any other source")
	case needsTimes[f.command.Name()]:
		return nil, usageError("%s needs times and addresses, and the frames of --bytes have none; give it a capture", f.command.Name())
	case f.bytes == "-" && run.IsTerminal(os.Stdin):
		return nil, usageError("standard input is a terminal; pipe the frames into it")
	}
	source, err := capture.Open(capture.Input{Name: f.bytes, Convert: bytestream.AsCapture})
	if err == nil {
		say("these frames have no times and no addresses, so those that are shown are made up")
	}
	return source, err
}
