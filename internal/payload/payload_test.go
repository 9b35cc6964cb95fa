package payload

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/internal/textfmt"
)

// framed returns the messages of one frame.
func framed(payloads ...codec.Payload) []codec.Message {
	content := new(codec.Content)
	for _, p := range payloads {
		_ = content.Add(codec.Message{Topic: []byte("orders")}, p)
	}
	return content.Messages
}

func decode[B string | []byte](d *Decoder, body B) *Body {
	return new(d.Decode(&framed(codec.Payload{Bytes: []byte(body)})[0]))
}

func asJSON(b *Body) string {
	if !b.HasData() {
		return ""
	}
	return string(textfmt.AppendValue(nil, b.Data()))
}

func find(b *Body, path string) string {
	parts, exists := new(Finder).Find(b, Path(path))
	if !exists {
		return "no such path"
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, string(part.Text))
	}
	return strings.Join(texts, "|")
}

func TestBytesDecideTheFormat(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	for _, c := range []struct {
		body   string
		format Format
		data   string
	}{
		{body: "", format: Text},
		{body: "hello\tworld\n", format: Text},
		{body: "1234", format: Text},
		{body: `"only a string"`, format: Text},
		{body: "[INFO] started", format: Text},
		{body: "[INFO]", format: Text},
		{body: "{a=1, b=2}", format: Text},
		{body: `{"a":1`, format: Text},
		{body: "\x1b[31mred\x1b[0m and some more", format: Text},
		{body: "Pub\x01123\x02", format: Text},
		{body: " [1, 2]\n", format: JSON, data: `[1,2]`},
		{body: "\ufeff{\"a\":1}", format: JSON, data: `{"a":1}`},
		{body: `{1:"a",2:{"b":null}}`, format: JSON, data: `{"1":"a","2":{"b":null}}`},
		{body: `"{\"a\":1}"`, format: JSON, data: `"{\"a\":1}"`},
		{body: string(wiretest.Gzip(`{"a":1}`)), format: JSON, data: `{"a":1}`},
		{body: string(encoder.EncodeAll([]byte("hello"), nil)), format: Text},
		{body: "\x08\x96\x01", format: Protobuf, data: `{"1":150}`},
		{body: "\n\norder-1007", format: Protobuf, data: `{"1":"order-1007"}`},
		{body: "\xc1\xfa\xbe\xae", format: Binary},
		{body: "\x00\x00\x00\x00", format: Binary},
		{body: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", format: Binary},
	} {
		b := decode(nil, c.body)
		if b.Format != c.format || asJSON(b) != c.data || b.Err != nil {
			t.Errorf("%q: got %v %s %v, want %v %s", c.body, b.Format, asJSON(b), b.Err, c.format, c.data)
		}
	}
}

func TestCharsetIsOnlyForWhatIsNotUTF8(t *testing.T) {
	var d Decoder
	if d.SetCharset("klingon") == nil || d.SetCharset("GB2312") != nil {
		t.Fatal("the names of character sets are not told from others")
	}
	// The second byte of 淺 in GBK is a backslash.
	for _, body := range []string{"{\"a\":\"\xc1\xfa\xbe\xae\x9c\\\"}", `{"a":"龙井淺"}`, string(wiretest.Gzip("{\"a\":\"\xc1\xfa\xbe\xae\x9c\\\"}"))} {
		if got := find(decode(&d, body), "a"); got != "龙井淺" {
			t.Errorf("%q has %s", body, got)
		}
	}
	if b := decode(&d, "\xff\xfe\xc1"); b.Format != Binary {
		t.Errorf("what is no GBK is %v", b.Format)
	}
}

func TestPathFindsTheSameInTextAndInATree(t *testing.T) {
	const order = `{"id": 1234567890123456789, "Id": "x", "user.name": "ann", "user": {"city": "\u676d\u5dde", "vip": false}, "none": null, "empty": [],
		"lines": [{"sku": "a", "tags": [["p"], ["q", "r"]]}, {"sku": "b"}], "inner": "{\"deep\": \"[{\\\"n\\\": 1.50}]\"}", "\u9f99": ""}`
	inText := decode(nil, order)
	inTree := &Body{Format: Java, tree: inText.Data()}
	for path, want := range map[string]string{
		"id": "1234567890123456789", "Id": "x", "ID": "no such path", "i": "no such path", "id.more": "no such path", "id.": "no such path",
		"user.name": "ann", "user.city": "杭州", "user": `{"city":"杭州","vip":false}`, "user.vip": "false", "none": "null", "empty": "", "龙": "",
		"lines.sku": "a|b", "lines[].sku": "a|b", "lines[*].sku": "a|b", "lines[1].sku": "b", "lines[2].sku": "no such path",
		"lines.tags": "p|q|r", "lines[0].tags[1][0]": "q", "inner.deep.n": "1.50", "inner.deep[0].n": "1.50",
	} {
		if fromText, fromTree := find(inText, path), find(inTree, path); fromText != want || fromTree != want {
			t.Errorf("%s is %q in the text and %q in the tree, want %q", path, fromText, fromTree, want)
		}
	}
	if paths := Paths(inText.Data()); !slices.Contains(paths, "lines.sku") || !slices.Contains(paths, "inner.deep.n") {
		t.Errorf("the paths are %q", paths)
	}
}

func TestSearchSeesThroughEscapes(t *testing.T) {
	b := decode(nil, `{"inner": "{\"item\": \"\\u9f99\\u4e95\"}"}`)
	if !slices.ContainsFunc(slices.Collect(b.Texts()), func(text []byte) bool { return bytes.Contains(text, []byte(`"item": "龙井"`)) }) {
		t.Errorf("the texts are %q", slices.Collect(b.Texts()))
	}
}

func TestBodyPastALimitGetsAnError(t *testing.T) {
	deepProtobuf := "\x08\x01"
	for range 2 * codec.MaxDepth {
		deepProtobuf = string(bytesField(2, deepProtobuf))
	}
	for name, body := range map[string]string{
		"deep JSON":     strings.Repeat("[", 100_000),
		"many values":   "[" + strings.Repeat("0,", codec.MaxValues) + "0]",
		"deep protobuf": deepProtobuf,
		"bomb":          string(wiretest.Gzip(make([]byte, 33<<20))),
	} {
		b := decode(nil, body)
		if !errors.Is(b.Err, codec.ErrLimit) || b.HasData() {
			t.Errorf("%s: %v", name, b.Err)
		}
	}
}

func TestBombsShareTheLimitOfTheirFrame(t *testing.T) {
	bomb, small := codec.Payload{Bytes: wiretest.Gzip(make([]byte, 33<<20))}, codec.Payload{Bytes: wiretest.Gzip("a")}
	messages := framed(bomb, small, bomb, small)
	for i, isRead := range []bool{false, true, false, false} {
		if b := (*Decoder)(nil).Decode(&messages[i]); (b.Err == nil) != isRead {
			t.Errorf("message %d: %v", i, b.Err)
		}
	}
}

func TestCutBodyGivesItsTextButNoData(t *testing.T) {
	cut := framed(codec.Payload{Bytes: []byte(`{"cents":536,"item":"龙井`)[:25], Missing: 10})
	b := (*Decoder)(nil).Decode(&cut[0])
	if b.Err == nil || b.HasData() || string(b.Text) != `{"cents":536,"item":"龙` {
		t.Errorf("got %q, %v", b.Text, b.Err)
	}
}

// checkBody fails unless all that can be asked of a body ends, and agrees.
func checkBody(t *testing.T, b *Body) {
	written := asJSON(b)
	if written != "" && !json.Valid([]byte(written)) {
		t.Fatalf("its data is no JSON: %s", written)
	}
	for range b.Texts() {
	}
	for _, path := range Paths(b.Data()) {
		if inTree := find(&Body{tree: b.Data()}, path); find(b, path) != inTree {
			t.Fatalf("%s is %q, but %q in the tree", path, find(b, path), inTree)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,{"b":"\u9f99\""}],"c":"{\"d\":null}"}`, `{1:'a'}`, `"[true]"`, `[01]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		err := (&scanner{text: text}).check()
		if json.Valid(text) && errors.Is(err, errNotJSON) {
			t.Fatal("valid JSON is refused")
		}
		checkBody(t, decode(nil, text))
	})
}

