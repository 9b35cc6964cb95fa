package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/prose"
)

// choice is a flag with one of a few values. An empty name is not on offer.
type choice struct {
	names []string
	index int
}

// tsharkTimes are tshark's names for the formats of -t.
var tsharkTimes = map[string]string{
	"a": "local", "ad": "local",
	"u": "utc", "ud": "utc",
	"r": "relative",
	"d": "delta", "dd": "delta",
	"e": "epoch",
}

func (c *choice) Type() string   { return "FORM" }
func (c *choice) String() string { return c.names[c.index] }
func (c *choice) list() string   { return strings.Join(c.offered(), ", ") }

func (c *choice) offered() []string {
	return slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return name == "" })
}

func (c *choice) Set(text string) error {
	text = strings.ToLower(text)
	for i, name := range c.names {
		matches := name == text || name == tsharkTimes[text]
		if matches && name != "" {
			c.index = i
			return nil
		}
	}
	return prose.Errorf("use one of: %s", c.list())
}

// size is a flag with a number of bytes, or 0 for the default.
type size int64

func (s *size) Type() string   { return "SIZE" }
func (s *size) String() string { return strconv.FormatInt(int64(*s), 10) }

func (s *size) Set(text string) error {
	n, err := filter.ParseSize(text)
	*s = size(n)
	return err
}

// seconds is a flag with a length of time, in which a bare number is seconds.
type seconds time.Duration

func (s *seconds) Type() string { return "TIME" }

func (s *seconds) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *seconds) Set(text string) error {
	_, err := strconv.ParseFloat(text, 64)
	if err == nil {
		text += "s"
	}
	length, err := time.ParseDuration(strings.Replace(text, "min", "m", 1))
	if err != nil || length < time.Millisecond {
		return prose.Errorf("expected a length of time from 1ms up, such as 30s or 5m")
	}
	*s = seconds(length)
	return nil
}

// withUnit is a length of time that must have its unit. RocketMQ's own settings are in
// milliseconds, and 500 taken as seconds would hide every slow answer.
type withUnit struct{ *seconds }

func (w withUnit) Set(text string) error {
	_, err := strconv.ParseFloat(text, 64)
	if err == nil {
		return prose.Errorf("give a unit, as in %sms or %ss", text, text)
	}
	return w.seconds.Set(text)
}
