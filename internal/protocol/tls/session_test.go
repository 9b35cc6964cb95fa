package tls

import (
	"bytes"
	stdtls "crypto/tls"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/reassembly"
)

const (
	tls13     = 0
	tls12     = stdtls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
	tls12Long = stdtls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
	chacha12  = stdtls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
	all       = math.MaxInt
)

func forEachSuite(t *testing.T, test func(t *testing.T, suiteID uint16)) {
	for name, suiteID := range map[string]uint16{"TLS 1.3": tls13, "AES-128": tls12, "AES-256": tls12Long, "ChaCha20": chacha12} {
		t.Run(name, func(t *testing.T) { test(t, suiteID) })
	}
}

func TestFramesAreReadInSegmentsOfAnySize(t *testing.T) {
	forEachSuite(t, func(t *testing.T, suiteID uint16) {
		k := converseWith(t, suiteID, 10, 5000, 0)
		for _, mss := range []int{1, 4, 7, 1448} {
			decrypt(t, k.capture(mss, nil), k.keys.String()).expect(t, 1, -1, 2, -2, 3, -3)
		}
	})
}

func TestHandshakeIsEnoughWithoutTheSyn(t *testing.T) {
	k := converseWith(t, tls13, 10)
	c := k.capture(1448, nil)
	c.Packets = c.Packets[3:]
	decrypt(t, c, k.keys.String()).expect(t, 1, -1)
}

func TestResumedSessionsAreRead(t *testing.T) {
	forEachSuite(t, func(t *testing.T, suiteID uint16) {
		client, server := configs(t, suiteID)
		first := converse(t, client, server, 10)
		resumed := converse(t, client, server, 10)
		if !resumed.state.DidResume {
			t.Fatal("the session was not resumed")
		}
		// Go logs nothing when TLS 1.2 resumes, and the Java agent files a secret under an id of its own.
		keys := resumed.keys.String() + asAgentWrites(first.keys.String())
		decrypt(t, resumed.capture(1448, nil), keys).expect(t, 1, -1)
	})
}

func asAgentWrites(keys string) string {
	return regexp.MustCompile(`CLIENT_RANDOM (\w+) `).ReplaceAllString(keys, "RSA Session-ID:$1 Master-Key:")
}

func TestSecretsMayBePaddedWithZeros(t *testing.T) {
	forEachSuite(t, func(t *testing.T, suiteID uint16) {
		k := converseWith(t, suiteID, 10)
		for _, size := range []int{48, 64} {
			var keys strings.Builder
			for line := range strings.Lines(k.keys.String()) {
				words := strings.Fields(line)
				zeros := strings.Repeat("00", size)
				fmt.Fprintln(&keys, words[0], words[1], words[2]+zeros[len(words[2]):])
				fmt.Fprintln(&keys, words[0], words[1], zeros)
			}
			decrypt(t, k.capture(1448, nil), keys.String()).expect(t, 1, -1)
		}
	})
}

func TestHelloRetryRequestIsFollowed(t *testing.T) {
	client, server := configs(t, tls13)
	server.CurvePreferences = []stdtls.CurveID{stdtls.CurveP384}
	k := converse(t, client, server, 10)
	if !k.state.HelloRetryRequest {
		t.Fatal("the server asked for no second hello")
	}
	decrypt(t, k.capture(1448, nil), k.keys.String()).expect(t, 1, -1)
}

