package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// enterCheckout moves to an empty folder with the samples in it, and puts the program on the path.
func enterCheckout(t *testing.T) {
	clitest.Need(t, "sh")
	t.Setenv("PATH", filepath.Dir(clitest.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Chdir(t.TempDir())
	clitest.Check(t, os.Symlink(filepath.Dir(wiretest.Sample("demo")), "samples"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestWalkThroughShowsWhatItsCommandsPrint(t *testing.T) {
	pages := []string{readPage(t, "docs/walkthrough.md"), readPage(t, "docs/walkthrough.zh-CN.md")}
	step := regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")
	for _, page := range pages {
		enterCheckout(t)
		steps := step.FindAllStringSubmatch(page, -1)
		if len(steps) != 5 {
			t.Fatalf("found %d steps", len(steps))
		}
		for _, step := range steps {
			printed := oneLine(clitest.Run(t, "", "sh", "-ec", "exec 2>&1\n"+step[1]))
			for line := range strings.Lines(step[2]) {
				if quoted := oneLine(strings.ReplaceAll(line, "…", "")); !strings.Contains(printed, quoted) {
					t.Errorf("%sdoes not print %q", step[1], quoted)
				}
			}
		}
	}
}

func TestCommandsOfTheREADMEsRun(t *testing.T) {
	pages := []string{readPage(t, "README.md"), readPage(t, "README.zh-CN.md")}
	enterCheckout(t)
	for _, page := range pages {
		commands := regexp.MustCompile("(?m)\\| `(rmqsniff .*)` \\|$").FindAllStringSubmatch(page, -1)
		if len(commands) < 5 {
			t.Fatalf("found %d commands", len(commands))
		}
		for _, command := range commands {
			if clitest.Run(t, "", "sh", "-ec", "exec 2>&1\n"+command[1]) == "" {
				t.Errorf("%s prints nothing", command[1])
			}
		}
	}
}

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../README.zh-CN.md", "../../CHANGELOG.md", "../../samples/README.md") {
		text, err := os.ReadFile(page)
		clitest.Check(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
