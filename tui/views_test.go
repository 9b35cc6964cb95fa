package tui

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestEnterLeadsToFramesAndEscLeadsBack(t *testing.T) {
	skipIfShort(t)
	for filter, keys := range map[string][]string{
		`"0A14`:                           {"2", "j", "j"},
		"frame in {187 188 189":           {"2", "f", "order-1007", "enter", "t", "j"},
		"conn == 3":                       {"3", "j", "j"},
		"request_name == SEND_MESSAGE_V2": {"4", "j", "j"},
		"!topic":                          {"4", "b", "j", "j"},
		"(send || group == billing) && topic == orders && queue_id == 0": {"6", "tab", "enter"},
		"group == billing && (action == send_back":                       {"5", "j"},
	} {
		d := openSample(t, "demo", 160, 48).press(keys...)
		before := d.text()
		if d.press("enter").shows("/ "+filter, " of 385 exchanges").lacks(" 0 of 385").press("j", "enter", "esc", "esc"); d.text() != before {
			t.Errorf("after %v, Esc led to:\n%s\nand not to:\n%s", keys, d.text(), before)
		}
	}
}

func TestAFindingLeadsToAllItsEvidence(t *testing.T) {
	skipIfShort(t)
	var paths []string
	for _, name := range wiretest.Samples() {
		paths = append(paths, wiretest.Sample(name))
	}
	expectEvidence(t, paths)
}

func TestAFindingLeadsToAllItsEvidenceInEveryIncident(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads every incident")
	}
	paths, _ := filepath.Glob(filepath.Join(wiretest.External(t, "captures/incidents"), "*.pcap.gz"))
	expectEvidence(t, paths)
}

func TestMessagesAreThoseOfTheRecording(t *testing.T) {
	all, tagged := 0, 0
	for _, f := range wiretest.Frames(t, "demo") {
		for _, m := range f.Messages {
			if all++; m.Tags == "paid" {
				tagged++
			}
		}
	}
	openSample(t, "demo", 160, 48).press("2").filter("message.tags == paid").shows(fmt.Sprint(" ", tagged, " of ", all, " messages"))
}

func (d *driver) saveAs(path string) *driver { return d.press("w", "ctrl+u", path, "enter") }

func TestSaving(t *testing.T) {
	t.Chdir(t.TempDir())
	input := fiveSends().File(t)
	d := open(t, capture.Input{Name: input}, 160, 48).filter("status == error").saveAs("out.pcapng").shows("saved ", " to out.pcapng")
	open(t, capture.Input{Name: "out.pcapng"}, 160, 48).shows(" 1 exchange\n", "an excerpt").selects("key-1", "SYSTEM_BUSY")

	d.press("w", "ctrl+u", "out.pcapng", "tab", "enter").shows("saved 2 records to out.json")
	written, _ := os.ReadFile("out.json")
	var response struct{ Frame, Code int }
	if _, second, _ := strings.Cut(string(written), "\n"); json.Unmarshal([]byte(second), &response) != nil || response.Frame != 4 || response.Code != 2 {
		t.Errorf("wrote %s", written)
	}

	d.press("2").saveAs("out.json").shows("exists. Overwrite it?").press("enter", "n").shows("Save to: out.json")
	if now, _ := os.ReadFile("out.json"); string(now) != string(written) {
		t.Error("the file was overwritten without a yes")
	}
	d.press("enter", "y").shows("saved 1 message to out.json")

	d.saveAs(input).shows("that is the capture being read").press("esc")
	d.saveAs("no/such.pcap").shows("there is no folder no").press("esc")
	d.press("1", "esc").saveAs("all.pcap").shows(fmt.Sprint("saved ", len(fiveSends().Packets)-1, " packets")) // all but the ARP packet
}

func TestSavedCredentialsAreWarnedOf(t *testing.T) {
	t.Chdir(t.TempDir())
	d := openSample(t, "secrets", 160, 48).saveAs("a.json").lacks("credentials").saveAs("a.pcapng").shows("holds credentials")
	d.closeBrowser()
	clitest.Check(t, d.failure)
	if !strings.Contains(strings.Join(d.notes, "\n"), "hold credentials") {
		t.Errorf("at the end it said %q", d.notes)
	}
}

func TestTheStartScreenOpensWhatIsChosen(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string][]byte{"good.pcap1": fiveSends().Bytes(), "notes.txt": nil, "empty.pcapng": nil} {
		clitest.Check(t, os.WriteFile(name, content, 0o600))
	}
	d := newDriver(t, nil, 80, 24)
	d.config.Open = func(_, file string) (*query.Session, error) {
		source, err := capture.Open(capture.Input{Name: file})
		if err != nil {
			return nil, err
		}
		return query.Start(source, query.Config{Name: file}), nil
	}
	d.lacks("notes.txt").clickOn("empty.pcapng").press("enter").shows("✗ empty.pcapng: ").clickOn("good.pcap1").press("enter").shows("5 exchanges")
}

func TestACaptureWithoutRocketMQSaysWhatItHolds(t *testing.T) {
	c := wiretest.New()
	c.Dial(wiretest.Client, "10.0.0.5:80").Client.Write([]byte("GET / HTTP/1.1\r\n\r\n"))
	d := openBuilt(t, c, 80, 24)
	for _, tab := range "1234" {
		d.press(string(tab)).shows("no RocketMQ traffic", "http")
	}
}

func TestAFindingsFilterStaysWithItsEvidence(t *testing.T) {
	d := openSample(t, "demo", 160, 48).filter("topic == stock").press("5", "enter").shows("/ heartbeat")
	d.press("2").shows("/ topic == stock").press("3", "j", "enter", "2").shows("/ topic == stock && conn == ")
}

func TestCancellingLeavesOneWhereOneWas(t *testing.T) {
	d := openSample(t, "demo", 160, 48).press("5")
	before := d.text()
	if d.press("/", "310", "esc", "c", "space", "esc"); d.text() != before {
		t.Errorf("got:\n%s", d.text())
	}
}

func TestARowThatOnlyNamesAMessageCanBeTraced(t *testing.T) {
	d := openSample(t, "demo", 160, 48).press("t").shows("no message to trace")
	d.press("5", "j", "enter", "t").shows("order-1007", "sent to orders", "%DLQ%billing")
}

func TestAStuckQueueLeadsToTheMessageThatHoldsIt(t *testing.T) {
	d := open(t, capture.Input{Name: wiretest.External(t, "captures/incidents/queue-stuck.pcap.gz")}, 160, 48)
	d.press("5", "enter").shows("group == billing").selects("PULL_MESSAGE", " q2 ").press("t").shows("order-1042", "still commits offset 10", "holds the queue back")
}

// expectEvidence goes from each finding to its frames, and there to each record that it cites.
func expectEvidence(t *testing.T, paths []string) {
	found := 0
	for _, path := range paths {
		d := open(t, capture.Input{Name: path}, 80, 24).press("5")
		for _, f := range d.session.Diagnosis().Findings {
			d.press("enter")
			for _, number := range f.Evidence {
				d.press(fmt.Sprint(":", number), "enter").lacks("is not among these rows")
			}
			d.press("esc", "j")
			found++
		}
		d.closeBrowser()
	}
	if found < 5 {
		t.Errorf("only %d findings were tried", found)
	}
}

func TestTheVerdictStandsUnderFindingsThatAreOnlyNotices(t *testing.T) {
	path := wiretest.External(t, "captures/healthy/tls-mixed.pcap.gz")
	open(t, capture.Input{Name: path}, 160, 48).press("5").shows("encrypted", "too short to judge consumers")
}
