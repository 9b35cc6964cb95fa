//go:build linux

package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestLiveCaptureGivesTheRecordedFrames(t *testing.T) {
	for name, c := range map[string]struct {
		stage func(testing.TB) *stage
		args  []string
	}{
		"loopback":          {onLoopback, []string{"-i", "lo"}},
		"any":               {onLoopback, []string{"-i", "any"}},
		"veth":              {acrossVeth, []string{"-i", "near", "-p", "-f", "host 10.9.0.2"}},
		"trailing filter":   {acrossVeth, []string{"-i", "any", "tcp", "port", "10911"}},
		"tcpdump's numbers": {onLoopback, []string{"-nn", "-i", "lo", "-s", "0", "-B", "8192", "-l"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.stage(t)
			p := s.sniff(append(c.args, frameFields)...)
			s.replay("demo")
			want := recordedLines(t, "demo", everyFrame)
			awaitLines(t, p, len(want))
			p.Stop(os.Interrupt)
			expectLines(t, p.Stdout.String(), want)
			p.Says(fmt.Sprintf(`packets captured, 0 dropped; %d frames\n$`, len(want)))
		})
	}
}

func TestLargeFrameArrivesWhole(t *testing.T) {
	const size = 4 << 20
	for name, prepare := range map[string]func(testing.TB) *stage{"offloaded": onLoopback, "cut to the MTU": acrossVeth} {
		t.Run(name, func(t *testing.T) {
			s := prepare(t)
			p := s.sniff("messages", "-i", "any", "-c", "1", "-e", "body_length,incomplete")
			client, server := s.connect()
			s.pass(client, server, wiretest.Encode(wiretest.WithBody(wiretest.Request(codec.SendMessage, 1, "topic", "scans"), make([]byte, size))))
			s.pass(server, client, wiretest.Encode(wiretest.Response(codec.Success, 1)))
			p.Exits(0)
			if got := strings.TrimSpace(p.Stdout.String()); got != strconv.Itoa(size) {
				t.Errorf("the message's size is %q, want %d", got, size)
			}
		})
	}
}

func TestLiveCaptureObeysItsLimits(t *testing.T) {
	s := onLoopback(t)
	counted := s.sniff("-i", "lo", "-c", "5", "-Y", "type == oneway", frameFields)
	elsewhere := s.sniff("-i", "lo", "port", "9876")
	snapped := s.sniff("-i", "lo", "-s", "96", "-q")
	summed := s.sniff("stats", "-i", "lo", "-Y", "105", "-T", "json")
	s.replay("demo")

	counted.Exits(0)
	expectLines(t, counted.Stdout.String(), recordedLines(t, "demo", func(f *wiretest.Frame) bool { return f.Type == "oneway" })[:5])
	elsewhere.Stop(os.Interrupt)
	elsewhere.Says("0 packets captured(?s:.*)no RocketMQ traffic")
	snapped.Stop(syscall.SIGTERM)
	snapped.Says("packets were cut to 96 bytes")
	summed.Stop(os.Interrupt)
	routes := recordedLines(t, "demo", func(f *wiretest.Frame) bool { return f.Type == "request" && f.Code == 105 })
	if want := fmt.Sprintf(`"count":%d,`, len(routes)); !strings.Contains(summed.Stdout.String(), want) {
		t.Errorf("after Ctrl-C stats printed %q, want %s", &summed.Stdout, want)
	}
}

func TestOneDirectionIsToldAlsoAfterATimeLimit(t *testing.T) {
	c := wiretest.New()
	conn := c.Join(wiretest.Client, wiretest.Broker)
	conn.Server.Silent = true
	for opaque := range int32(5) {
		conn.Client.Send(wiretest.Request(codec.SendMessage, opaque))
		c.Wait(time.Second)
	}
	clitest.Start(t, clitest.Binary(t), "--duration", "3s", c.File(t)).Says("1 connection seen in one direction only")
}

func TestSilentLinkIsLeftOnTime(t *testing.T) {
	s := onLoopback(t)
	s.sniff("-i", "lo", "--duration", "200ms").Exits(0)
	s.sniff("-i", "any").Stop(os.Interrupt)
}

func TestLiveCaptureIsSavedWhole(t *testing.T) {
	s := acrossVeth(t)
	all, sends := filepath.Join(t.TempDir(), "all.pcap"), filepath.Join(t.TempDir(), "sends.pcapng")
	everything, selective := s.sniff("-i", "any", "-q", "-w", all), s.sniff("-i", "near", "-q", "-Y", "310", "-w", sends)
	s.replay("demo")
	everything.Stop(os.Interrupt)
	selective.Stop(syscall.SIGTERM)
	expectLines(t, savedLines(t, all), recordedLines(t, "demo", everyFrame))
	expectLines(t, savedLines(t, sends), recordedLines(t, "demo", sendOrItsAnswer))
	if clitest.Need(t, "tshark"); strconv.Itoa(len(tsharkPackets(t, all))) != everything.Says(`saved (\d+) packets`) {
		t.Error("tshark reads another number of packets than was saved")
	}
}

