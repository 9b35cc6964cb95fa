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
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// The markers stand for anything private, and markedHost for a private address.
const (
	marker      = "Zq7Marker"
	longMarker  = "6222029876543210"
	shortMarker = "7391"
	markedHost  = "198.51.100.77"
	rawHost     = "\xc6\x33\x64\x4d"
)

// markersIn returns the forms of the markers that the bytes hold.
func markersIn(file []byte) []string {
	hexHost := hex.EncodeToString([]byte(rawHost))
	forms := []string{
		marker, base64.StdEncoding.EncodeToString([]byte(marker)), "机密", longMarker[:8], longMarker[8:], shortMarker,
		markedHost, rawHost, hexHost, strings.ToUpper(hexHost), "127.62.220.29",
	}
	return slices.DeleteFunc(forms, func(form string) bool { return !bytes.Contains(file, []byte(form)) })
}

// expectNoMarker looks at what a redaction shows. A pseudonym may hold a short marker
// by chance, so a marker counts only if it is there under each of four keys.
func expectNoMarker(t testing.TB, shown func() []byte) {
	t.Helper()
	file := shown()
	left := markersIn(file)
	for try := 1; try < 4 && len(left) > 0; try++ {
		file = shown()
		found := markersIn(file)
		left = slices.DeleteFunc(left, func(form string) bool { return !slices.Contains(found, form) })
	}
	for _, form := range left {
		at := bytes.Index(file, []byte(form))
		t.Errorf("%q is still there, after %q", form, file[max(0, at-80):at])
	}
}

func expectNoMarkerIn(t testing.TB, c *wiretest.Capture) {
	t.Helper()
	expectNoMarker(t, func() []byte {
		file, _ := redacted(t, c.Input())
		return file
	})
}

// planter makes texts and frames that have a marker in every place.
type planter struct{ *rand.Rand }

// digitTexts look like the numbers, ids and addresses that stay in their own places.
var digitTexts = []string{
	longMarker,
	shortMarker,
	"20261231000012340" + longMarker[1:],
	"0A00001500002A9F" + longMarker,
	"CARD_CODE: " + longMarker + ", INDEX:" + shortMarker + ", CL: " + shortMarker + " queueId[" + shortMarker + "]",
	"size of queue: " + shortMarker,
	"1.2.3.4:" + shortMarker,
	"127.62.220.29",
}

// numberPlaces are the keys whose values RocketMQ defines as numbers, addresses or offset ids, and which
// are not declared as numbers in its header classes. Digits stay there.
var numberPlaces = setOf(`
	startOffsetInfo msgOffsetInfo orderCountInfo extraInfo offsetMsgId POP_CK INNER_MULTI_QUEUE_OFFSET receipt_handle`)

// textAt returns a text for a place. It is made of digits only where those are not meant to stay.
func (p planter) textAt(key string, how treatment) string {
	keepsDigits := numberPlaces[key] || how == asNumber || how == asHosts || how == asHost || how == asClientID || how == asBits
	if keepsDigits || p.IntN(2) == 0 {
		return p.wordText()
	}
	return digitTexts[p.IntN(len(digitTexts))]
}

func (p planter) text() string { return p.textAt("", asUnknown) }

func (p planter) wordText() string {
	forms := []string{
		marker,
		"%RETRY%" + marker + "_" + marker,
		"topic[" + marker + "] is illegal",
		"CL: 0.5 " + marker,
		"1 2 3 4 5 " + marker + " " + marker + " 7",
		markedHost + "@" + marker,
		markedHost + ":10911;" + marker + ":9876",
		"/" + markedHost + ".",
		"C633644D00002A9E0000000000000162",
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
		pairs = append(pairs, key, p.textAt(key, properties[key]))
	}
	return wiretest.Properties(pairs...)
}

// json returns an object with some of the known keys and some unknown ones, in RocketMQ's loose syntax.
// Where isKnown is false, even a key that RocketMQ has is somebody else's.
func (p planter) json(depth int, isKnown bool) string {
	members := []string{
		marker + ":" + longMarker,
		"'" + marker + "':{\"offset\":" + longMarker + ",\"order\":" + shortMarker + "}",
		fmt.Sprintf(`{"topic":%q,"queueId":%q,"offset":%s}:[%s]`, p.text(), marker, shortMarker, shortMarker),
		shortMarker + ":" + shortMarker,
		`"properties":{"offset":` + shortMarker + `},"attributes":{"perm":` + shortMarker + `}`,
	}
	some := func(table fields, value func(key string, how treatment) string) {
		keys := slices.Sorted(maps.Keys(table))
		for range 3 {
			key := keys[p.IntN(len(keys))]
			members = append(members, fmt.Sprintf("%q:%s", key, value(key, table[key])))
		}
	}
	for _, table := range []fields{bodyFields, batchAckFields, ledgerFields} {
		some(table, func(key string, how treatment) string {
			if !isKnown {
				how = asUnknown
			}
			return fmt.Sprintf("%q", p.textAt(key, how))
		})
	}
	if depth > 0 {
		some(bodyObjects, func(string, treatment) string { return "[" + p.json(depth-1, isKnown) + "]" })
		some(namedTables, func(string, treatment) string { return "{" + shortMarker + ":" + p.json(depth-1, isKnown) + "}" })
		members = append(members, `"offsetTable":{"`+marker+`":{0:1}}`)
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
		outer.SysFlag = codec.SysInnerBatch
		outer.Body = wiretest.Batch(message)
		return wiretest.Stored(message, outer)
	case codec.BodyJSON:
		return []byte(p.json(1, true))
	case codec.BodyRegister:
		var stored bytes.Buffer
		w, _ := zlib.NewWriterLevel(&stored, zlib.NoCompression)
		w.Write([]byte(marker))
		w.Close()
		return stored.Bytes()
	}
	if p.IntN(2) == 0 {
		return []byte(p.json(1, false))
	}
	return []byte(marker + "=" + p.text() + "\n")
}

