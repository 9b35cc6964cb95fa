//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"rmqsniff/internal/testkit/clitest"
)

// newTunnel gives the caller's namespace an interface whose packets are read from, and written to, the file.
func newTunnel(t *testing.T, address string) *os.File {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		t.Skipf("a slow link needs /dev/net/tun: %v", err)
	}
	request, err := unix.NewIfreq("slow")
	clitest.Check(t, err)
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	clitest.Check(t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	file := os.NewFile(uintptr(fd), "tunnel")
	t.Cleanup(func() { file.Close() })
	clitest.IP(t, "address add "+address+"/24 dev slow")
	clitest.IP(t, "link set slow up")
	return file
}

// carry passes packets on after a delay. Not every kernel has netem.
func carry(from, to *os.File, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underway := make(chan packet, 4096)
	defer close(underway)
	go func() {
		for p := range underway {
			time.Sleep(time.Until(p.due))
			to.Write(p.data)
		}
	}()
	for {
		data := make([]byte, 2048)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		underway <- packet{data[:n], time.Now().Add(delay)}
	}
}

// startSSHD serves logins with the folder's key in the caller's namespace. Their PATH begins with programs.
func startSSHD(t *testing.T, folder, address, programs string) {
	sshd, _ := exec.LookPath("sshd")
	clitest.Check(t, os.MkdirAll("/run/sshd", 0o755))
	clitest.Start(t, sshd, "-D", "-e", "-f", os.DevNull, "-h", filepath.Join(folder, "key"),
		"-o", "ListenAddress="+address+":2222", "-o", "PidFile=none", "-o", "StrictModes=no",
		"-o", "AuthorizedKeysFile="+filepath.Join(folder, "key.pub"), "-o", "SetEnv=PATH="+programs+":/usr/bin:/bin",
	).Says("Server listening")
}

// One host has rmqsniff and the other only tcpdump. The broker's capture comes over the link that it watches.
func TestDelayBetweenTwoHostsIsFoundThroughSSH(t *testing.T) {
	const oneWay, work, sends = 40 * time.Millisecond, 300 * time.Millisecond, 7
	clitest.Need(t, "ssh", "sshd", "ssh-keygen", "tcpdump")
	binary := clitest.Binary(t)
	folder := t.TempDir()
	clitest.Run(t, "", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(folder, "key"))
	config := "Host app-1\nHostName 10.9.0.1\nHost broker-a\nHostName 10.9.0.2\nHost *\nPort 2222\nBatchMode yes\nIdentitiesOnly yes\nIdentityAgent none\n" +
		"StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nIdentityFile " + filepath.Join(folder, "key")
	clitest.Check(t, os.WriteFile(filepath.Join(folder, "config"), []byte(config), 0o600))
	ssh, _ := exec.LookPath("ssh")
	clitest.Check(t, os.WriteFile(filepath.Join(folder, "ssh"), fmt.Appendf(nil, "#!/bin/sh\nexec %s -F %s/config \"$@\"\n", ssh, folder), 0o755))
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))

	clitest.Isolate(t)
	brokerEnd := newTunnel(t, "10.9.0.2")
	s := listenAt(t, "10.9.0.2:10911")
	startSSHD(t, folder, "10.9.0.2", "/usr/sbin")
	clitest.Isolate(t)
	appEnd := newTunnel(t, "10.9.0.1")
	startSSHD(t, folder, "10.9.0.1", filepath.Dir(binary))
	go carry(appEnd, brokerEnd, oneWay)
	go carry(brokerEnd, appEnd, oneWay)

	p := s.sniff("latency", "--ssh", "app-1", "--ssh", "root@broker-a", "-T", "json")
	client, server := s.connect()
	requests, responses := recordedSends(t, sends)
	for i := range sends {
		s.pass(client, server, requests[i])
		time.Sleep(work)
		s.pass(server, client, responses[i])
	}
	p.Stop(os.Interrupt)

	var pair struct {
		Count   int
		Network float64 `json:"network_p50_ms"`
		Server  float64 `json:"server_p50_ms"`
	}
	clitest.Check(t, json.NewDecoder(strings.NewReader(p.Stdout.String())).Decode(&pair))
	// A busy machine adds to both. Percentiles are within 1 %.
	if pair.Count != sends || pair.Network < 79 || pair.Network > 200 || pair.Server < 297 || strings.Count(p.Stdout.String(), `"exact":true`) != sends {
		t.Errorf("want %d exact sends with 80 ms in the network and 300 ms in the server, and got:\n%s", sends, &p.Stdout)
	}
	t.Logf("network %v ms, server %v ms\n%s", pair.Network, pair.Server, &p.Stderr)
	if packets, _ := strconv.Atoi(p.Says(`(\d+) packets captured`)); packets > 20*sends {
		t.Errorf("%d packets were captured, so ssh's own were among them", packets)
	}

	// The filter marks the processes of this run.
	const mark = "host 10.9.0.213"
	p = s.sniff("--ssh", "app-1", "--ssh", "broker-a", "-q", "-f", mark)
	if len(processesWith(mark)) < 3 {
		t.Errorf("only these capture: %q", processesWith(mark))
	}
	clitest.Check(t, p.Kill())
	clitest.Eventually(t, "the end of both captures", func() bool { return len(processesWith(mark)) == 0 })
}

// processesWith returns the command lines that have some text in them.
func processesWith(text string) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		line, _ := os.ReadFile(path)
		if strings.Contains(string(line), text) {
			found = append(found, string(line))
		}
	}
	return found
}
