package codec_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

var encodings = []codec.Encoding{codec.JSON, codec.Binary}

// framed puts the length words before a header.
func framed(encoding codec.Encoding, header string) []byte {
	b := binary.BigEndian.AppendUint32(nil, uint32(4+len(header)))
	return append(binary.BigEndian.AppendUint32(b, uint32(encoding)<<24|uint32(len(header))), header...)
}

func decode(t testing.TB, frame []byte) *codec.Command {
	t.Helper()
	var c codec.Command
	if err := c.Decode(frame); err != nil {
		t.Fatal(err)
	}
	return &c
}

// draftOf is the inverse of Draft.Encode.
func draftOf(c *codec.Command) codec.Draft {
	d := codec.Draft{Code: c.Code, Flag: c.Flag, Language: c.Language, Opaque: c.Opaque, Version: c.Version,
		Remark: string(c.Remark()), Encoding: c.Encoding, Body: append([]byte(nil), c.Body...)}
	for f := range c.Ext() {
		if d.Ext == nil {
			d.Ext = map[string]string{}
		}
		d.Ext[string(f.Key)] = string(f.Value)
	}
	return d
}

// visible lists a command's exported fields, and its unknown members.
func visible(c *codec.Command) (values []any) {
	for field, value := range reflect.ValueOf(c).Elem().Fields() {
		if field.IsExported() {
			values = append(values, value.Interface())
		}
	}
	return append(values, slices.Collect(c.Unknown()))
}

func typicalSend(encoding codec.Encoding) codec.Draft {
	d := wiretest.Request(codec.SendMessageV2, 1042, "a", "order-producer", "b", "orders", "c", "TBW102", "d", "4", "e", "2", "f", "0",
		"g", "1735689600000", "h", "0", "j", "0", "k", "false", "m", "false", "n", "broker-a",
		"i", wiretest.Properties("KEYS", "order-1042", "UNIQ_KEY", "0A1401024B434E0E2F2A7F4F40070000", "WAIT", "true", "TAGS", "paid"))
	d.Encoding, d.Language, d.Body = encoding, "JAVA", []byte(`{"id":"order-1042"}`)
	return d
}

func TestEncodedFramesDecodeToTheSame(t *testing.T) {
	for _, encoding := range encodings {
		for _, d := range []codec.Draft{
			typicalSend(encoding),
			{Language: "GO"},
			{Code: -1006, Opaque: -1 << 31, Flag: codec.FlagResponse, Language: "CPP", Remark: "龙井 \"<\\>\"\n\x01 \U0001F375"},
			{Code: 15, Flag: codec.FlagOneway, Language: "JAVA", Ext: map[string]string{"": "", "tab\t": "\u2028"}, Body: []byte{0, 255}},
		} {
			d.Encoding = encoding
			if got := draftOf(decode(t, d.Encode())); !reflect.DeepEqual(got, d) {
				t.Errorf("got  %+v\nwant %+v", got, d)
			}
		}
	}
}

