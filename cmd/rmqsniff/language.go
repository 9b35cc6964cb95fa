package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rmqsniff/internal/locale"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/prose/chinese"
	"rmqsniff/internal/run"
)

// language is the flag --lang. It is empty unless that is given.
type language string

const (
	inEnglish language = "en"
	inChinese language = "zh"
)

func (l *language) Type() string   { return "LANG" }
func (l *language) String() string { return string(*l) }

// Set also takes a locale's name, such as zh_CN.UTF-8 or en-US.
func (l *language) Set(text string) error {
	name := strings.ToLower(text)
	end := strings.IndexAny(name, "_-.")
	if end >= 0 {
		name = name[:end]
	}
	asked := language(name)
	if asked != inEnglish && asked != inChinese {
		return prose.Errorf("use en for English, or zh for Simplified Chinese")
	}
	*l = asked
	return nil
}

// chooseLanguage takes the language from --lang, or else from the locale. It runs before the
// flags are parsed, as the commands' help and the mistakes in other flags are written in it.
func chooseLanguage(args []string) {
	chosen := inEnglish
	if locale.WantsChinese(os.Getenv) {
		chosen = inChinese
	}
	for i, arg := range args {
		if arg == "--" {
			break
		}
		name, value, hasValue := strings.Cut(arg, "=")
		if !hasValue && i+1 < len(args) {
			value = args[i+1]
		}
		if name == "--lang" {
			_ = chosen.Set(value) // the command reports a wrong one
		}
	}
	if chosen == inChinese {
		catalogue := chinese.Language()
		prose.Use(catalogue, catalogue)
	}
}

// addLanguage gives all commands --lang, and keeps the locale out of what programs read.
func addLanguage(root *cobra.Command) {
	var asked language
	root.PersistentFlags().Var(&asked, "lang", prose.Sprintf("write text for people in `LANG`: en or zh (default: the locale's)"))
	complete(root, "lang", func() []string { return []string{string(inEnglish), string(inChinese)} })
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if !printsForPrograms(cmd) {
			return
		}
		run.KeepUTF8()
		if asked == "" {
			prose.Use(prose.English, prose.Notes())
		}
	}
}

// printsForPrograms reports whether the output is JSON, CSV or fields, which do not change with the locale.
func printsForPrograms(cmd *cobra.Command) bool {
	format := cmd.Flags().Lookup("format")
	if format != nil && format.Changed {
		return format.Value.String() != "text"
	}
	return cmd.Flags().Changed("field")
}
