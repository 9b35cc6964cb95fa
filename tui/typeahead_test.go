package tui

import (
	"strings"
	"testing"
	"time"

	"rmqsniff/tui/internal/terminal"
)

// typeAhead presses keys as a burst from a slow link does, with no time in between for anything to load.
func (d *driver) typeAhead(keys ...string) *driver {
	for _, key := range keys {
		for _, pressed := range terminal.Separate(keyMsg(key)) {
			d.typed.add(pressed)
		}
	}
	time.Sleep(5 * time.Millisecond) // the latest Update's time for waiting runs out
	d.takeTyped()
	return d
}

func TestKeysTypedAheadDoWhatTheyDoOneByOne(t *testing.T) {
	for _, keys := range []string{
		"/ 310 enter enter enter",
		"/ 310 enter j j enter enter j j C",
		"/ 310 enter ] ]",
		"/ topic==ord tab enter G",
		"e e enter",
		"c j space enter j",
		"L L j",
		"2 j j enter j enter",
		"2 j t j enter",
		"2 tab j j y",
		"f order-1028 enter t j",
		"4 B topic enter j enter",
		"3 j enter j",
		"4 j enter j",
		"5 j j enter enter enter",
		"6 j enter j",
	} {
		want := openSample(t, "demo", 140, 40).press(strings.Fields(keys)...).text()
		got := openSample(t, "demo", 140, 40).typeAhead(strings.Fields(keys)...).settle().text()
		if got != want {
			t.Errorf("%s typed ahead gives\n%s\nand one by one\n%s", keys, got, want)
		}
	}
}

func TestEscDropsKeysOnlyAfterALongWait(t *testing.T) {
	var typed typeahead
	typed.add(keyMsg("enter"))
	typed.add(keyMsg("esc"))
	if len(typed.waiting) != 2 {
		t.Errorf("it holds %v", typed.waiting)
	}
	typed.since = typed.since.Add(-2 * longWait)
	typed.add(keyMsg("esc"))
	if len(typed.waiting) != 0 {
		t.Errorf("it still holds %v", typed.waiting)
	}
}
