//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

// standIns are an ssh and a kubectl whose hosts are folders, each with the programs that it has.
type standIns struct {
	t      *testing.T
	folder string
}

const (
	standInSSH = `printf '%s\n' "$@" >"$FLEET/ssh.args"
while [ "$1" != -- ]; do shift; done
host=$FLEET/${2#*@}
[ -d "$host" ] || { echo "ssh: connect to host $2 port 22: Connection refused" >&2; exit 255; }
echo $$ >"$host/pid"
printf 'Welcome'
SSH_CONNECTION='10.0.0.9 50000 10.0.0.1 2200' PATH=$host:$FLEET/tools exec sh -c "$3"`
	standInKubectl = `printf '%s\n' "$@" >"$FLEET/kubectl.args"
while [ "$2" != -- ]; do shift; done
host=$FLEET/$1
shift 2
PATH=$host:$FLEET/tools exec "$@"`

	// These are the parts of a stand-in for tcpdump.
	sendsDemo  = `printf '%s\n' "$@" >"$0.args"; echo $$ >"$0.pid"; echo "tcpdump: listening on any" >&2; cat "$FLEET/demo.pcap"; `
	staysOn    = `trap 'echo 17 packets dropped by kernel >&2; exit 0' TERM; while :; do sleep 0.05; done`
	needsRoot  = `[ -n "$ROOT" ] || { echo "tcpdump: any: You don't have permission to capture on that device" >&2; exit 1; }; `
	grantsRoot = `shift; ROOT=yes exec "$@"`
)

func newStandIns(t *testing.T) *standIns {
	clitest.Binary(t)
	for _, folder := range []string{"/usr/local/bin", "/usr/sbin", "/sbin"} { // the script looks there too
		for _, program := range []string{"rmqsniff", "tcpdump", "sudo"} {
			if isFile(filepath.Join(folder, program)) {
				t.Skipf("%s/%s would be run in place of a stand-in", folder, program)
			}
		}
	}
	s := &standIns{t: t, folder: t.TempDir()}
	s.install("local", "ssh", standInSSH)
	s.install("local", "kubectl", standInKubectl)
	clitest.Check(t, os.Mkdir(filepath.Join(s.folder, "tools"), 0o755))
	for _, tool := range []string{"sh", "date", "cat", "sleep"} {
		path, err := exec.LookPath(tool)
		clitest.Check(t, err)
		clitest.Check(t, os.Symlink(path, filepath.Join(s.folder, "tools", tool)))
	}
	clitest.Check(t, os.WriteFile(filepath.Join(s.folder, "demo.pcap"), sampleBytes(t, "demo"), 0o600))
	t.Setenv("FLEET", s.folder)
	t.Setenv("SSH_CONNECTION", "")
	t.Setenv("PATH", filepath.Join(s.folder, "local")+":"+os.Getenv("PATH"))
	return s
}

