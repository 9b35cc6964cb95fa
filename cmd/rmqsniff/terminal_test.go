//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// terminal runs the real program on a pseudo-terminal that answers no queries.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	master *os.File
	state  *term.State
	output clitest.Output
	read   int // how much of output has been waited for
	ended  chan struct{}
}

// onTerminal starts the program. Its standard input is the terminal too, unless stdin is given.
func onTerminal(t *testing.T, stdin io.Reader, args ...string) *terminal {
	return inLocale(t, "C.UTF-8", stdin, args...)
}

// inLocale is onTerminal with a value for LANG.
func inLocale(t *testing.T, locale string, stdin io.Reader, args ...string) *terminal {
	master, slave, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer slave.Close()
	clitest.Check(t, pty.Setsize(master, &pty.Winsize{Rows: 40, Cols: 140}))
	s := &terminal{t: t, cmd: exec.Command(clitest.Binary(t), args...), master: master, ended: make(chan struct{})}
	s.state, err = term.GetState(int(master.Fd()))
	clitest.Check(t, err)
	s.cmd.Stdin = stdin
	if stdin == nil {
		s.cmd.Stdin = slave
	}
	s.cmd.Stdout = slave
	s.cmd.Stderr = slave
	s.cmd.Env = []string{"TERM=xterm", "TZ=UTC", "LANG=" + locale}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	clitest.Check(t, s.cmd.Start())
	go func() {
		defer close(s.ended)
		_, _ = io.Copy(&s.output, master) // it ends with an error when the program does
	}()
	t.Cleanup(func() {
		_ = s.cmd.Process.Kill() // it may have ended
		master.Close()
		if t.Failed() {
			t.Logf("since the last match it wrote:\n%s", ansi.Strip(s.output.String()[s.read:]))
		}
	})
	return s
}

// shows waits for texts to be drawn since the last keys.
func (s *terminal) shows(texts ...string) *terminal {
	s.t.Helper()
	for _, text := range texts {
		clitest.Eventually(s.t, text, func() bool { return strings.Contains(ansi.Strip(s.output.String()[s.read:]), text) })
	}
	return s
}

func (s *terminal) press(keys string) *terminal {
	s.read = len(s.output.String())
	_, err := s.master.WriteString(keys)
	clitest.Check(s.t, err)
	return s
}

// leavesItAsItWas waits for a clean end, with the terminal restored.
func (s *terminal) leavesItAsItWas() {
	s.t.Helper()
	clitest.Eventually(s.t, "the end", func() bool {
		select {
		case <-s.ended:
			return true
		default:
			return false
		}
	})
	clitest.Check(s.t, s.cmd.Wait())
	if state, err := term.GetState(int(s.master.Fd())); err == nil && *state != *s.state {
		s.t.Error("the terminal's modes were not restored")
	}
	for _, mode := range [][2]string{{"1049h", "1049l"}, {"1002h", "1002l"}, {"25l", "25h"}} {
		if all := s.output.String(); strings.LastIndex(all, "\x1b[?"+mode[0]) > strings.LastIndex(all, "\x1b[?"+mode[1]) {
			s.t.Errorf("mode %s was left on", mode[0])
		}
	}
}

func TestTheDemoIsBrowsedAndFilteredByCode(t *testing.T) {
	var sends []wiretest.Frame
	for _, f := range wiretest.Frames(t, "demo") {
		if f.Type == "request" && f.Code == 310 {
			sends = append(sends, f)
		}
	}
	s := onTerminal(t, nil, "--demo").shows("GET_ROUTEINFO_BY_TOPIC", "Findings (")
	s.press("/310\r").shows(fmt.Sprint(" ", len(sends), " of "), "Request 115", sends[0].Messages[0].Keys)
	s.press("\r\r").shows("topic (b)", sends[0].Ext["b"])
	s.press("qq").leavesItAsItWas()
}

func TestAFindingLeadsToItsFramesAndToAFileThatOpensAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slow.pcapng")
	s := onTerminal(t, nil, "--demo").shows("Findings (3)")
	s.press("5jj").shows("warning: slow-response").press("\r").shows("1 of 385 exchanges", "order-1028")
	s.press("w\x15" + path + "\r").shows("saved ").press("qq").leavesItAsItWas()

	s = onTerminal(t, nil, path, "-Y", "latency > 1s").shows("SEND_MESSAGE_V2", "order-1028", "1.57 s")
	clitest.Check(t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.leavesItAsItWas()
}

func TestKeysWorkWhileACaptureIsPipedIn(t *testing.T) {
	r, w, err := os.Pipe()
	clitest.Check(t, err)
	capture, err := os.ReadFile(wiretest.Sample("demo"))
	clitest.Check(t, err)
	s := onTerminal(t, r, "-r", "-")
	_, err = w.Write(capture)
	clitest.Check(t, err)
	s.shows("● live").press("2").shows(" messages")
	w.Close()
	s.shows("ended: 697 frames").press("\x03").leavesItAsItWas()
}

