package tui

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/simplifiedchinese"

	"rmqsniff/internal/locale"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/prose/chinese"
	"rmqsniff/internal/testkit/clitest"
)

var han = regexp.MustCompile(`\p{Han}+`)

func speakChinese(t *testing.T) {
	language := chinese.Language()
	prose.Use(language, language)
	t.Cleanup(func() { prose.Use(prose.English, prose.English) })
}

// expectFitsOnGBK uses that a character takes as many cells of such a terminal as it has bytes.
func (d *driver) expectFitsOnGBK() {
	d.t.Helper()
	wanted := han.FindAllString(d.text(), -1)
	d.terminal.Charset = locale.GBK
	screen := ansi.Strip(d.View())
	if strings.Join(han.FindAllString(screen, -1), "") != strings.Join(wanted, "") {
		d.t.Errorf("characters are lost:\n%s", screen)
	}
	for line := range strings.SplitSeq(screen, "\n") {
		encoded, err := simplifiedchinese.GBK.NewEncoder().String(line)
		if err != nil || len(encoded) != d.area.Width {
			d.t.Errorf("%q takes %d cells: %v", line, len(encoded), err)
		}
	}
}

func TestChineseScreensAreAsRecorded(t *testing.T) {
	speakChinese(t)
	eachScene(t, 80, 24, func(t *testing.T, name string, d *driver) {
		expectRecorded(t, filepath.Join("zh", name), d)
	})
}

func TestChineseScreensFitExactly(t *testing.T) {
	speakChinese(t)
	check := func(_ *testing.T, _ string, d *driver) {
		d.expectSound()
		d.expectFitsOnGBK()
	}
	eachScene(t, 80, 24, check)
	eachScene(t, 120, 30, check)
}

func TestAnyKeysAtAnySizeInChinese(t *testing.T) {
	speakChinese(t)
	openBuilt(t, hostile(), 80, 24).monkey(0, 300)
}

func TestATableIsSortedByAHeadingInEitherLanguage(t *testing.T) {
	speakChinese(t)
	d := openSample(t, "demo", 120, 30)
	d.press("4", "S", "错误", "enter").shows("错误▾")
	d.press("S", "max", "enter").shows("最大▾")
}

// savedViews returns what is saved of the views whose rows are worded by the browser itself.
func savedViews(t *testing.T) map[string]string {
	saved := map[string]string{}
	d := openSample(t, "demo", 120, 30)
	save := func(name string, keys ...string) {
		path := filepath.Join(t.TempDir(), name)
		d.reset().press(keys...).press("w", "ctrl+u", path, "enter")
		file, err := os.ReadFile(path)
		clitest.Check(t, err)
		saved[name] = string(file)
	}
	save("commands.json", "1")
	save("commands.csv", "1")
	save("messages.json", "2")

	save("stats.csv", "4")
	save("ladder.csv", "6", "L")
	save("servers.csv", "6", "tab", "tab")
	return saved
}

func TestWhatIsSavedDoesNotChangeWithTheLanguage(t *testing.T) {
	english := savedViews(t)
	speakChinese(t)
	for name, file := range savedViews(t) {
		wanted := strings.Split(english[name], "\n")
		for i, line := range strings.Split(file, "\n") {
			if line != wanted[i] {
				t.Errorf("%s has\n%s\nin place of\n%s", name, line, wanted[i])
				break
			}
		}
	}
}