func TestReadingGoesOnAfterAGap(t *testing.T) {
	forEachSuite(t, func(t *testing.T, suiteID uint16) {
		k := converseWith(t, suiteID, 100, 100, 100, 100, 100)
		request := func(n int) int { return k.firstData + 2*(n-1) }
		for name, test := range map[string]struct {
			send func(int, *wiretest.End, []byte)
			want []int32
		}{
			"inside a record":       {losing(30, 60, request(2)), []int32{1, -1, -2, 3, -3, 4, -4, 5, -5}},
			"in a record's header":  {losing(2, 4, request(2)), []int32{1, -1, -2, 3, -3, 4, -4, 5, -5}},
			"of several records":    {losing(0, all, request(2), request(3), request(4)), []int32{1, -1, -2, -3, -4, 5, -5}},
			"of the first data":     {losing(0, all, request(1)), []int32{-1, 2, -2, 3, -3, 4, -4, 5, -5}},
			"late in the handshake": {losing(0, all, 2), []int32{1, -1, 2, -2, 3, -3, 4, -4, 5, -5}},
			"late in each hello":    {losing(120, 150, 0, 1), []int32{1, -1, 2, -2, 3, -3, 4, -4, 5, -5}},
		} {
			t.Run(name, func(t *testing.T) {
				for _, mss := range []int{3, 1448} {
					r := decrypt(t, k.capture(mss, test.send), k.keys.String())
					r.expect(t, test.want...)
					if lostFrames := len(test.want) < 10; lostFrames != (r.gaps > 0) {
						t.Errorf("got %d gaps", r.gaps)
					}
				}
			})
		}
	})
}

func TestCorruptRecordSpoilsOnlyItself(t *testing.T) {
	forEachSuite(t, func(t *testing.T, suiteID uint16) {
		for _, at := range []int{0, 40} {
			k := converseWith(t, suiteID, 100, 100, 100)
			k.writes[k.firstData+2].data[at] ^= 0xff
			r := decrypt(t, k.capture(1448, nil), k.keys.String())
			r.expect(t, 1, -1, -2, 3, -3)
			if r.gaps != 1 {
				t.Errorf("got %d gaps", r.gaps)
			}
		}
	})
}

func TestFrameSaysWhichRecordsCarriedIt(t *testing.T) {
	k := converseWith(t, tls13, 40_000)
	var want reassembly.Range
	for i, w := range k.writes {
		if w.fromClient {
			want.End += int64(len(w.data))
		}
		if i == k.firstData-1 {
			want.Start = want.End
		}
	}
	r := decrypt(t, k.capture(1448, nil), k.keys.String())
	got := r.frames[0]
	if got.Wire != want || got.Offset != 0 || !got.Encrypted || got.Start >= got.Time || r.ackedAt[want.End] <= got.Time {
		t.Errorf("got %v at %d from %d to %d, want %v", got.Wire, got.Offset, got.Start, got.Time, want)
	}
}

func TestClosedConnectionsSayWhy(t *testing.T) {
	k := converseWith(t, tls13, 10, 10, 10, 10)
	keys := k.keys.String()
	other := converseWith(t, tls13).keys.String()
	decrypt(t, k.capture(1448, nil), other).expectUnread(t, "no key")
	decrypt(t, k.capture(1448, losing(0, all, 0)), keys).expectUnread(t, "not captured")
	decrypt(t, k.capture(1448, losing(0, all, 1)), keys).expectUnread(t, "not captured")

	late := wiretest.New()
	late.Join(wiretest.Client, wiretest.Broker).Client.Write(k.writes[k.firstData].data)
	decrypt(t, late, keys).expectUnread(t, "not captured")

	refused := wiretest.New()
	conn := refused.Dial(wiretest.Client, wiretest.Broker)
	conn.Client.Write(k.writes[0].data)
	conn.Server.Fin()
	decrypt(t, refused, keys).expectUnread(t, "did not finish")

	cut := k.capture(1448, nil)
	cut.Snap(54 + 90)
	decrypt(t, cut, keys).expectUnread(t, "cut or missing")

	wrong := regexp.MustCompile(`(?m)\w{8}$`).ReplaceAllString(keys, "00000000")
	decrypt(t, k.capture(1448, nil), wrong).expectUnread(t, "does not fit")

	old := converseWith(t, stdtls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, 10)
	decrypt(t, old.capture(1448, nil), old.keys.String()).expectUnread(t, "AES_128_CBC_SHA is not supported")
}

