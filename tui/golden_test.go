package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/tui/internal/start"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

// scenes are the views, each as some keys lead to it in the demo.
var scenes = []struct {
	name string
	keys []string
}{
	{"commands", []string{":", "316", "enter"}},
	{"frames", []string{"v", "/", "send", "enter", "j"}},
	{"detail", []string{":", "132", "enter", "enter", "j", "j"}},
	{"hex", []string{":", "132", "enter", "x", "enter", "j"}},
	{"zoom", []string{":", "121", "enter", "enter", "tab", "z"}},
	{"completion", []string{"/", "send && topic == "}},
	{"mistake", []string{"/", "send && topc == orders"}},
	{"codes", []string{"c", "send", "space"}},
	{"messages", []string{"2", "f", "order-1007", "enter"}},
	{"story", []string{"2", "f", "order-1007", "enter", "t"}},
	{"connections", []string{"3", "e"}},
	{"stats", []string{"4"}},
	{"grouped", []string{"4", "B", "topic,queue_id", "enter"}},
	{"cluster", []string{"6"}},
	{"members", []string{"6", "f", "shipping", "enter", "enter"}},
	{"queues", []string{"6", "tab", "enter"}},
	{"ladder", []string{":", "315", "enter", "L"}},
	{"groupladder", []string{"6", "f", "shipping", "enter", "L"}},
	{"choosing", []string{"}", "[", "[", "r", "]", "]", "]", "]"}},
	{"range", []string{"}", "[", "[", "r", "]", "]", "]", "]", "r", "}", "m", "z"}},
	{"lag", []string{"p", "p", "p", "}"}},
	{"checked", []string{"5", "G"}},
	{"findings", []string{"5"}},
	{"promises", []string{"7"}},
	{"subjects", []string{"7", "enter"}},
	{"books", []string{"7", "tab"}},
	{"events", []string{"7", "tab", "tab"}},
	{"save", []string{"5", "enter", "w"}},
	{"help", []string{"?"}},
	{"start", nil},
}

func eachScene(t *testing.T, width, height int, visit func(t *testing.T, name string, d *driver)) {
	for i, scene := range scenes {
		if testing.Short() && i%8 != 0 {
			continue
		}
		name := fmt.Sprintf("%s-%dx%d", scene.name, width, height)
		t.Run(name, func(t *testing.T) {
			if scene.keys != nil {
				visit(t, name, openSample(t, "demo", width, height).press(scene.keys...))
				return
			}
			d := newDriver(t, nil, width, height)
			d.start = start.New([]start.Offer{
				start.Demo(),
				{File: "broker-a.pcap", About: "2026-03-01 03:12  1.20 GB"},
				{Interface: "any", About: "all interfaces"},
				{Interface: "eth0", About: "10.0.0.21"},
			})
			d.refresh()
			visit(t, name, d)
		})
	}
}

func expectRecorded(t *testing.T, name string, d *driver) {
	path := filepath.Join("testdata", name+".txt")
	if *update {
		clitest.Check(t, os.WriteFile(path, []byte(d.text()), 0o644))
	}
	want, err := os.ReadFile(path)
	clitest.Check(t, err)
	if d.text() != string(want) {
		t.Errorf("got:\n%s\nwant:\n%s\nIf the change is meant, run: go test ./tui -update", d.text(), want)
	}
}

func TestScreensAreAsRecorded(t *testing.T) {
	eachScene(t, 80, 24, expectRecorded)
	eachScene(t, 120, 30, expectRecorded)
	eachScene(t, 160, 48, expectRecorded)
}
