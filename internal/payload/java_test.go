package payload

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/codec"
)

// stream returns what a JVM wrote when it ran testdata/java/Cases.java. The expected values are those of that program.
func stream(t testing.TB, name string) []byte {
	t.Helper()
	written, err := os.ReadFile(filepath.Join("testdata", "java", name))
	if err != nil {
		t.Fatal(err)
	}
	return written
}

func TestJavaObjectsBecomePlainData(t *testing.T) {
	const firstLine, secondLine = `{"@class":"Cases$Line","count":2,"sku":"sku-1"}`, `{"@class":"Cases$Line","count":1,"sku":"sku-2"}`
	for name, want := range map[string]string{
		"order.ser": `{"@class":"Cases$Order","super.id":7,"createdBy":"ann","id":1234567890123456789,"at":"2026-12-25T17:18:30.123Z","first":` + firstLine +
			`,"item":"龙井茶 🍵\u0000","json":"{\"city\":\"x\"}","lines":[` + firstLine + `,` + secondLine + `],"note":null,"price":536.30,"state":"PAID"}`,
		"primitives.ser": `{"@class":"Cases$Primitives","b":-1,"c":"茶","d":536.3,"f":0.1,"i":-3,"j":-9223372036854775808,"s":-2,"z":true,` +
			`"bytes":"0x00ff","chars":"hi","grid":[[1,2],[]],"odd":["NaN",1e+300],"words":["a",null]}`,
		"collections.ser": `{"emptyList":[],"emptyMap":{},"single":["a"],"enumSet":["NEW","PAID"],"enumMap":{"PAID":1},"numberKeys":{"7":"a"},"nullKey":{"null":1},` +
			`"objectKeys":[{"key":` + firstLine + `,"value":3}],"subclass":{"@class":"Cases$Tagged","owner":"ann","k":1}}`,
		"scalars.ser": `{"boxed":[true,"c",1,2,3,4,0.5,0.25],"big":-123456789012345678901234567890,"asText":12408,"zero":0,"small":-0.005,"scaled":12e9,` +
			`"uuid":"f81d4fae-7dec-11d0-a765-00a0c91e6bf6","builder":"ab","buffer":"cd","atomic":[1,2,true],"locale":"zh_CN","currency":"CNY","uri":"urn:x","type":"java.lang.String"}`,
		"times.ser": `{"timestamp":"2026-12-25T17:18:30.123456Z","sqlDate":"2026-12-25T00:00:00Z","calendar":"2026-12-25T17:18:30Z","instant":"2026-12-25T17:18:30.12Z",` +
			`"date":"2026-12-25","local":"2026-12-25T17:18:30.12","hour":"09:00:00","minute":"09:10:00","second":"09:10:20","zoned":"2026-12-25T17:18:30.12+08:00",` +
			`"offset":"2026-12-25T17:18:30.12-03:30","zone":"Asia/Shanghai","duration":"PT-1.5S","whole":"PT10S","period":"P1Y2M3D","year":"2026","month":"2026-02","day":"--02-03"}`,
		"custom.ser": `{"custom":{"@class":"Cases$Custom","kept":1,"@written":["more"]},"noFields":{"@class":"Cases$NoFields","@written":["0x00000007","x"]},` +
			`"external":{"@class":"Cases$External","@written":["0x0001","inside"]},"proxy":{"@class":"proxy of java.lang.Runnable","h":{"@class":"Cases$Handler"}}}`,
		"several.ser": `["a",` + firstLine + `,` + secondLine + `]`,
		"long.ser.gz": `"` + strings.Repeat("x", 65_536) + `"`,
	} {
		b := decode(nil, stream(t, name))
		if b.Format != Java || b.Err != nil || asJSON(b) != want {
			t.Errorf("%s: %v\n got %.1000s\nwant %.1000s", name, b.Err, asJSON(b), want)
		}
	}
}

func TestEveryJavaCollectionIsAListOrAnObject(t *testing.T) {
	for name, want := range map[string]string{"lists.ser": `[1,2]`, "maps.ser": `{"k":1}`} {
		all := decode(nil, stream(t, name)).Data()
		if len(all.Items) < 10 {
			t.Errorf("%s has only %d collections", name, len(all.Items))
		}
		for i := range all.Items {
			if got := asJSON(&Body{tree: &all.Items[i]}); got != want {
				t.Errorf("%s in %s is %s", all.Keys[i].Text, name, got)
			}
		}
	}
}

func TestJavaCycleEndsAndKeepsTheRest(t *testing.T) {
	b := decode(nil, stream(t, "cycle.ser"))
	if !errors.Is(b.Err, ErrCycle) || !b.IsWhole() || find(b, "left.left.$ref") != "Cases$Node" || find(b, "left.n") != "0" {
		t.Errorf("%v: %s", b.Err, asJSON(b))
	}
}

func TestJavaGraphPastALimitKeepsItsStart(t *testing.T) {
	for name, first := range map[string]string{"deep.ser": "299", "doubling.ser": "99"} {
		b := decode(nil, stream(t, name))
		if !errors.Is(b.Err, codec.ErrLimit) || find(b, "n") != first || len(asJSON(b)) > 1<<20 {
			t.Errorf("%s: %v, with %d bytes of JSON", name, b.Err, len(asJSON(b)))
		}
	}
}

func TestJavaLengthIsNotBelieved(t *testing.T) {
	const intArray = "ur\x00\x02[I\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00xp"
	const ownParent = "sr\x00\x01A\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00xq\x00\x7e\x00\x00"
	for _, rest := range []string{intArray + "\x7f\xff\xff\xff", intArray + "\xff\xff\xff\xff", "|\x7f\xff\xff\xff\xff\xff\xff\xff", "z\x7f\xff\xff\xff", ownParent} {
		if b := decode(nil, javaMagic+rest); b.Format != Java || b.Err == nil || len(asJSON(b)) > 20 {
			t.Errorf("%q gives %s, %v", rest, asJSON(b), b.Err)
		}
	}
}

func TestCutJavaObjectHasNoWrongValue(t *testing.T) {
	whole := stream(t, "order.ser")
	for size := len(javaMagic) + 1; size < len(whole); size++ {
		b := decode(nil, whole[:size])
		if b.Err == nil {
			t.Fatalf("%d bytes give no error", size)
		}
		for _, path := range []string{"createdBy", "item", "state", "first.count"} {
			if got := find(b, path); got != "no such path" && got != find(decode(nil, whole), path) {
				t.Fatalf("in %d bytes %s is %q", size, path, got)
			}
		}
	}
}

func FuzzJava(f *testing.F) {
	names, _ := filepath.Glob("testdata/java/*.ser")
	for _, name := range names {
		f.Add(stream(f, filepath.Base(name))[len(javaMagic):])
	}
	f.Fuzz(func(t *testing.T, rest []byte) { checkBody(t, decode(nil, javaMagic+string(rest))) })
}
