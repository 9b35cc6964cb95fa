package main

import (
	"github.com/spf13/pflag"

	"rmqsniff/internal/prose"
)

// flagMistake puts an error of package pflag into words that can be translated.
func flagMistake(err error) error {
	switch err := err.(type) {
	case *pflag.NotExistError:
		if err.GetSpecifiedShortnames() != "" {
			return prose.Errorf("unknown shorthand flag: '%s' in -%s", err.GetSpecifiedName(), err.GetSpecifiedShortnames())
		}
		return prose.Errorf("unknown flag: --%s", err.GetSpecifiedName())
	case *pflag.ValueRequiredError:
		return prose.Errorf("flag needs an argument: %s", bothSpellings(err.GetFlag()))
	case *pflag.InvalidValueError:
		return prose.Errorf("invalid argument %q for %q flag: %w", err.GetValue(), bothSpellings(err.GetFlag()), valueMistake(err))
	case *pflag.InvalidSyntaxError:
		return prose.Errorf("bad flag syntax: %s", err.GetSpecifiedFlag())
	}
	return err
}

// valueMistake says what a flag expects, where Go's parsers only name themselves.
func valueMistake(err *pflag.InvalidValueError) error {
	switch err.GetFlag().Value.Type() {
	case "bool":
		return prose.Errorf("expected true, false or no value")
	case "int", "int64", "count":
		return prose.Errorf("expected a whole number")
	case "stringSlice":
		return prose.Errorf("expected names with commas between them")
	}
	return err.Unwrap()
}
