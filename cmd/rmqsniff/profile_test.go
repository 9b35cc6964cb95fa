package main

import (
	"flag"
	"os"
	"testing"
)

var profiledCapture = flag.String("capture", "", "the large capture that BenchmarkCommands reads")

// BenchmarkCommands runs in this process, so that -cpuprofile sees it.
func BenchmarkCommands(b *testing.B) {
	if *profiledCapture == "" {
		b.Skip("needs -capture; renew-profile makes one")
	}
	for name, args := range map[string][]string{
		"stats":  {"stats"},
		"filter": {"-Y", "topic == orders && status == error"},
		"doctor": {"doctor"},
		"text":   {"-T", "text"},
		"json":   {"-T", "json"},
	} {
		b.Run(name, func(b *testing.B) {
			discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
			if err != nil {
				b.Fatal(err)
			}
			defer discard.Close()
			stdout, stderr := os.Stdout, os.Stderr
			os.Stdout, os.Stderr = discard, discard
			defer func() { os.Stdout, os.Stderr = stdout, stderr }()
			for b.Loop() {
				root := newRoot()
				root.SetArgs(append(args, *profiledCapture))
				if err := root.Execute(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
