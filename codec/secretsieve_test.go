package codec

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// checkSieves compares the search behind the sieves with the search of everything.
func checkSieves(t *testing.T, name, value string) {
	t.Helper()
	properties := "TAGS\x01a\x02" + name + "\x01" + value
	for _, properties := range []string{properties, properties + "\x02WAIT\x01true", name + "\x01" + value} {
		if len(appendPropertySecrets(nil, []byte(properties))) == 0 {
			continue
		}
		const before = "what comes before in a frame"
		if !mayHaveSecretProperty([]byte(before+properties), len(before)) {
			t.Errorf("%q was cleared", properties)
		}
		quoted, _ := json.Marshal(properties)
		if !mayHaveEscapedSecretProperty(append([]byte(before), quoted[1:len(quoted)-1]...), len(before)) {
			t.Errorf("%s was cleared", quoted)
		}
	}
	for _, encoding := range []Encoding{JSON, Binary} {
		var c Command
		draft := Draft{Encoding: encoding, Code: SendMessageV2, Ext: map[string]string{"a": "checkout", name: value}}
		if c.Decode(draft.Encode()) != nil {
			continue
		}
		var want []Span
		for i := range c.ext {
			want = c.appendSecretsOfField(want, &c.ext[i], false)
		}
		if got := c.appendSecretFields(nil, c.ext); !slices.Equal(got, want) {
			t.Errorf("%q = %q in %v: got %v, want %v", name, value, encoding, got, want)
		}
	}
}

func TestEverySpellingOfASecretNamePassesTheSieves(t *testing.T) {
	for _, name := range secretNames {
		for _, spelling := range spellings(name) {
			for _, written := range []string{spelling, strings.ToUpper(spelling), "x." + spelling} {
				if !IsSecretName([]byte(written)) {
					t.Errorf("%s is not masked", written)
				}
				for size := range 9 { // to put the name at each place in a word
					checkSieves(t, written, strings.Repeat("v", size+1))
				}
			}
		}
	}
}

func FuzzSieves(f *testing.F) {
	f.Add("user.name", "ann")
	f.Add("callback", "s://u@h")
	f.Add("context", `{"jwt":1}`)
	f.Add("a", "key"+traceGroupEnding)
	f.Add("i", "pwd\x01x")
	f.Fuzz(checkSieves)
}
