package textfmt

import "testing"

func TestNoCutFallsInANumber(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{text: "10.20.0.10", width: 10, want: "10.20.0.10"},
		{text: "to 10.20.0.10:9876", width: 13, want: "to …"},
		{text: "to [fd00::ab:12]:9876", width: 13, want: "to …"},
		{text: "order-1028 65 B", width: 9, want: "order-…"},
		{text: "a decade ago", width: 7, want: "a deca…"},
		{text: "龙井茶叶", width: 6, want: "龙井…"},
	} {
		if got := Clip(c.text, c.width); got != c.want {
			t.Errorf("%q in %d: got %q, want %q", c.text, c.width, got, c.want)
		}
	}
}
