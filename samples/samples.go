// Package samples holds the capture that the program carries for its demo.
package samples

import (
	"bytes"
	_ "embed"
	"io"
)

//go:embed demo.pcap.gz
var demo []byte

// Demo returns a gzipped pcap of a small RocketMQ cluster with a few things wrong.
func Demo() io.Reader { return bytes.NewReader(demo) }