func TestWithoutASourceTheStartScreenOffersTheDemo(t *testing.T) {
	onTerminal(t, nil).shows("enter open").press("\r").shows("385 exchanges").press("q").leavesItAsItWas()
}

// A query would stall every command for seconds on a terminal that does not answer it.
func TestTheTerminalIsAskedNothing(t *testing.T) {
	s := onTerminal(t, nil, "--help").shows("Usage:")
	s.leavesItAsItWas()
	if strings.Contains(s.output.String(), "\x1b") {
		t.Errorf("it wrote %.100q", s.output.String())
	}
}

func TestSignalsLeaveTheTerminalAsItWas(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGINT} {
		s := onTerminal(t, nil, "--demo").shows("385 exchanges")
		clitest.Check(t, s.cmd.Process.Signal(signal))
		s.leavesItAsItWas()
	}
}

// The terminal is not the program's controlling one, so no signal tells it.
func TestTheBrowserEndsWhenItsTerminalIsGone(t *testing.T) {
	master, slave, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer slave.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, clitest.Binary(t), "--demo")
	cmd.Stdin = slave
	cmd.Stdout = slave
	cmd.Env = []string{"TERM=xterm"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	clitest.Check(t, cmd.Start())

	_, err = master.Read(make([]byte, 1))
	clitest.Check(t, err)
	master.Close()
	clitest.Check(t, cmd.Wait())
}

func TestTheTimelineLeadsToAPeakAndNarrowsToARange(t *testing.T) {
	s := onTerminal(t, nil, "--demo", "-t", "utc").shows("385 exchanges", "max 1.57 s")
	s.press("}").shows("Request 315", "producerGroup checkout", `"order-1028"`)
	s.press("rjjr").shows("17:18:32 to 17:18:34", " 3 exchanges")
	s.press("q").shows("385 exchanges").press("ppp").shows(" lag ").press("q").leavesItAsItWas()
}

func TestTheClusterLeadsFromAGroupToItsFrames(t *testing.T) {
	s := onTerminal(t, nil, "--demo").shows("Findings (3)")
	s.press("6").shows("Consumer groups", "shipping", "Topics", "broker-a", "sends as checkout")
	s.press("fshipping\r\r").shows("Members of shipping", "orders [shipped]")
	s.press("\r").shows("1 queue").press("\r").shows("queue_id == 0", "PULL_MESSAGE")
	s.press("qqqq").leavesItAsItWas()
}

func TestLaddersAreDrawnForAConnectionAndAGroup(t *testing.T) {
	s := onTerminal(t, nil, "--demo", "-Y", "group == shipping && poll").shows(" of 385", "Request ")
	s.press("L").shows("conn == 4", "─>│", "│<┄", "group's ladder")
	s.press("L").shows("group == shipping", "10.20.3.2")
	s.press("qqq").leavesItAsItWas()
}

func TestTablesAndTheReportAreSaved(t *testing.T) {
	folder := t.TempDir()
	s := onTerminal(t, nil, "--demo").shows("Findings (3)")
	s.press("4Btopic,queue_id\r").shows("Requests by topic and queue_id")
	s.press("w\x15" + filepath.Join(folder, "stats.csv") + "\r").shows("rows to ")
	s.press("5w").shows("Save the report on the whole capture to", ".html")
	s.press("\x15" + filepath.Join(folder, "report.html") + "\r").shows("saved the report").press("q").leavesItAsItWas()

	for name, wanted := range map[string]string{"stats.csv": "topic,queue_id,count", "report.html": "subscription-mismatch"} {
		written, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil || !strings.Contains(string(written), wanted) {
			t.Errorf("%s lacks %q (%v)", name, wanted, err)
		}
	}
}

func TestFlagsSetTheColumnsAndWhatIsSlow(t *testing.T) {
	s := onTerminal(t, nil, "--demo", "-Y", "order-1028 && send", "--columns", "no,message.keys,latency", "--slow", "2s")
	s.shows("message.keys", "▸  315  order-1028", "Findings (2)").press("q").leavesItAsItWas()
}

func TestAChineseLocaleGetsASCIIBordersAndItsOwnEncoding(t *testing.T) {
	s := inLocale(t, "zh_CN.GBK", nil, "--demo", "-Y", "order-1000 && send")
	const longjingInGBK = "\xc1\xfa\xbe\xae"
	clitest.Eventually(t, "the body", func() bool { return strings.Contains(s.output.String(), longjingInGBK) })
	s.press("q").leavesItAsItWas()
	if output := s.output.String(); strings.Contains(output, "─") || !strings.Contains(output, "-----") {
		t.Errorf("it wrote %.2000q", output)
	}
}
