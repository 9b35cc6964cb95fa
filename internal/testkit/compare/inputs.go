//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/wiretest"
)

// busy is a recording, on Ethernet and IPv4, of a producer and a consumer at full speed.
//
//go:embed busy.pcap.zst
var busy []byte

const (
	busyFrames = 16_053 // as RocketMQ's own decoder counts them
	busyBytes  = 12_480_090
)

// busyCopies returns how many copies of the recording fit in a capture of that size. It is at least 1.
func busyCopies(megabytes int) int { return max(1, megabytes*1e6/busyBytes) }

// writeCapture writes what the flags ask for, compressed if the name says so.
func writeCapture(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var out io.WriteCloser = file
	switch filepath.Ext(path) {
	case ".gz":
		out = gzip.NewWriter(file)
	case ".zst":
		out, _ = zstd.NewWriter(file) // only bad options fail
	}

	w := capture.NewWriter(out, capture.Pcap)
	var writeErr error
	add := func(p *capture.Packet) {
		if writeErr == nil {
			writeErr = w.Write(p)
		}
	}
	switch {
	case *shapeName != "":
		err = buildShape(add)
	case *grpcCalls > 0:
		c := wiretest.New()
		c.Spill = add
		grpctest.BusyProducer(c, *grpcCalls)
	default:
		err = repeatBusy(add)
	}
	finishErr := w.Finish()
	closeErr := out.Close()
	return errors.Join(err, writeErr, finishErr, closeErr)
}

// buildShape gives add the packets of the hard input that the flags name.
func buildShape(add func(*capture.Packet)) error {
	for _, shape := range wiretest.Shapes {
		if shape.Name == *shapeName {
			c := wiretest.New()
			c.Spill = add
			shape.Build(c, cmp.Or(*shapeSize, shape.Size))
			return nil
		}
	}
	return fmt.Errorf("no hard input is named %q", *shapeName)
}

// repeatBusy gives add the recording over and over, each time later and with other clients.
func repeatBusy(add func(*capture.Packet)) error {
	packets, err := readBusy()
	if err != nil {
		return err
	}
	first := packets[0].Time
	last := packets[len(packets)-1].Time
	period := last.Sub(first) + time.Second
	for n := range busyCopies(*megabytes) {
		for _, p := range packets {
			p.moveClient(n)
			p.Time = p.Time.Add(time.Duration(n) * period)
			add(&p.Packet)
		}
	}
	return nil
}

// busyPacket is a TCP packet of the recording.
type busyPacket struct {
	capture.Packet
	// clientAt is the place of the client's address in Data.
	clientAt int
}

// moveClient puts the client in the n-th network, by changing the two middle bytes of its address.
func (p *busyPacket) moveClient(n int) {
	const firstNetwork = 0x8000
	binary.BigEndian.PutUint16(p.Data[p.clientAt+1:], uint16(firstNetwork+n))
}

func readBusy() ([]busyPacket, error) {
	const sourceAt, destinationAt = 26, 30 // the addresses in an Ethernet packet with IPv4
	source, err := capture.Open(capture.Input{Name: "busy", Reader: bytes.NewReader(busy)})
	if err != nil {
		return nil, err
	}
	var packets []busyPacket
	err = source.Run(context.Background(), func(batch *capture.Batch) error {
		for _, segment := range batch.Segments {
			if !segment.IsTCP() {
				continue
			}
			p := busyPacket{Packet: segment.Packet, clientAt: sourceAt}
			p.Data = bytes.Clone(p.Data)
			goesToClient := segment.Dst.Port() > segment.Src.Port()
			if goesToClient {
				p.clientAt = destinationAt
			}
			packets = append(packets, p)
		}
		return nil
	})
	return packets, err
}