func FuzzDecode(f *testing.F) {
	var d Decoder
	_ = d.SetCharset("gbk")
	for _, seed := range []string{string(wiretest.Gzip(`{"a":1}`)), "\xc1\xfa", "\x08\x01"} {
		f.Add([]byte(seed), 0)
	}
	f.Fuzz(func(t *testing.T, body []byte, missing int) {
		checkBody(t, new(d.Decode(&framed(codec.Payload{Bytes: body, Missing: missing % 2})[0])))
	})
}

func FuzzNumber(f *testing.F) {
	for _, pair := range [][2]string{{"536.30", "536.3"}, {"1234567890123456789", "1234567890123456788"}, {"-0", "0.0"}, {"1e2", "99.999"},
		{"-0.05", "-5e-2"}, {"007", ".5"}, {"-1.5", "-1.25"}, {"99999999999999999999", "1"}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		first, firstOK := ParseNumber([]byte(a))
		second, secondOK := ParseNumber([]byte(b))
		isModest := func(n Number) bool {
			return n.sign != 0 && n.magnitude > -1000 && n.magnitude < 1000 || n.sign == 0 && len(a+b) < 8
		}
		if !firstOK || !secondOK || !isModest(first) || !isModest(second) {
			return
		}
		exactFirst, _ := new(big.Rat).SetString(a)
		exactSecond, _ := new(big.Rat).SetString(b)
		if first.Compare(second) != exactFirst.Cmp(exactSecond) {
			t.Fatalf("%s against %s gives %d", a, b, first.Compare(second))
		}
		whole := new(big.Int).Quo(exactFirst.Num(), exactFirst.Denom())
		if whole.BitLen() < 63 && whole.Int64() != first.Whole() {
			t.Fatalf("the whole part of %s is %d", a, first.Whole())
		}
	})
}

func BenchmarkPathInJSON(b *testing.B) {
	line := `{"sku":"sku-77","title":"龙井茶 250g","count":2,"price":536.30,"gift":false}`
	m := &framed(codec.Payload{Bytes: []byte(`{"lines":[` + strings.Repeat(line+",", 5) + line + `],"user":{"city":"杭州","id":7}}`)})[0]
	var finder Finder
	b.ReportAllocs()
	for b.Loop() {
		body := (*Decoder)(nil).Decode(m)
		finder.Find(&body, "user.id")
	}
}
