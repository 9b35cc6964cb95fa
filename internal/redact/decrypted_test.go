package redact

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/protocol/tls"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// exchanges notes the frames of a capture, and what says that bytes are wrong or missing.
type exchanges struct {
	record.Ignore
	frames, damage, names []string
}

func (e *exchanges) Record(r *record.Record) {
	switch {
	case r.IsFrame():
		e.frames = append(e.frames, fmt.Sprint(r.Time, r.Type, r.Code, r.Status, r.Length, r.Request != nil, len(r.Messages())))
		e.names = append(e.names, r.Topic, r.Group, r.ClientID)
	case r.Type == record.Gap || r.Type == record.Malformed || r.Type == record.Foreign:
		e.damage = append(e.damage, r.Type.String())
	}
}

func keysOf(t *testing.T, recording string) *tls.KeyFile {
	keys, err := tls.OpenKeyFile(recording + ".keys")
	clitest.Check(t, err)
	t.Cleanup(func() { keys.Close() })
	return keys
}

func exchangesIn(t *testing.T, input capture.Input, keys *tls.KeyFile) *exchanges {
	var found exchanges
	_, err := pipeline.Run(t.Context(), wiretest.Open(t, input), pipeline.Options{Keys: keys}, &found)
	clitest.Check(t, err)
	return &found
}

var encrypted = []string{"../../samples/tls/remoting", "testdata/tls/grpc"}

func TestTLSIsWrittenUnencryptedWithTheSameFrames(t *testing.T) {
	for _, recording := range encrypted {
		original := capture.Input{Name: recording + ".pcap.gz"}
		file, result := redactedWith(t, original, keysOf(t, recording))
		want := exchangesIn(t, original, keysOf(t, recording))
		got := exchangesIn(t, inputOf(file), nil)
		if len(want.frames) == 0 || result.Decrypted == 0 || !slices.Equal(got.frames, want.frames) || len(got.damage) > 0 {
			t.Errorf("%s: %d frames became %d, with the damage %v", recording, len(want.frames), len(got.frames), got.damage)
		}
		for _, name := range want.names {
			isPrivate := len(name) >= 7 && result.Pseudonyms[name] != ""
			if isPrivate && (bytes.Contains(file, []byte(name)) || slices.Contains(got.names, name)) {
				t.Fatalf("%s is still there", name)
			}
		}
	}
}

// withLosses returns a capture that lacks about one in so many packets with data.
func withLosses(t *testing.T, path string, random *rand.Rand, oneIn int) []byte {
	var file bytes.Buffer
	w := capture.NewWriter(&file, capture.Pcapng)
	for _, segment := range wiretest.Segments(t, wiretest.Open(t, capture.Input{Name: path})) {
		if len(segment.Payload) == 0 || random.IntN(oneIn) > 0 {
			clitest.Check(t, w.Write(&segment.Packet))
		}
	}
	clitest.Check(t, w.Finish())
	return file.Bytes()
}

func TestLostPacketsBecomeGapsAndNothingElse(t *testing.T) {
	for _, recording := range append([]string{"testdata/grpc-errors", "../protocol/grpc/testdata/midstream"}, encrypted...) {
		keys := func() *tls.KeyFile {
			if !slices.Contains(encrypted, recording) {
				return nil
			}
			return keysOf(t, recording)
		}
		for seed := range uint64(8) {
			original := withLosses(t, recording+".pcap.gz", rand.New(rand.NewPCG(seed, 0)), 25)
			file, _ := redactedWith(t, inputOf(original), keys())
			want := exchangesIn(t, inputOf(original), keys())
			got := exchangesIn(t, inputOf(file), nil)
			slices.Sort(want.frames)
			slices.Sort(got.frames)
			if !slices.Equal(got.frames, want.frames) {
				t.Errorf("%s, seed %d: %d frames became %d, or other ones", recording, seed, len(want.frames), len(got.frames))
			}
			for _, kind := range got.damage {
				if !slices.Contains(want.damage, kind) {
					t.Errorf("%s, seed %d: a record of the type %s has appeared", recording, seed, kind)
				}
			}
		}
	}
}

func TestTLSWithoutAKeyIsBlankedAndCounted(t *testing.T) {
	file, result := redacted(t, capture.Input{Name: encrypted[0] + ".pcap.gz"})
	frames := exchangesIn(t, inputOf(file), keysOf(t, encrypted[0])).frames
	if len(frames) != int(result.Frames) || result.Decrypted > 0 || result.Blanked.TLSConnections == 0 {
		t.Errorf("%d frames can be read, and the result is %+v", len(frames), result.Result)
	}
}
