package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func reportOf(t *testing.T, args ...string) string {
	t.Helper()
	return clitest.Run(t, "", clitest.Binary(t), append([]string{"report", "-o", "-"}, args...)...)
}

func TestReportHasEveryPartAndLoadsNothing(t *testing.T) {
	text := reportOf(t, "--demo")
	for _, words := range []string{
		"<h1>Found 2 errors and 1 warning", "subscription-mismatch", "dead-letter", "slow-response", "Timeline",
		"The story of a message", "order-1007", "What the traffic shows", "Who talks to whom", "The slowest exchanges", "Checked, no problem",
	} {
		if !strings.Contains(text, words) {
			t.Errorf("the page lacks %q", words)
		}
	}
	if load := regexp.MustCompile(`<script|src=|href="[^#]|url\(|@import|ZgotmplZ`).FindString(text); load != "" {
		t.Errorf("the page has %s", load)
	}
}

func TestReportShowsBodiesOnlyWhenAsked(t *testing.T) {
	const inBody = "café crème"
	if strings.Contains(reportOf(t, "--demo"), inBody) || !strings.Contains(reportOf(t, "--demo", "--bodies"), inBody) {
		t.Error("the body does not follow --bodies")
	}
}

func TestReportOverwritesNoCaptureWhateverItsName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "broker.html")
	clitest.Check(t, os.Rename(wiretest.New().File(t), path))
	for _, source := range []string{path, "--demo"} {
		p := clitest.Start(t, clitest.Binary(t), "report", source, "-o", path)
		p.Exits(exitUsage)
		p.Says("would overwrite")
	}
}

func TestReportOverwritesNoOtherInputOrOutput(t *testing.T) {
	packets, err := os.ReadFile(wiretest.Sample("demo"))
	clitest.Check(t, err)
	ring, folder := t.TempDir(), t.TempDir()
	inRing, names := filepath.Join(ring, "dump0"), filepath.Join(folder, "names")
	inputs := map[string]string{inRing: string(packets), names: "10.20.1.1 checkout\n"}
	for path, content := range inputs {
		clitest.Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	for _, args := range [][]string{
		{"report", ring, "-o", inRing},
		{"report", "--demo", "--names", names, "-o", names},
		{"report", "--demo", "-o", folder + "/page", "-w", folder + "/./page"},
	} {
		clitest.Start(t, clitest.Binary(t), args...).Exits(exitUsage)
	}
	for path, content := range inputs {
		left, err := os.ReadFile(path)
		if err != nil || string(left) != content {
			t.Errorf("%s was changed (%v)", path, err)
		}
	}
}

func TestReportTellsStoriesAsFarAsItsCountReaches(t *testing.T) {
	text := reportOf(t, "--demo", "-c", "400")
	if !strings.Contains(text, "The story of a message") || !strings.Contains(text, "frame 384") {
		t.Error("the page lacks the story")
	}
	if strings.Contains(text, "frame 435") {
		t.Error("the story goes on past the count")
	}
}

func TestReportGivesNoVerdictOnWhatItDidNotRead(t *testing.T) {
	p := clitest.Start(t, clitest.Binary(t), "report", "--demo", "-o", "-", "-w", filepath.Join(t.TempDir(), "missing", "x"))
	p.Exits(exitInput)
	if p.Stdout.String() != "" {
		t.Errorf("got %.300s", &p.Stdout)
	}
}

// markupEverywhere is a capture with that many findings, whose names and remarks are all markup.
func markupEverywhere(findings int) *wiretest.Capture {
	const markup = `"'></pre></svg></title><b id=planted>x</b><script>document.title="ran"</script>`
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(findings) {
		conn.Client.Send(wiretest.Request(codec.SendMessage, i, "topic", fmt.Sprint(markup, i), "producerGroup", markup, "bname", markup))
		conn.Server.Send(wiretest.WithRemark(wiretest.Response(codec.MessageIllegal, i), markup))
	}
	return c
}

func TestReportOpensInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	clitest.Need(t, "chromium")
	folder := t.TempDir()
	path := filepath.Join(folder, "report.html")
	clitest.Check(t, os.WriteFile(path, []byte(reportOf(t, markupEverywhere(800).File(t))), 0o600))
	// Chromium's sandbox does not start as root, or in most containers. The page is our own.
	shown := clitest.Run(t, "", "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+folder, "--dump-dom", "file://"+path)
	if !strings.Contains(shown, "<h1>Found 800 errors</h1>") || strings.Count(shown, "<article") != 1 {
		t.Errorf("Chromium shows:\n%.3000s", shown)
	}
	if strings.Contains(shown, `<b id="planted">`) || strings.Contains(shown, "<script") || !strings.Contains(shown, "&lt;b id=planted&gt;") {
		t.Error("text from the wire did not stay text")
	}
}
