package textfmt

import "testing"

func TestNoPieceOfACellIsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1":          "'=1+1",
		"a;=1+1;@b; +c": "a;'=1+1;'@b;' +c",
		`a;"=1+1"`:      `a;'"=1+1"`,
		"a;-b;＝c":       "a;'-b;'＝c",
		"a\t=1\r\n=2":   `a\t=1\r\n=2`,
		"-2.5":          "-2.5",
		"a;-":           "a;'-",
		"[1,-2]":        "[1,-2]",
		"a=b;c-d@e;":    "a=b;c-d@e;",
	} {
		got := string(AppendCell([]byte("=x;"), text, SplitsCSV))
		if got != "=x;"+want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	got := string(AppendCell(nil, "a,=b;=c", SplitsTSV))
	if got != "a,'=b;'=c" {
		t.Errorf("between tabs it is %q", got)
	}
}
