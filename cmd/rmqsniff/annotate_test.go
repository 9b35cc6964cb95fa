package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// annotated saves with --annotate, and returns each packet's comment as tshark reads it.
func annotated(t *testing.T, args ...string) (path string, comments []string) {
	clitest.Need(t, "tshark")
	path = filepath.Join(t.TempDir(), "notes.pcapng")
	clitest.Run(t, "", clitest.Binary(t), append(args, "--annotate", "-w", path)...)
	return path, strings.Split(clitest.Run(t, "", "tshark", "-n", "-r", path, "-T", "fields", "-e", "frame.comment"), "\n")
}

func TestAnnotatedFileHasEveryPacketEveryLineAndTheFindings(t *testing.T) {
	path, comments := annotated(t, "--demo", "-q")
	if !slices.Equal(tsharkPackets(t, path), tsharkPackets(t, wiretest.Sample("demo"))) {
		t.Error("the packets are not the recording's")
	}
	all := strings.Join(comments, "\n")
	if got, want := strings.Count(all, "RocketMQ "), len(wiretest.Frames(t, "demo")); got != want {
		t.Errorf("got %d lines for %d frames", got, want)
	}
	if !regexp.MustCompile(`(?m)^Finding, warning slow-response: .*RocketMQ 316: SEND_MESSAGE_V2  SUCCESS  1.57 s  orders`).MatchString(all) {
		t.Error("the slow answer does not carry its finding")
	}
	if strings.Contains(all, "cents") || strings.Count(all, "dead-letter:") != 1 {
		t.Error("a body is in the comments, or the dead letter is not there once")
	}
}

func TestAnnotatedExcerptHasOnlyItsOwnLines(t *testing.T) {
	_, comments := annotated(t, "stats", "--demo", "-Y", "send && latency > 1s")
	got := regexp.MustCompile(`RocketMQ \d+|Finding, \w+ [\w-]+`).FindAllString(strings.Join(comments, "\n"), -1)
	// The slow send's message is also one that group shipping passes over.
	if !slices.Equal(got, []string{"Finding, warning broken-promise", "RocketMQ 315", "Finding, warning slow-response", "RocketMQ 316"}) {
		t.Errorf("got %q", got)
	}
}

func TestFrameThatWaitedAtAGapIsAnnotatedOnItsOwnPacket(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	conn.Client.Send(wiretest.Oneway(codec.SendMessage, 1, "topic", "first"))
	conn.Client.Hold(wiretest.Encode(wiretest.Oneway(codec.SendMessage, 2, "topic", "lost")))
	conn.Client.Hold(wiretest.Encode(wiretest.Oneway(codec.SendMessage, 3, "topic", "waited", "AccessKey", "walnut"))).Send()
	own := len(c.Packets) - 1
	c.Wait(10 * time.Second)
	c.Dial(wiretest.Client, wiretest.NameServer)
	_, comments := annotated(t, c.File(t), "-q")
	if !strings.Contains(comments[own], "waited") || strings.Contains(comments[own], "walnut") {
		t.Errorf("packet %d of %q", own, comments)
	}
}

func TestAnnotateIsRefusedWhereItCannotKeepItsWord(t *testing.T) {
	for _, args := range [][]string{{}, {"-w", filepath.Join(t.TempDir(), "a.pcap")}, {"-w", filepath.Join(t.TempDir(), "a.pcapng"), "--show-secrets"}} {
		p := clitest.Start(t, clitest.Binary(t), append(args, "--demo", "--annotate")...)
		p.Exits(exitUsage)
		p.Says("--annotate")
	}
}

func TestAnnotateFollowsTheSlowOfAudit(t *testing.T) {
	_, comments := annotated(t, "audit", "--demo", "--slow", "1m")
	if strings.Contains(strings.Join(comments, "\n"), "slow-response") {
		t.Error("an answer within --slow is called slow")
	}
}