func TestKeyMayComeAMomentLate(t *testing.T) {
	forEachSuite(t, func(t *testing.T, suiteID uint16) {
		k := converseWith(t, suiteID, 10, 10)
		for _, delay := range []time.Duration{time.Second, keyWait + time.Second} {
			path := filepath.Join(t.TempDir(), "keys")
			writeFile(t, path, "")
			r := newRun(openKeys(t, path))
			c := k.capture(1448, nil)
			r.feed(t, c.Source(t), nil)
			keys := k.keys.String()
			writeFile(t, path, keys[:len(keys)-21]) // in the middle of a line
			r.decrypter.Advance(c.Now.Add(delay))
			writeFile(t, path, keys)
			r.decrypter.Advance(c.Now.Add(delay))
			if delay > keyWait {
				r.expectUnread(t, "no key")
				continue
			}
			r.expect(t, 1, -1, 2, -2)
			if len(r.frames) > 0 && r.ackedAt[r.frames[0].Wire.End].Sub(r.frames[0].Time) != c.Step {
				t.Error("the first request's acknowledgement lost its time")
			}
		}
	})
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	err := os.WriteFile(path, []byte(text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
}

// transcript keeps the decrypted text of each side.
type transcript struct {
	reassembly.Consumer
	text [2]string
}

func (c *transcript) Data(chunk *reassembly.Chunk) {
	if chunk.Encrypted {
		c.text[chunk.Side] += string(chunk.Data)
	}
}

// The recording is of OpenSSL with TLS_CHACHA20_POLY1305_SHA256. Its server pads its records, and
// its client asks for new keys in both directions after the words "two" and "four".
func TestKeyUpdatesAreFollowedEvenIfLost(t *testing.T) {
	const keyUpdateSize = 27
	for _, lose := range []bool{false, true} {
		got := &transcript{Consumer: new(reassembly.Link).Inner()}
		r := newRun(openKeys(t, "testdata/key-updates.keys"), func(*reassembly.Link) reassembly.Consumer { return got })
		updates := 0
		r.feed(t, openCapture(t, "testdata/key-updates.pcap.gz"), func(s capture.Segment) []capture.Segment {
			// The word "four" is as long as an update.
			if len(s.Payload) == keyUpdateSize {
				updates++
				if lose && updates == 1 {
					return nil
				}
			}
			return []capture.Segment{s}
		})
		r.assembler.Close()
		if got.text[1] != "one\ntwo\nthree\nfour\nfive\nsix\n" || strings.Count(got.text[0], "answer") != 8 {
			t.Errorf("with a lost update: %v, got %q", lose, got.text)
		}
	}
}

// recut divides each segment into parts of that size.
func recut(size int) func(capture.Segment) []capture.Segment {
	return func(s capture.Segment) (parts []capture.Segment) {
		for len(s.Payload) > size {
			part := s
			part.Payload = s.Payload[:size]
			part.Flags = capture.ACK
			parts = append(parts, part)
			s.Payload = s.Payload[size:]
			s.Seq += uint32(size)
		}
		return append(parts, s)
	}
}

func TestRecordingGivesTheFramesThatRocketMQRead(t *testing.T) {
	var want []string
	for _, f := range wiretest.Frames(t, "tls-remoting") {
		want = append(want, fmt.Sprint(f.Time.UnixMicro(), f.Opaque, f.Length))
	}
	slices.Sort(want)
	for _, size := range []int{3, 100, all} {
		r := newRun(openKeys(t, "../../../samples/tls/remoting.keys"))
		r.feed(t, openCapture(t, "../../../samples/tls/remoting.pcap.gz"), recut(size))
		r.assembler.Close()
		var got []string
		for i, f := range r.frames {
			got = append(got, fmt.Sprint(f.Time.Std().UnixMicro(), r.opaques[i], len(f.Data)))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) || r.decrypter.Stats().Decrypted != 4 {
			t.Errorf("in segments of %d: got %d frames and %+v, want %d frames", size, len(got), r.decrypter.Stats(), len(want))
		}
	}
}

func TestAgentsSessionIDsAreFound(t *testing.T) {
	r := newRun(openKeys(t, wiretest.External(t, "trials/grpc/tls-remoting-12.keys")))
	r.decrypter.keys.loose = nil // so that only the ids can find them
	r.feed(t, openCapture(t, wiretest.External(t, "trials/grpc/tls-remoting-12.pcap.gz")), nil)
	r.assembler.Close()
	if len(r.opaques) != 144 {
		t.Errorf("got %d frames and %v, want 144", len(r.opaques), r.unread)
	}
}

// The recording is of a 5.3.3 Java client on TLS 1.2 with session tickets, and the log is its agent's. The
// client gave up its first connection in the handshake, and the log has a line for each of the other three.
func TestAgentsSecretsAreFoundThoughTicketsHideTheirIDs(t *testing.T) {
	r := newRun(openKeys(t, "testdata/tickets.keys"))
	r.feed(t, openCapture(t, "testdata/tickets.pcap.gz"), nil)
	r.assembler.Close()
	want := Stats{Decrypted: 3}
	want.Unread[handshakeFailed] = 1
	if r.decrypter.Stats() != want || len(r.opaques) == 0 || r.gaps > 0 {
		t.Errorf("got %+v, %d frames and %d gaps", r.decrypter.Stats(), len(r.opaques), r.gaps)
	}
}

// FuzzSession changes bytes of a real conversation, and loses some. A script has four bytes a step.
func FuzzSession(f *testing.F) {
	talks := []*talk{converseWith(f, tls13, 10, 2000, 10), converseWith(f, tls12, 10, 2000, 10)}
	var real [][]byte
	for _, k := range talks {
		for _, frame := range decrypt(f, k.capture(1448, nil), k.keys.String()).frames {
			real = append(real, frame.Data)
		}
	}
	f.Add(uint8(0), []byte{0, 43, 200, 0, 4, 3, 1, 9})
	f.Add(uint8(41), []byte{1, 4, 255, 0, 5, 0, 0, 200})
	f.Fuzz(func(t *testing.T, mss uint8, script []byte) {
		k := talks[mss%2]
		c := k.capture(int(mss)*8+16, func(index int, from *wiretest.End, data []byte) {
			data = bytes.Clone(data)
			start, end := 0, 0
			for rest := script; len(rest) >= 4; rest = rest[4:] {
				if int(rest[0])%len(k.writes) == index {
					start = int(rest[1]) % len(data)
					end = start + int(rest[3])
					data[start] ^= rest[2]
				}
			}
			losing(start, end, index)(index, from, data)
		})
		r := decrypt(t, c, k.keys.String())
		for _, frame := range r.frames {
			isReal := slices.ContainsFunc(real, func(b []byte) bool { return bytes.HasPrefix(b, frame.Data) })
			if !isReal {
				t.Errorf("a frame was invented: %q", frame.Data)
			}
		}
		if len(r.unread) > 1 || r.assembler.Memory() != 0 {
			t.Errorf("got %v, and %d bytes are still held", r.unread, r.assembler.Memory())
		}
	})
}

// FuzzRecords sends any bytes after the start of a ClientHello.
func FuzzRecords(f *testing.F) {
	k := converseWith(f, tls12, 10)
	f.Add(k.writes[0].data[2:], slices.Concat(k.writes[1].data, k.writes[3].data), uint8(200))
	f.Fuzz(func(t *testing.T, asked, answered []byte, mss uint8) {
		c := wiretest.New()
		c.MSS = int(mss) + 1
		conn := c.Dial(wiretest.Client, wiretest.Broker)
		conn.Client.Write(append([]byte{handshake, 3}, asked...))
		conn.Server.Write(answered)
		r := decrypt(t, c, k.keys.String())
		if len(r.unread) > 1 || r.assembler.Memory() != 0 {
			t.Errorf("got %v, and %d bytes are still held", r.unread, r.assembler.Memory())
		}
	})
}

func BenchmarkDecrypt(b *testing.B) {
	k := converseWith(b, tls13, slices.Repeat([]int{1000}, 400)...)
	c := k.capture(1448, nil)
	b.SetBytes(int64(len(c.Bytes())))
	for b.Loop() {
		decrypt(b, c, k.keys.String())
	}
}