func TestDropsAreToldAtOnceAtTheEndAndInTheFile(t *testing.T) {
	s := onLoopback(t)
	path := filepath.Join(t.TempDir(), "lossy.pcapng")
	p := s.sniff("-i", "lo", "-B", "1", "-q", "-w", path)
	client, server := s.connect()
	frame := wiretest.Encode(wiretest.WithBody(wiretest.Oneway(codec.SendMessage, 1), make([]byte, 4000)))
	clitest.Check(t, p.Signal(syscall.SIGSTOP))
	s.pass(client, server, slices.Repeat(frame, 4000))
	clitest.Check(t, p.Signal(syscall.SIGCONT))
	p.Says("begun to drop packets")
	p.Stop(os.Interrupt)
	dropped := "the kernel dropped " + p.Says(`captured, ([1-9]\d*) dropped`) + " packets"
	p.Says(dropped)
	clitest.Start(t, clitest.Binary(t), "-q", path).Says(dropped)
}

func TestLostInterfaceKeepsWhatWasSeen(t *testing.T) {
	s := acrossVeth(t)
	path := filepath.Join(t.TempDir(), "seen.pcapng")
	p := s.sniff("-i", "near", "-w", path, frameFields)
	s.replay("go-client")
	clitest.IP(t, "link delete near")
	p.Exits(exitInput)
	p.Says("saved(?s:.*)interface near went away")
	expectLines(t, p.Stdout.String(), recordedLines(t, "go-client", everyFrame))
	expectLines(t, savedLines(t, path), recordedLines(t, "go-client", everyFrame))
}

func TestMistakesInLiveCaptureNameTheRemedy(t *testing.T) {
	binary := clitest.Binary(t)
	runtime.LockOSThread()                                          // the thread ends with the test
	_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_NET_RAW, 0, 0, 0) // refused to those who lack it anyway
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"stats -i lo -Y topic==a*", exitInput, `sudo /.*rmqsniff stats -i lo -Y 'topic==a\*'; .*sudo setcap cap_net_raw`},
		{"doctor -i no-such0", exitInput, `no interface named "no-such0"; choose one of: any, .*lo`},
		{"-i lo port", exitUsage, `capture filter "port"`},
		{"-i lo -f tcp port 1", exitUsage, "given twice"},
		{"-i lo -i eth0", exitUsage, "one interface, or -i any"},
		{"-i lo --demo", exitUsage, "one kind of source"},
	} {
		p := clitest.Start(t, binary, strings.Fields(c.args)...)
		p.Says(c.says)
		p.Exits(c.status)
	}
	if list := clitest.Run(t, "", binary, "-D"); !strings.Contains(list, "\nany ") || !strings.Contains(list, "\nlo ") {
		t.Errorf("-D lists:\n%s", list)
	}
}

func TestMonitorCountsLiveTraffic(t *testing.T) {
	s := onLoopback(t)
	p := s.sniff("monitor", "-i", "any")
	s.replay("demo")
	want := fmt.Sprintf("\nrmqsniff_frames_total %d\n", len(wiretest.Frames(t, "demo")))
	clitest.Eventually(t, want, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:9464") // net/http would dial from outside the namespace
		clitest.Check(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "GET /metrics HTTP/1.0\r\n\r\n")
		page, err := io.ReadAll(conn)
		return err == nil && strings.Contains(string(page), want)
	})
	p.Stop(syscall.SIGTERM)
}

func TestCaptureGoesOnAsAnotherUser(t *testing.T) {
	s := onLoopback(t)
	p := s.sniff("-i", "lo", "--user", "1234:5678", frameFields)
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.Pid))
	clitest.Check(t, err)
	for _, thread := range threads {
		status, err := os.ReadFile(thread)
		clitest.Check(t, err)
		for _, want := range []string{"Uid:\t1234\t1234\t1234", "Gid:\t5678\t5678\t5678", "Groups:\t5678 \n", "CapPrm:\t0000000000000000"} {
			if !strings.Contains(string(status), want) {
				t.Errorf("%s lacks %q", thread, want)
			}
		}
	}
	s.replay("demo")
	want := recordedLines(t, "demo", everyFrame)
	awaitLines(t, p, len(want))
	p.Stop(os.Interrupt)
	expectLines(t, p.Stdout.String(), want)
	p.Says("the process of some local connections is not shown")
}
