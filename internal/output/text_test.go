package output

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"rmqsniff/codec"
)

func TestWhatCouldDriveATerminalIsWrittenOut(t *testing.T) {
	for text, want := range map[string]string{
		"龙井茶 café":         "龙井茶 café",
		"a\r\n\tb":         `a\r\n\tb`,
		"\x1b]0;x\a\x7f":   `\x1b]0;x\x07\x7f`,
		"\u009b\u202e":     `\u009b\u202e`,
		"\xff\xe9\xbe":     `\xff\xe9\xbe`,
		"\U000e0041\u2028": `\U000e0041\u2028`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := EscapeLines("a\x1b\nb"); got != "a\\x1b\nb" {
		t.Errorf("got %q", got)
	}
}

func TestCSVCellIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"orders": "orders", "": "", "-1": "-1", "-0.25": "-0.25", `a,"b"`: `"a,""b"""`, "a;b": `"a;b"`, "\t=1": `\t=1`,
		"=1+1": `"'=1+1"`, " =1": `"' =1"`, "+1": `"'+1"`, "-1+2": `"'-1+2"`, "@SUM(A1)": `"'@SUM(A1)"`, "＝1": `"'＝1"`,
	} {
		if got := string(AppendCSV([]byte("x,"), text)); got != "x,"+want {
			t.Errorf("%q became %s, want x,%s", text, got, want)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"a\"b\\", "\x1b[2J\x00", "龙\xe4\xba", "\u202e\U000e0041😀", "=1,\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, cell := string(AppendJSON(nil, text)), string(AppendCSV(nil, text))
		for _, shown := range []string{Escape(text), quoted, cell} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsGraphic(r) }) {
				t.Errorf("%q is shown as %q", text, shown)
			}
		}
		var back string
		if err := json.Unmarshal([]byte(quoted), &back); err != nil || back != string([]rune(text)) {
			t.Errorf("%s reads back as %q, %v", quoted, back, err)
		}
		row, err := csv.NewReader(strings.NewReader("a," + cell + ",b")).Read()
		if err != nil || len(row) != 3 || row[1] != Escape(text) && row[1] != "'"+Escape(text) {
			t.Errorf("%s reads back as %q, %v", cell, row, err)
		}
	})
}

func TestStructuredBodyBecomesStandardJSON(t *testing.T) {
	for body, want := range map[string]string{
		`{0:"a",'b':[true,null,1.5]}`: `{"0":"a","b":[true,null,1.5]}`,
		`{"t":{{"queueId":1}:7}}`:     `{"t":[{"key":{"queueId":1},"value":7}]}`,
		`[007]`:                       `["007"]`,
	} {
		v, err := codec.ParseJSON([]byte(body))
		if got := string(AppendValue(nil, v)); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestHeadKeepsCharactersWhole(t *testing.T) {
	for limit, want := range []string{"", "a", "a", "a", "a龙", "a龙", "a龙", "a龙井", "a龙井"} {
		if got := Head("a龙井", limit); got != want {
			t.Errorf("%d bytes are %q, want %q", limit, got, want)
		}
	}
}

func TestTextIsToldFromBinary(t *testing.T) {
	for b, want := range map[string]bool{"龙井\n": true, "KEYS\x01order-1\x02": true, "\x00\x00\x00\x05a": false, "caf\xe9": false} {
		if IsText([]byte(b)) != want {
			t.Errorf("%q is text: %t", b, !want)
		}
	}
}

func TestHexLineHasItsBytesWhereHexColumnsSays(t *testing.T) {
	line := string(AppendHexLine(nil, []byte("0123\x1bAz"), 4, 4))
	digits, character := HexColumns(1, 4)
	if line != "000004  1b 41 7a     .Az" || line[digits:digits+2] != "41" || line[character] != 'A' {
		t.Errorf("got %q, with the second byte at %d and %d", line, digits, character)
	}
}
