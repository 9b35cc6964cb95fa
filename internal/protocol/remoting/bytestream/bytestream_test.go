package bytestream

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func story(t *testing.T, frames io.Reader) string {
	var lines []string
	for _, r := range recordtest.Records(t, capture.Input{Name: "frames", Reader: frames, Convert: AsCapture}) {
		line := fmt.Sprintf("%v from the client: %t", r.Type, r.FromClient)
		if r.Request != nil {
			line += fmt.Sprint(", to ", r.Request.Number)
		}
		if r.IsFrame() && r.BodySize() > 0 {
			line += fmt.Sprintf(", %d of %d bytes", len(r.BodyBytes()), r.BodySize())
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestFramesArePairedWhicheverEndAsks(t *testing.T) {
	frames := wiretest.Encode(
		wiretest.WithBody(wiretest.Request(codec.SendMessage, 1, "topic", "orders"), make([]byte, 600_000)),
		wiretest.Response(codec.Success, 1),
		wiretest.Request(codec.CheckTransactionState, 4),
		wiretest.Response(codec.Success, 4))
	got := story(t, iotest.HalfReader(bytes.NewReader(frames)))
	for _, want := range []string{"request from the client: true, 600000 of 600000 bytes", "response from the client: false, to 1", "response from the client: true, to 3"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestDamageLosesNoOtherFrame(t *testing.T) {
	send := wiretest.Encode(wiretest.WithBody(wiretest.Request(codec.SendMessage, 1, "topic", "orders"), "0123456789"))
	answer := wiretest.Encode(wiretest.Response(codec.Success, 1))
	got := story(t, iotest.OneByteReader(bytes.NewReader(slices.Concat(send, []byte("junk\n"), answer, send[:len(send)-4]))))
	for _, want := range []string{"10 of 10 bytes", "malformed", "to 1", "6 of 10 bytes"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func FuzzAsCapture(f *testing.F) {
	f.Add(wiretest.Encode(wiretest.Request(codec.SendMessage, 1), wiretest.Response(codec.Success, 1)))
	f.Fuzz(func(t *testing.T, frames []byte) {
		made, err := io.ReadAll(AsCapture(bytes.NewReader(frames)))
		if err == nil && len(made) < len(frames) {
			t.Fatalf("%d bytes became a capture of %d", len(frames), len(made))
		}
	})
}