func (s *standIns) install(host, program, script string) {
	clitest.Check(s.t, os.MkdirAll(filepath.Join(s.folder, host), 0o755))
	clitest.Check(s.t, os.WriteFile(filepath.Join(s.folder, host, program), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func (s *standIns) read(path string) string {
	text, err := os.ReadFile(filepath.Join(s.folder, path))
	clitest.Check(s.t, err)
	return string(text)
}

func (s *standIns) start(args ...string) *clitest.Process {
	return clitest.Start(s.t, clitest.Binary(s.t), args...)
}

// awaitEnd waits until the process whose id is in a file has ended.
func (s *standIns) awaitEnd(path string) {
	clitest.Eventually(s.t, "the end of "+path, func() bool {
		line, _ := os.ReadFile("/proc/" + strings.TrimSpace(s.read(path)) + "/cmdline")
		return len(line) == 0
	})
}

func TestRemoteCaptureGivesFramesHostAndDrops(t *testing.T) {
	for flag, name := range map[string]string{"--ssh=me@web": "web", "--pod=shop/web": "shop/web"} {
		s := newStandIns(t)
		s.install("web", "tcpdump", sendsDemo+staysOn)
		p := s.start(flag, frameFields, "-Y", "host == '"+name+"'")
		want := recordedLines(t, "demo", everyFrame)
		awaitLines(t, p, len(want))
		p.Stop(os.Interrupt)
		expectLines(t, p.Stdout.String(), want)
		p.Says("captured, 17 dropped")
		s.awaitEnd("web/tcpdump.pid")
	}
}

func TestWhatTheUserTypedStaysData(t *testing.T) {
	s := newStandIns(t)
	s.install("web", "tcpdump", sendsDemo+staysOn)
	const typed = `-w x '; $(echo a) "` + "`b` \\ * !\n-z c"
	s.start("--ssh", "web", "-q", "-c", "1", "-i", "eth0;$x", "-f", typed).Exits(0)
	want := "-i\neth0;$x\n-s\n0\n-B\n32768\n-n\n-U\n-w\n-\nnot (tcp port 2200) and (" + strings.ReplaceAll(typed, "\n", " ") + ")\n"
	if got := s.read("web/tcpdump.args"); got != want {
		t.Errorf("tcpdump got:\n%s\nwant:\n%s", got, want)
	}
	if strings.Contains(s.read("ssh.args"), "eth0") {
		t.Error("the interface is in ssh's command")
	}
	for _, flag := range []string{"--ssh=-oProxyCommand=x", "--ssh=-l@web", "--ssh=me@-x", "--ssh=a;b", "--ssh=$(x)", "--ssh=web:22", "--ssh=", "--pod=--all", "--pod=-n/web", "--pod=a/b/c", "--pod=a b"} {
		s.start(flag).Exits(exitUsage)
	}
}

func TestHostThatCannotCaptureIsNamedWithTheWayOut(t *testing.T) {
	s := newStandIns(t)
	s.install("good", "tcpdump", sendsDemo+staysOn)
	s.install("bare", "other", "")
	s.install("strict", "tcpdump", needsRoot)
	s.install("asks", "tcpdump", needsRoot)
	s.install("asks", "sudo", "echo sudo: a password is required >&2; exit 1")
	s.install("odd", "tcpdump", "echo tcpdump: eth9: No such device exists >&2; exit 1")
	for flag, says := range map[string]string{
		"--ssh=gone":   `gone cannot be reached \(ssh: connect to host gone port 22: Connection refused\); check`,
		"--ssh=bare":   "bare has neither rmqsniff nor tcpdump; install",
		"--pod=bare":   "bare has neither rmqsniff nor tcpdump; .*kubectl cp",
		"--ssh=strict": "strict: your user lacks the right to capture; .*setcap",
		"--pod=strict": "strict lacks the right to capture; .*NET_RAW",
		"--ssh=asks":   "asks: .*sudo refused .sudo: a password is required",
		"--ssh=odd":    "odd: the capture could not begin .tcpdump: eth9: No such device",
	} {
		p := s.start(flag, "-q")
		p.Says(says)
		p.Exits(exitInput)
	}

	p := s.start("--ssh", "gone", "--ssh", "good", frameFields)
	p.Says("gone cannot be reached")
	want := recordedLines(t, "demo", everyFrame)
	awaitLines(t, p, len(want))
	clitest.Check(t, p.Signal(os.Interrupt))
	p.Exits(exitInput)
	p.Says("the result covers only good")
	expectLines(t, p.Stdout.String(), want)
}

func TestRmqsniffIsTriedThenTcpdumpThenSudo(t *testing.T) {
	s := newStandIns(t)
	s.install("web", "rmqsniff", `echo "$ROOT" >>"$0.runs"; echo "rmqsniff: capture filter: not understood" >&2; exit 2`)
	s.install("web", "tcpdump", needsRoot+sendsDemo+staysOn)
	s.install("web", "sudo", grantsRoot)
	p := s.start("--ssh", "web", frameFields)
	awaitLines(t, p, len(recordedLines(t, "demo", everyFrame)))
	if runs := s.read("web/rmqsniff.runs"); runs != "\nyes\n" {
		t.Errorf("rmqsniff ran as %q", runs)
	}
	clitest.Check(t, p.Kill())
	s.awaitEnd("web/tcpdump.pid")
	s.awaitEnd("web/pid")
}

func TestHostThatEndsMidwayKeepsWhatItSent(t *testing.T) {
	for says, ending := range map[string]string{
		`web: tcpdump ended there with status 1 \(tcpdump: The interface went down\)`: "echo tcpdump: The interface went down >&2; exit 1",
		`web went away \(Connection closed`:                                           "printf half; echo Connection closed >&2; kill -9 $PPID",
	} {
		s := newStandIns(t)
		s.install("web", "tcpdump", sendsDemo+ending)
		path := filepath.Join(t.TempDir(), "kept.pcapng")
		p := s.start("--ssh", "web", frameFields, "-w", path)
		p.Exits(exitInput)
		p.Says(says)
		expectLines(t, p.Stdout.String(), recordedLines(t, "demo", everyFrame))
		expectLines(t, savedLines(t, path), recordedLines(t, "demo", everyFrame))
	}
}
