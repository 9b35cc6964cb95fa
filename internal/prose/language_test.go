package prose

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"testing"
)

var translated = &Language{Tag: "zh-CN", Translations: map[Format]string{
	"%d {send|sends} to %s failed.": "发往 %[2]s 的 %[1]d 次发送失败。",
	"the slave":                     "从节点",
	"{#series}%s, %s":               "%s、%s",
	"%s and %s":                     "%s 和 %s",
	"cannot read %q: %w":            "无法读取 %q：%w",
	"no such file or directory":     "文件或目录不存在",
}}

func TestATranslationTakesItsArgumentsInItsLanguage(t *testing.T) {
	const failed = "%d {send|sends} to %s failed."
	for want, got := range map[string]string{
		"发往 a、b 和 c 的 1,200 次发送失败。":   translated.Sprintf(failed, uint32(1200), ListOf("a", "b", "c")),
		"发往从节点的 1 次发送失败。":             translated.Sprintf(failed, 1, Textf("the slave")),
		"1 send to the slave failed.": English.Sprintf(failed, 1, Textf("the slave")),
		"2 queues have none":          translated.Sprintf("%d {queue has|queues have} none", 2),
		"open {a}":                    translated.Word("{#state}open %{a}"),
		"一。二。Three. Four.":            Join("一。", "二。", "Three.", "", "Four."),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnErrorIsEnglishUntilItIsShown(t *testing.T) {
	_, cause := os.Open("absent")
	err := fmt.Errorf("-r: %w", errors.Join(Errorf("cannot read %q: %w", "a", cause)))
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != `-r: cannot read "a": `+cause.Error() {
		t.Errorf("got %v", err)
	}
	if got := translated.Sprintf("%s", err); got != `-r: 无法读取 "a"：absent: 文件或目录不存在` {
		t.Errorf("got %q", got)
	}
}