func (p planter) declaredText(f codec.HeaderField, layout *codec.Layout) string {
	isOffsetID := f.Name == "msgId" && layout.HeaderClass == "SendMessageResponseHeader"
	if f.Type == codec.IntField && f.Name != "flag" || isOffsetID {
		return p.wordText()
	}
	how, _ := extFields.find([]byte(f.Name))
	return p.textAt(f.Name, how)
}

func (p planter) frame(draft codec.Draft, layout *codec.Layout) []byte {
	draft.Encoding = codec.Encoding(p.IntN(2))
	draft.Language = marker
	draft.Remark = p.text()
	draft.Ext[marker] = p.text()
	for _, key := range strings.Fields("a b c d e f g h i j k l n AccessKey Signature MSG_REGION maxMsgNums offset order") {
		draft.Ext[key] = p.declaredText(layout.Field([]byte(key)), layout)
	}
	for _, f := range layout.Fields() {
		draft.Ext[f.Name] = p.declaredText(f, layout)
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
		ops := append(codec.Ops(), &codec.Op{Code: 9001}, &codec.Op{Code: 9002}, &codec.Op{Code: 9003})
		for i, op := range ops {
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
		expectNoMarkerIn(t, c)
		_, result := redacted(t, c.Input())
		if !isDamaged && result.Frames != int64(2*len(ops)) {
			t.Errorf("seed %d: only %d frames were understood", seed, result.Frames)
		}
	}
}

func TestFiguresStayOnlyInAServersOwnRemark(t *testing.T) {
	const remark = "CODE: " + shortMarker + "  DESC: period in queue: " + longMarker + "ms"
	const ownRequest = 9001
	expectNoMarkerIn(t, recordtest.Conversation(
		wiretest.WithRemark(wiretest.Oneway(codec.EndTransaction, 1), remark),
		wiretest.Request(ownRequest, 2),
		wiretest.WithRemark(wiretest.Response(codec.SystemError, 2), remark),
		wiretest.Request(codec.CheckTransactionState, 3),
		wiretest.WithRemark(wiretest.Response(codec.SystemError, 3), remark),
	))
}

func TestAResponseWithoutItsRequestKeepsNoNumberOfItsBody(t *testing.T) {
	response := wiretest.Response(codec.Success, 1, "offset", longMarker)
	expectNoMarkerIn(t, recordtest.Conversation(wiretest.WithBody(response, `{"offset":`+longMarker+`}`)))
}

func TestShortPayloadsOfOtherProtocolsAreBlanked(t *testing.T) {
	payloads := []string{
		"7", "73", "739", shortMarker, shortMarker + "\x00", "\x00\x00" + shortMarker + "\x00\x01", "\x05" + shortMarker,
		"\x17\x03\x01" + shortMarker, "\x00\x0073\x00\x00\x0091",
	}
	for _, payload := range payloads {
		for _, opens := range []bool{true, false} {
			c := wiretest.New()
			conn := c.Dial(wiretest.Client, "10.0.0.9:23")
			if !opens {
				conn.Client.Write([]byte("login: "))
			}
			conn.Client.Write([]byte(payload))
			file, _ := redacted(t, c.Input())
			stream := bytes.Join(payloadsTo(t, file, 23), nil)
			if len(stream) < len(payload) || bytes.ContainsAny(stream, shortMarker) {
				t.Errorf("%q became %q", payload, stream)
			}
		}
	}
}

func TestTheEndOfABodyAfterAGapIsBlanked(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	frame := wiretest.Encode(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 1), strings.Repeat(shortMarker, 3)))
	conn.Client.Write(frame[:len(frame)-8])
	conn.Client.Lose(frame[len(frame)-8 : len(frame)-4])
	conn.Client.Write(frame[len(frame)-4:])
	expectNoMarkerIn(t, c)
}

// payloadsTo returns those of a file's packets to a port.
func payloadsTo(t testing.TB, file []byte, port uint16) (payloads [][]byte) {
	for _, segment := range wiretest.Segments(t, wiretest.Open(t, inputOf(file))) {
		if segment.Dst.Port() == port {
			payloads = append(payloads, segment.Payload)
		}
	}
	return payloads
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
		out, _ := rewriter.rewrite(frame, &openRequests{}, &openRequests{})
		if len(frame) > 0 {
			rewriter.preamble(frame, true, true)
			rewriter.remark(bytes.Clone(frame), serverWording)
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
		if result.Packets != int64(len(c.Packets))+1 { // with the note
			t.Errorf("%d packets became %d", len(c.Packets), result.Packets)
		}
	})
}
