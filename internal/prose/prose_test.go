package prose

import (
	"fmt"
	"testing"
	"time"
)

func TestArgumentsAreWrittenByTheirType(t *testing.T) {
	const refused = "%d {send|sends} to {>topic|topics} %s {was|were} refused."
	for want, got := range map[string]string{
		"1 send to topics a and b was refused.":   Sprintf(refused, 1, ListOf("a", "b", "a", "")),
		"1,200 sends to topic a were refused.":    Sprintf(refused, int64(1200), ListOf("a")),
		"offset 1200 after 1.50 s, 2.00 kB, 90 %": Sprintf("offset %s after %s, %s, 90 %%", 1200, 1500*time.Millisecond, Size(2000)),
		"Proxy p is slow. Proxy p asks proxy p.":  Sprintf("%s is slow. %s asks %s.", Phrase("proxy p"), Phrase("proxy p"), Phrase("proxy p")),
		"1200 gaps":                               Sprintf("%n {gap|gaps}", 1200),
		"broker-a is slow.":                       Sprintf("%s is slow.", "broker-a"),
		"{a|b} %d stay as they are":               Sprintf("%s stay as they are", "{a|b} %d"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLongListsAreCut(t *testing.T) {
	for length, want := range map[int]string{
		0:              "",
		3:              "0, 1 and 2",
		6:              "0, 1, 2, 3, 4 and 5",
		7:              "0, 1, 2, 3, 4 and 2 more",
		MostListed + 1: "0, 1, 2, 3, 4 and many more",
	} {
		var list List
		for i := range length {
			list.Add(fmt.Sprint(i))
		}
		if list.String() != want {
			t.Errorf("%d names give %q, want %q", length, list, want)
		}
	}
}

func FuzzSprintf(f *testing.F) {
	f.Add("%d {send|sends} to {>topic|topics} %s, 5 %%", "orders")
	f.Fuzz(func(t *testing.T, format, name string) {
		Sprintf(Format(format), 2, name, Phrase(name))
		if got := Sprintf("<%s>", name); got != "<"+name+">" {
			t.Errorf("%q became %q", name, got)
		}
	})
}
