package redact

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/internal/testkit/wiretest"
)

// The marker stands for anything private, and markedHost for a private address.
const (
	marker     = "Zq7Marker"
	markedHost = "198.51.100.77"
	rawHost    = "\xc6\x33\x64\x4d"
)

func expectNoMarker(t testing.TB, file []byte) {
	t.Helper()
	hexHost := hex.EncodeToString([]byte(rawHost))
	for _, form := range []string{marker, base64.StdEncoding.EncodeToString([]byte(marker)), markedHost, rawHost, hexHost, strings.ToUpper(hexHost), "机密"} {
		at := bytes.Index(file, []byte(form))
		if at >= 0 {
			t.Fatalf("%q is still there, after %q", form, file[max(0, at-80):at])
		}
	}
}

// planter makes texts and frames that have the marker in every place.
type planter struct{ *rand.Rand }

func (p planter) text() string {
	forms := []string{
		marker,
		"%RETRY%" + marker + "_" + marker,
		"topic[" + marker + "] is illegal",
		"CL: 0.5 " + marker,
		"1 2 3 4 5 " + marker + " " + marker + " 7",
		markedHost + "@" + marker,
		markedHost + ":10911;" + marker + ":9876",
		"/" + markedHost + ".",
		"C633644D00002A9F0000000000000162",
		"C633644D7EB60C387F447F4A26DB010E",
		`"\` + marker + "\x00\n机密",
		marker + "\x01" + marker + "\x02",
		base64.StdEncoding.EncodeToString([]byte(marker)),
		base64.URLEncoding.EncodeToString([]byte("v1 " + marker + " " + marker + " " + marker + " " + marker)),
	}
	return forms[p.IntN(len(forms))]
}

func (p planter) properties() string {
	pairs := []string{marker, p.text()}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, key, p.text())
	}
	return wiretest.Properties(pairs...)
}

// json returns an object with some of the known keys and some unknown ones, in RocketMQ's loose syntax.
func (p planter) json(depth int) string {
	if depth == 0 {
		return []string{fmt.Sprintf("%q", p.text()), marker, "'" + marker + "'"}[p.IntN(3)]
	}
	members := []string{marker + ":" + p.json(depth-1), fmt.Sprintf(`{"topic":%q}:[%s]`, p.text(), p.json(depth-1))}
	for _, table := range []fields{bodyFields, bodyTables} {
		keys := slices.Sorted(maps.Keys(table))
		for range 3 {
			members = append(members, fmt.Sprintf("%q:%s", keys[p.IntN(len(keys))], p.json(p.IntN(depth))))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (p planter) body(kind codec.BodyKind, ext map[string]string) []byte {
	message := wiretest.Message{
		Topic:      p.text(),
		Properties: p.properties(),
		BornHost:   markedHost + ":1",
		StoreHost:  markedHost + ":2",
		Body:       []byte(p.text()),
	}
	switch kind {
	case codec.BodySent:
		ext["properties"] = p.properties()
		ext["batch"] = fmt.Sprint(p.IntN(2) == 0)
		return wiretest.Batch(message, message)
	case codec.BodyStored:
		outer := message
		outer.SysFlag = innerBatch
		outer.Body = wiretest.Batch(message)
		return wiretest.Stored(message, outer)
	case codec.BodyJSON:
		return []byte(p.json(3))
	case codec.BodyRegister:
		var stored bytes.Buffer
		w, _ := zlib.NewWriterLevel(&stored, zlib.NoCompression)
		w.Write([]byte(marker))
		w.Close()
		return stored.Bytes()
	}
	return []byte(marker + "=" + p.text() + "\n")
}

func (p planter) frame(draft codec.Draft, layout *codec.Layout) []byte {
	draft.Encoding = codec.Encoding(p.IntN(2))
	draft.Language = marker
	draft.Remark = p.text()
	draft.Ext[marker] = p.text()
	for _, key := range strings.Fields("a b c d e f g h i j k l n AccessKey Signature MSG_REGION") {
		draft.Ext[key] = p.text()
	}
	for _, f := range layout.Fields() {
		draft.Ext[f.Name] = p.text()
	}
	draft.Body = p.body(layout.Body, draft.Ext)
	return draft.Encode()
}

func TestNoMarkerIsLeftInAnyKindOfFrame(t *testing.T) {
	seeds := uint64(6)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		p := planter{rand.New(rand.NewPCG(seed, 0))}
		c := wiretest.New()
		c.MSS = 300 + p.IntN(2000)
		conn := c.Dial(markedHost+":40000", wiretest.Broker)
		for i, op := range codec.Ops() {
			conn.Client.Write(p.frame(wiretest.Request(op.Code, int32(i)), &op.Request))
			conn.Server.Write(p.frame(wiretest.Response(codec.Success, int32(i)), &op.Response))
		}
		isDamaged := seed%2 == 1
		for n := 0; isDamaged && n < 60; n++ {
			i := 3 + p.IntN(len(c.Packets)-4)
			if n%2 == 0 {
				c.Packets = slices.Delete(c.Packets, i, i+1)
			} else {
				c.Packets = slices.Insert(c.Packets, i, c.Packets[i])
			}
		}
		file, result := redacted(t, c.Input())
		expectNoMarker(t, file)
		if !isDamaged && result.Frames != int64(2*len(codec.Ops())) {
			t.Errorf("seed %d: only %d frames were understood", seed, result.Frames)
		}
	}
}

func FuzzFrame(f *testing.F) {
	p := planter{rand.New(rand.NewPCG(1, 0))}
	for _, code := range []int32{codec.SendBatchMessage, codec.HeartBeat, codec.CheckTransactionState, codec.AckMessage} {
		f.Add(p.frame(wiretest.Request(code, 1), &codec.LookupOp(code).Request))
	}
	f.Add([]byte("\x05\x01\x02\x01\x01a\x01b\x05\x01\x00\x01abcdef"))
	f.Add([]byte("PROXY TCP6 fd00::1 ::ffff:1.2.3.4 1 2\r\n"))
	rewriter := frameRewriter{pseudonyms: newPseudonyms()}
	f.Fuzz(func(t *testing.T, frame []byte) {
		original := bytes.Clone(frame)
		out, _ := rewriter.rewrite(frame)
		if len(frame) > 0 {
			rewriter.preamble(frame, true)
			unheardCalls(append([]byte(http2.Preface), frame...))
			rewriter.remark(bytes.Clone(frame))
		}
		if len(out) != len(frame) || !bytes.Equal(frame, original) {
			t.Errorf("%d bytes became %d, or the original was changed", len(frame), len(out))
		}
	})
}

// FuzzConnection lets both ends say anything. Every packet is still written.
func FuzzConnection(f *testing.F) {
	f.Add([]byte("\x16\x03\x01\x00\x02\x01x\x17\x03"), []byte("\x15\x03\x03\x00\x02\x02"))
	f.Add([]byte("\x05\x01\x00\x05\x01\x00\x04"), []byte("\x05\x00\x05"))
	f.Add([]byte("CONNECT a:1 HTTP/1.1\r\n\r\n"), []byte("HTTP/1.1 200\r\n\r\n"))
	f.Add([]byte(http2.Preface+"\x00\x00\x01\x01\x24\x00\x00\x00\x01\x83"), []byte{})
	f.Add([]byte(proxyV2+"\x21\x21\x00\x01"), make([]byte, 24))
	f.Fuzz(func(t *testing.T, fromClient, fromServer []byte) {
		c := wiretest.New()
		conn := c.Dial(wiretest.Client, wiretest.Broker)
		conn.Client.Write(fromClient)
		conn.Server.Write(fromServer)
		_, result := redacted(t, c.Input())
		if result.Packets != int64(len(c.Packets)) {
			t.Errorf("%d packets became %d", len(c.Packets), result.Packets)
		}
	})
}
