package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rmqsniff/internal/locale"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/prose/chinese"
)

var languageNames = []string{"en", "zh"}

// chooseLanguage takes the language from --lang, or else from the locale. It runs first, as the commands' help is written in it.
func chooseLanguage(args []string) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.ParseErrorsAllowlist.UnknownFlags = true
	set.BoolP("help", "h", false, "")
	asked := set.String("lang", "", "")
	_ = set.Parse(args) // the command reports what is wrong with them
	if *asked == "zh" || *asked != "en" && locale.WantsChinese(os.Getenv) {
		language := chinese.Language()
		prose.Use(language, language)
	}
}

// addLanguage gives all commands --lang.
func addLanguage(root *cobra.Command) {
	language := choice{names: languageNames}
	root.PersistentFlags().Var(&language, "lang", prose.Sprintf("write text for people in `LANG`: en or zh (default: the locale's)"))
	complete(root, "lang", language.offered)
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if printsForPrograms(cmd) && !cmd.Flags().Changed("lang") {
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
