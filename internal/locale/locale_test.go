package locale

import (
	"strings"
	"testing"
)

func TestTheLocaleChoosesTheLanguage(t *testing.T) {
	for settings, want := range map[string]bool{
		"":                                    false,
		"LANG=zh_CN.UTF-8":                    true,
		"LANG=zh_CN.gbk":                      true,
		"LANG=zh_TW.Big5":                     false,
		"LANG=zh_CN.UTF-8 LC_ALL=C":           false,
		"LANG=zh_CN.UTF-8 LC_MESSAGES=en_US":  false,
		"LANG=en_US.UTF-8 LC_MESSAGES=zh_CN":  true,
		"LANG=en_US.UTF-8 LC_CTYPE=zh_CN.GBK": false,
	} {
		environment := map[string]string{}
		for setting := range strings.FieldsSeq(settings) {
			name, value, _ := strings.Cut(setting, "=")
			environment[name] = value
		}
		if WantsChinese(func(name string) string { return environment[name] }) != want {
			t.Errorf("%q: Chinese should be %v", settings, want)
		}
	}
}

func TestACharacterMayBeSplitBetweenWrites(t *testing.T) {
	var out strings.Builder
	writer := GBK.Writer(&out)
	for _, part := range []string{"a主题░"[:3], "a主题░"[3:]} {
		writer.Write([]byte(part))
	}
	if out.String() != "a\xd6\xf7\xcc\xe2." {
		t.Errorf("got %q", out.String())
	}
}

func TestAnArgumentIsReadInTheLocalesCharset(t *testing.T) {
	if GBK.Typed("\xd6\xf7\xcc\xe2") != "主题" || GBK.Typed("主题") != "主题" || UTF8.Typed("\xd6") != "\xd6" {
		t.Error("an argument was misread")
	}
}
