package codec_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

type message = wiretest.Message

// The sysFlags of compressed messages, and of an inner batch.
const (
	zlibFlag, lz4Flag, zstdFlag = 0x301, 0x101, 0x201
	innerBatch                  = 0xc0
)

func compress(sysFlag int32, plain []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch sysFlag {
	case zstdFlag:
		return zstd.EncodeTo(nil, plain)
	case lz4Flag:
		w = lz4.NewWriter(&out)
	default:
		w = zlib.NewWriter(&out)
	}
	w.Write(plain)
	w.Close()
	return out.Bytes()
}

func contentOf(t testing.TB, frame []byte, kind codec.BodyKind) *codec.Content {
	t.Helper()
	var c codec.Content
	c.Decode(decode(t, frame), kind)
	return &c
}

func pullResponse(body []byte) []byte {
	return wiretest.WithBody(wiretest.Response(0, 1), body).Encode()
}

func bodyOf(t testing.TB, kind codec.BodyKind, body []byte) *codec.Content {
	t.Helper()
	return contentOf(t, pullResponse(body), kind)
}

func bodies(c *codec.Content) (list []string) {
	for i := range c.Messages {
		body, _ := c.Messages[i].Body()
		list = append(list, string(body))
	}
	return list
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func TestStoredRecordsOfBothVersionsAndFamilies(t *testing.T) {
	for _, want := range []message{
		{Topic: "orders", BornHost: wiretest.Client, StoreHost: wiretest.Broker},
		{Topic: strings.Repeat("t", 200), BornHost: "[fd00::1]:40000", StoreHost: wiretest.Broker, SysFlag: 0x10},
		{Topic: "orders", BornHost: wiretest.Client, StoreHost: "[fd00::21]:10911", SysFlag: 0x20},
	} {
		want.Body, want.Properties = []byte("a"), wiretest.Properties("TAGS", "paid")
		want.QueueID, want.Flag, want.ReconsumeTimes, want.QueueOffset, want.CommitOffset, want.BornTime, want.StoreTime = 1, 2, 3, 4, 1<<40, 6, 7
		frame := pullResponse(wiretest.Stored(want, want))
		c := contentOf(t, frame, codec.BodyUnknown) // as when the request was missed
		if len(c.Messages) != 2 || c.Err() != nil {
			t.Fatalf("got %d messages and %v", len(c.Messages), c.Err())
		}
		m := &c.Messages[1]
		got := message{Topic: string(m.Topic), Properties: string(m.Properties), Body: frame[m.BodySpan.Start:m.BodySpan.End],
			QueueID: m.QueueID, Flag: m.Flag, SysFlag: m.SysFlag, ReconsumeTimes: m.ReconsumeTimes, QueueOffset: m.QueueOffset,
			CommitOffset: m.CommitOffset, BornTime: m.BornTime, StoreTime: m.StoreTime, BornHost: m.BornHost.String(), StoreHost: m.StoreHost.String()}
		if fmt.Sprint(got) != fmt.Sprint(want) || !m.CRCOK() || int(m.Span.End) != len(frame) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestChangedBodyFailsItsChecksum(t *testing.T) {
	for _, m := range []message{{Body: []byte("right")}, {Body: wiretest.Batch(message{Body: []byte("right")}), SysFlag: innerBatch}} {
		changed := bytes.Replace(wiretest.Stored(m), []byte("right"), []byte("wrong"), 1)
		if got := bodyOf(t, codec.BodyStored, append(wiretest.Stored(m), changed...)).Messages; !got[0].CRCOK() || got[1].CRCOK() {
			t.Errorf("sysFlag %#x: got %v and %v", m.SysFlag, got[0].CRCOK(), got[1].CRCOK())
		}
	}
}

func TestBatchIsKnownByItsHeaderUnderAnySendCode(t *testing.T) {
	batch := wiretest.Batch(message{Body: []byte("one")}, message{Body: []byte("two"), Properties: wiretest.Properties("KEYS", "a b")})
	for _, d := range []codec.Draft{
		wiretest.Request(codec.SendBatchMessage, 1, "b", "orders", "m", "true"),
		wiretest.Request(codec.SendMessageV2, 1, "b", "orders", "m", "TRUE"),
		wiretest.Request(codec.SendMessage, 1, "topic", "orders", "batch", "true"),
	} {
		c := contentOf(t, wiretest.WithBody(d, batch).Encode(), codec.BodySent)
		if !slices.Equal(bodies(c), []string{"one", "two"}) || string(c.Messages[1].Topic) != "orders" || !slices.Equal(c.Messages[1].Keys(), []string{"a", "b"}) {
			t.Errorf("code %d: got %q", d.Code, bodies(c))
		}
	}
	// A broker takes the old C++ client's "1" for false, and stores one message.
	if c := contentOf(t, wiretest.WithBody(wiretest.Request(codec.SendMessage, 1, "batch", "1"), batch).Encode(), codec.BodySent); len(c.Messages) != 1 {
		t.Errorf("got %d messages", len(c.Messages))
	}
}

func TestBatchIsReadWhateverItsSizeWordsSay(t *testing.T) {
	for _, excess := range []byte{0xfc, 4, 100} { // the Erlang client's are 4 short
		record := wiretest.Batch(message{Body: []byte("one")})
		record[3] += excess
		send := wiretest.Request(codec.SendBatchMessage, 1, "m", "true")
		c := contentOf(t, wiretest.WithBody(send, bytes.Repeat(record, 3)).Encode(), codec.BodySent)
		if !slices.Equal(bodies(c), []string{"one", "one", "one"}) || c.Err() != nil {
			t.Errorf("size %d: got %q and %v", record[3], bodies(c), c.Err())
		}
	}
}

func TestGzipIsReadUnderTheZlibFlag(t *testing.T) {
	c := bodyOf(t, codec.BodyStored, wiretest.Stored(message{SysFlag: 1, Body: wiretest.Gzip("from an SDK")}))
	before := c.Messages[0].Compression()
	got := bodies(c)
	after := c.Messages[0].Compression()
	if got[0] != "from an SDK" || before != "gzip" || after != "gzip" || c.Err() != nil {
		t.Errorf("got %q as %s, then %s, and %v", got, before, after, c.Err())
	}
}

func TestInnerBatchIsUnwrapped(t *testing.T) {
	batch := wiretest.Batch(message{Body: []byte("one")}, message{Body: []byte("two")})
	for sysFlag, body := range map[int32][]byte{innerBatch: batch, innerBatch | zlibFlag: compress(zlibFlag, batch)} {
		c := bodyOf(t, codec.BodyStored, wiretest.Stored(message{Topic: "orders", QueueOffset: 40, SysFlag: sysFlag, Body: body}))
		if !slices.Equal(bodies(c), []string{"one", "two"}) || c.Err() != nil {
			t.Fatalf("got %q and %v", bodies(c), c.Err())
		}
		if m := &c.Messages[1]; m.QueueOffset != 41 || string(m.Topic) != "orders" || !m.CRCOK() {
			t.Errorf("got %+v", m)
		}
	}
}

func TestBodiesAreDecompressedOrShownAsSent(t *testing.T) {
	plain := []byte(strings.Repeat("龙井 tea ", 1000))
	for sysFlag, name := range map[int32]string{1: "zlib", zlibFlag: "zlib", lz4Flag: "lz4", zstdFlag: "zstd"} {
		packed := compress(sysFlag, plain)
		cut := packed[:len(packed)-9]
		c := bodyOf(t, codec.BodyStored, wiretest.Stored(message{SysFlag: sysFlag, Body: cut}, message{SysFlag: sysFlag, Body: packed}))
		if !slices.Equal(bodies(c), []string{string(cut), string(plain)}) || c.Messages[1].Compression() != name || !bytes.HasPrefix(plain, c.Messages[0].Salvaged()) {
			t.Errorf("sysFlag %#x: got %.40q", sysFlag, bodies(c))
		}
		expectError(t, c.Err(), name+" body")
	}
	expectError(t, bodyOf(t, codec.BodyStored, wiretest.Stored(message{SysFlag: 0x701, Body: plain})).Err(), "unknown compression")
}

func TestDecompressionStopsAt64MiBAFrame(t *testing.T) {
	m := message{SysFlag: zstdFlag, Body: compress(zstdFlag, make([]byte, 8<<20))}
	c := bodyOf(t, codec.BodyStored, wiretest.Stored(slices.Repeat([]message{m}, 100)...))
	for i := range c.Messages {
		body, err := c.Messages[i].Body()
		if i < 8 && (err != nil || len(body) != 8<<20) || i >= 8 && (!errors.Is(err, codec.ErrLimit) || len(body) > codec.ShownAtLimit) {
			t.Errorf("message %d: %d bytes, %v", i, len(body), err)
		}
	}
	expectError(t, c.Err(), "64 MiB")
}

func TestMessagesOfAFrameAreLimited(t *testing.T) {
	batch := bytes.Repeat(wiretest.Batch(message{}), 200_001)
	c := bodyOf(t, codec.BodyStored, wiretest.Stored(message{SysFlag: innerBatch, Body: batch}))
	if len(c.Messages) != 200_000 || !errors.Is(c.Err(), codec.ErrLimit) {
		t.Errorf("got %d messages and %v", len(c.Messages), c.Err())
	}
}

func TestDamagedBodyKeepsTheMessagesBeforeIt(t *testing.T) {
	good := wiretest.Stored(message{Body: []byte("good")})
	whole := pullResponse(slices.Concat(good, good))
	for reason, frame := range map[string][]byte{
		"stored record 2: no magic": pullResponse(slices.Concat(good, good[:4], []byte("junk"), good[8:])),
		"stored record 2: byte":     pullResponse(slices.Concat(good, good[:50])),
		"were captured":             whole[:len(whole)-1],
	} {
		c := contentOf(t, frame, codec.BodyStored)
		if expectError(t, c.Err(), reason); !slices.Equal(bodies(c), []string{"good"}) {
			t.Errorf("%s: got %q", reason, bodies(c))
		}
	}
}

func TestPropertiesAreReadAsRocketMQDoes(t *testing.T) {
	m := codec.Message{Properties: []byte("UNIQ_KEY\x01own\x02junk\x02TAGS\x01\x02\x01x\x02UNIQ_KEY\x01shared")}
	if string(m.ID()) != "shared" || string(m.SentID()) != "own" || m.Tags() != nil {
		t.Errorf("got id %q, sent id %q, tags %q", m.ID(), m.SentID(), m.Tags())
	}
	if m.Properties = []byte(wiretest.Properties("UNIQ_KEY", "only")); m.SentID() != nil {
		t.Errorf("got the sent id %q", m.SentID())
	}
}

// FuzzRecords reads any bytes as each kind of body.
func FuzzRecords(f *testing.F) {
	batch := wiretest.Batch(message{Body: []byte("Pub\x011\x02"), Properties: wiretest.Properties("sw8", "1-YQ==-2")}, message{})
	f.Add(byte(codec.BodySent), batch)
	f.Add(byte(codec.BodyRegister), compress(zlibFlag, registration))
	f.Add(byte(codec.BodyJSON), []byte(`{"l":[{"a":1},{"$ref":"$.l[0]"}]}`))
	f.Add(byte(codec.BodyStored), wiretest.Stored(message{Body: batch, SysFlag: innerBatch, BornHost: "[::1]:1"}))
	for _, sysFlag := range []int32{zlibFlag, lz4Flag, zstdFlag} {
		f.Add(byte(codec.BodyUnknown), wiretest.Stored(message{Body: compress(sysFlag, batch), SysFlag: sysFlag}))
	}
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		frame := wiretest.WithBody(wiretest.Request(codec.SendMessage, 1, "batch", "true"), body).Encode()
		c := contentOf(t, frame, codec.BodyKind(kind%8))
		for i := range c.Messages {
			m := &c.Messages[i]
			if !slices.IsSorted([]int32{0, m.Span.Start, m.BodySpan.Start, m.BodySpan.End, m.Span.End, int32(len(frame))}) {
				t.Errorf("message %d is at %v with its body at %v, in %d bytes", i, m.Span, m.BodySpan, len(frame))
			}
			if _, err := m.Body(); err != nil && c.Err() == nil {
				t.Errorf("the frame does not report %v", err)
			}
			m.TraceRecords()
			m.TraceID()
		}
	})
}

func FuzzPropertyLookUp(f *testing.F) {
	f.Add("XKEYS\x01a\x02KEYS\x01b\x02TAGS\x01KEYS\x01c\x02KEYS\x01\x02KEYSX\x01d", "KEYS")
	f.Add("a\x01b\x01c\x02a\x01d", "a\x01b")
	f.Fuzz(func(t *testing.T, text, name string) {
		var want []byte
		for key, value := range codec.Properties(text).All() {
			if string(key) == name {
				want = value
			}
		}
		if got := codec.Properties(text).Get(name); !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
