package main

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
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

// pagesOf returns the manual's pages by their paths.
func pagesOf(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "samples/*.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			name := strings.TrimPrefix(filepath.ToSlash(path), "../../")
			pages[name] = readPage(t, name)
		}
	}
	return pages
}

// runAsReader runs a page's commands in its language, and returns all that they print.
func runAsReader(t *testing.T, page, commands string) string {
	locale := "C"
	if strings.Contains(page, "zh-CN") {
		locale = "zh_CN.UTF-8"
	}
	return clitest.Run(t, "", "sh", "-ec", "exec 2>&1\nexport LC_ALL="+locale+" TZ=UTC\n"+commands)
}

// checkQuoted fails unless each line of a page's excerpt was printed. Lines may be wrapped elsewhere.
func checkQuoted(t *testing.T, page, excerpt, printed string) {
	t.Helper()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for line := range strings.Lines(excerpt) {
		if !strings.Contains(squeeze(printed), squeeze(strings.ReplaceAll(line, "…", ""))) {
			t.Errorf("%s quotes what is not printed: %s", page, line)
		}
	}
}

func TestWalkThroughShowsWhatItsCommandsPrint(t *testing.T) {
	pages := pagesOf(t)
	step := regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")
	for _, page := range []string{"docs/walkthrough.md", "docs/walkthrough.zh-CN.md"} {
		enterCheckout(t)
		steps := step.FindAllStringSubmatch(pages[page], -1)
		if len(steps) != 5 {
			t.Fatalf("found %d steps", len(steps))
		}
		for _, step := range steps {
			checkQuoted(t, page, step[2], runAsReader(t, page, step[1]))
		}
	}
}

func TestREADMEsShowWhatTheDoctorPrints(t *testing.T) {
	pages := pagesOf(t)
	enterCheckout(t)
	for _, page := range []string{"README.md", "README.zh-CN.md"} {
		excerpt := regexp.MustCompile("(?s)```text\n(.*?)```").FindStringSubmatch(pages[page])[1]
		checkQuoted(t, page, excerpt, runAsReader(t, page, "rmqsniff doctor --demo"))
	}
}

// commandsOf returns a page's plain commands of ours, from its blocks and from the last column of its tables.
func commandsOf(text string) []string {
	lines := regexp.MustCompile("(?m)\\| `([^`]*)` \\|$").ReplaceAllString(text, "\n```sh\n$1\n```")
	var commands []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(lines, -1) {
		for _, match := range regexp.MustCompile(`(?m)^(?:sudo )?(rmqsniff [^|\n]*)$`).FindAllStringSubmatch(block[1], -1) {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// The commands on the demo and on the samples are run. Those that need a network or the reader's files only have their flags checked.
func TestCommandsOfTheManualRun(t *testing.T) {
	pages := pagesOf(t)
	hasOwnInput := regexp.MustCompile(` --demo| samples/| --explain`)
	for page, text := range pages {
		isTestedElsewhere := strings.Contains(page, "recipes") || strings.Contains(page, "walkthrough")
		if isTestedElsewhere {
			continue
		}
		enterCheckout(t)
		found := commandsOf(text)
		if len(found) == 0 && strings.Contains(page, "zh-CN") && !strings.Contains(page, "rules") {
			t.Errorf("%s has no command", page)
		}
		for _, line := range found {
			servesUntilStopped := strings.Contains(line, " monitor") || strings.Contains(line, "--listen")
			if !hasOwnInput.MatchString(line) || servesUntilStopped {
				line, _, _ = strings.Cut(line, " #")
				line += " --help"
			}
			if runAsReader(t, page, line) == "" && !strings.Contains(line, " -o ") {
				t.Errorf("%s: %s prints nothing", page, line)
			}
		}
	}
}

// anchorsOf returns those of a page's headings, as GitHub makes them.
func anchorsOf(text string) []string {
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	pages := pagesOf(t)
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			_, err := os.Stat("../../" + target)
			if err != nil || anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