func TestBinaryHeaderHasRocketMQsLayout(t *testing.T) {
	d := wiretest.Request(codec.GetRouteInfoByTopic, 7, "topic", "T")
	d.Encoding = codec.Binary
	want := "00000025" + "01000021" + "0069" + "00" + "01df" + "00000007" + "00000000" + "00000000" + "0000000c" + "0005746f706963" + "0000000154"
	if got := hex.EncodeToString(d.Encode()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestJSONHeaderIsReadAsLenientlyAsJavaDoes(t *testing.T) {
	want := codec.Draft{Code: 11, Language: "CPP", Opaque: 5, Ext: map[string]string{"queueId": "3", "unitMode": "true"}}
	for name, header := range map[string]string{
		"bare values and a newline":  `{"code":11,"extFields":{"queueId":3,"unitMode":true},"language":"CPP","opaque":5}` + "\n",
		"quoted numbers":             `{"code":"11","extFields":{"queueId":"3","unitMode":"true"},"language":1,"opaque":"5"}`,
		"single quotes or none":      `{ code : 11, extFields : {'queueId':'3', unitMode:true}, language:'CPP', opaque:5 }`,
		"nulls":                      `{"code":11,"remark":null,"extFields":{"queueId":3,"x":null,"unitMode":true},"language":"CPP","opaque":5}`,
		"capitals, as from .NET":     `{"Code":11,"ExtFields":{"queueId":"3","unitMode":"true"},"Language":"CPP","Opaque":5,"SerializeTypeCurrentRPC":"JSON"}`,
		"any case and underscores":   `{"CODE":11,"ext_fields":{"queueId":3,"unitMode":true},"lanGuage":"cpp","OPAQUE":5}`,
		"repeated and escaped names": `{"c\u006fde":11,"extFields":{"queueId":1,"unitMode":true,"queue\u0049d":3},"language":"CPP","opaque":5}`,
	} {
		c := decode(t, framed(codec.JSON, header))
		if id, _ := c.Int("queueId"); !reflect.DeepEqual(draftOf(c), want) || id != 3 || !c.Bool("unitMode") {
			t.Errorf("%s: got %+v", name, draftOf(c))
		}
	}
}

func TestUnknownHeaderMembersAreKept(t *testing.T) {
	got := map[string]string{}
	for f := range decode(t, framed(codec.JSON, `{"code":9999,"new":{"a":["}"]},"serializeTypeCurrentRPC":"JSON","x":1}`)).Unknown() {
		got[string(f.Key)] = string(f.Value)
	}
	if want := map[string]string{"new": `{"a":["}"]}`, "x": "1"}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestBadFramesAreRefusedWithAReason(t *testing.T) {
	crowded := wiretest.Request(1, 1)
	for i := range 513 {
		crowded.Ext[strconv.Itoa(i)] = "x"
	}
	crowdedBinary := crowded
	crowdedBinary.Encoding = codec.Binary
	for _, test := range []struct {
		reason string
		frame  []byte
	}{
		{"length words", []byte("\x00\x00\x00\x05\x00\x00\x00\x09{")},
		{"length words", framed(2, "{}")},
		{"header is cut", typicalSend(codec.JSON).Encode()[:50]},
		{"no code", framed(codec.JSON, `{"opaque":1}`)},
		{"32-bit integer", framed(codec.JSON, `{"code":2147483648}`)},
		{"does not end", framed(codec.JSON, `{"code":1,"remark":"abc`)},
		{"after the closing", framed(codec.JSON, `{"code":1}x`)},
		{"bytes wanted", framed(codec.Binary, "short")},
		{"extFields claim", framed(codec.Binary, strings.Repeat("\x00", 22))},
		{"more than 512", crowded.Encode()},
		{"more than 512", crowdedBinary.Encode()},
	} {
		var c codec.Command
		if err := c.Decode(test.frame); err == nil || !strings.Contains(err.Error(), test.reason) || c.Probe(test.frame) == codec.Yes {
			t.Errorf("got %v, want %q", err, test.reason)
		}
	}
}

func TestProbeWaitsForTheWholeHeader(t *testing.T) {
	for _, encoding := range encodings {
		d := wiretest.WithRemark(typicalSend(encoding), "a remark")
		frame := d.Encode()
		for size := range len(frame) {
			want := codec.Maybe
			if size >= len(frame)-len(d.Body) {
				want = codec.Yes
			}
			if got := new(codec.Command).Probe(frame[:size]); got != want {
				t.Fatalf("%v, %d bytes: got %d, want %d", encoding, size, got, want)
			}
		}
	}
}

// readHeader does with a frame what listing it takes.
func readHeader(c *codec.Command, frame []byte) bool {
	if c.Decode(frame) != nil {
		return false
	}
	queue, _ := c.Int("queueId")
	return queue == 2 && string(c.Get("topic")) == "orders" && len(c.Get("properties")) > 0 && c.Secrets(nil, codec.BodySent) == nil
}

func TestHeaderIsReadWithoutAllocating(t *testing.T) {
	for _, encoding := range encodings {
		var c codec.Command
		frame, right := typicalSend(encoding).Encode(), false
		if n := testing.AllocsPerRun(100, func() { right = readHeader(&c, frame) }); n != 0 || !right {
			t.Errorf("%v: %v allocations; read right: %v", encoding, n, right)
		}
	}
}

func TestCapitalisedHeaderIsReadWithoutAllocating(t *testing.T) {
	frame := framed(codec.JSON, `{"Code":310,"ExtFields":{"b":"orders","e":"2","i":"KEYS\u0001k"},"Language":"DOTNET","Opaque":1,"Remark":"x"}`)
	var c codec.Command
	right := false
	allocations := testing.AllocsPerRun(100, func() { right = readHeader(&c, frame) })
	if allocations != 0 || !right {
		t.Errorf("%v allocations; read right: %v", allocations, right)
	}
}

func BenchmarkHeader(b *testing.B) {
	for _, encoding := range encodings {
		b.Run(encoding.String(), func(b *testing.B) {
			var c codec.Command
			frame := typicalSend(encoding).Encode()
			b.SetBytes(int64(len(frame)))
			b.ReportAllocs()
			for b.Loop() {
				readHeader(&c, frame)
			}
		})
	}
}

func FuzzFrame(f *testing.F) {
	for _, encoding := range encodings {
		f.Add(typicalSend(encoding).Encode())
	}
	f.Add(framed(codec.JSON, `{"code":1,"remark":"two\nlines","extFields":{"k\u0065y":"\"v\""},"y":2}`))
	f.Fuzz(func(t *testing.T, frame []byte) {
		var c codec.Command
		verdict := c.Probe(frame)
		if verdict != codec.No && len(frame) > 0 && c.Probe(frame[:len(frame)/2]) == codec.No {
			t.Error("the start of what may be a frame is refused")
		}
		if err := c.Decode(frame); err != nil {
			if verdict == codec.Yes {
				t.Errorf("probed, and then %v", err)
			}
			return
		}
		if body := c.BodySpan(); !bytes.Equal(frame[body.Start:body.End], c.Body) || len(c.Body) > c.BodyLength {
			t.Errorf("the body of %d bytes is at %v", c.BodyLength, body)
		}
		d := draftOf(&c)
		var loaded codec.Command
		loaded.Decode(framed(codec.JSON, `{"code":1,"remark":"an\tearlier one","extFields":{"a":"\n"},"x":1}`))
		draftOf(&loaded)
		var list codec.HeaderList
		list.Add(&loaded)
		list.Add(&c)
		list.Load(1, &loaded, bytes.Clone(c.Raw()))
		if !reflect.DeepEqual(draftOf(&loaded), d) || !reflect.DeepEqual(visible(&loaded), visible(&c)) {
			t.Error("passing through a list changed the frame")
		}
		if c.Move(bytes.Clone(c.Raw())); !reflect.DeepEqual(draftOf(&c), d) {
			t.Error("moving changed the frame")
		}
	})
}

// FuzzJSONHeader holds the scanner against encoding/json.
func FuzzJSONHeader(f *testing.F) {
	f.Add(`{"code":10,"extFields":{"a":"b\u0001\ud83c\udf75","e":3,"n":null},"flag":1,"language":"GO","opaque":-7,"remark":"x\n"}`)
	f.Add(string(wiretest.WithBody(typicalSend(codec.JSON), "").Encode()[codec.PrefixSize:]))
	f.Add(`{code:'1',"x":[{"}":1}],}`)
	f.Fuzz(func(t *testing.T, header string) {
		var c codec.Command
		if c.Decode(framed(codec.JSON, header)) != nil {
			return
		}
		got := draftOf(&c)
		var want map[string]any
		if !utf8.ValidString(header) || json.Unmarshal([]byte(header), &want) != nil {
			return
		}
		for key := range want {
			isRespelled := key != "extFields" && (key != strings.ToLower(key) || strings.ContainsAny(key, "_-") || key == "extfields")
			if isRespelled && key != "serializeTypeCurrentRPC" {
				return // it may replace the member that is compared below
			}
		}
		if remark, ok := want["remark"].(string); ok && remark != got.Remark {
			t.Errorf("remark is %q, want %q", got.Remark, remark)
		}
		if code, ok := want["code"].(float64); ok && code != float64(got.Code) {
			t.Errorf("code is %d, want %v", got.Code, code)
		}
		ext, _ := want["extFields"].(map[string]any)
		for key, value := range ext {
			if text, ok := value.(string); ok && got.Ext[key] != text {
				t.Errorf("%q is %q, want %q", key, got.Ext[key], text)
			}
		}
	})
}

func FuzzBinaryHeader(f *testing.F) {
	d := wiretest.WithBody(wiretest.WithRemark(typicalSend(codec.Binary), "a remark"), "")
	f.Add(string(d.Encode()[codec.PrefixSize:]))
	f.Fuzz(func(t *testing.T, header string) {
		var c codec.Command
		if c.Decode(framed(codec.Binary, header)) != nil {
			return
		}
		want := draftOf(&c)
		got := draftOf(decode(t, want.Encode()))
		if got.Language == "OTHER" { // which is how a number without a name is written
			got.Language = want.Language
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}
