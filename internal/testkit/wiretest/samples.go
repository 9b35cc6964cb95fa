package wiretest

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// root is the module's folder. It is found before any test can change directory.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_, err := os.Stat(filepath.Join(dir, "go.mod"))
		if err == nil {
			break
		}
	}
	return dir
}()

const captureSuffix = ".pcap.gz"

// Sample returns the path of a capture in samples/, such as "demo".
func Sample(name string) string { return filepath.Join(root, "samples", name+captureSuffix) }

// Samples returns the names of the captures in samples/.
func Samples() []string {
	names, _ := filepath.Glob(Sample("*")) // the pattern is valid
	for i, path := range names {
		names[i] = strings.TrimSuffix(filepath.Base(path), captureSuffix)
	}
	return names
}

// External returns a path in the optional folder of test data, named shared, that
// lies beside the module. It skips the test if there is no such file.
func External(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(root, "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs external test data: %v", err)
	}
	return path
}

// Frame is a frame as RocketMQ's own decoder read it.
type Frame struct {
	Time                  time.Time
	Src, Dst              string
	Type, Name            string
	Code, Opaque, Version int32
	Encoding, Language    string
	Length                int
	BodyLength            int `json:"body_length"`
	Remark                string
	Ext                   map[string]string
	Seq                   uint32  // of its first byte
	RequestCode           int32   `json:"request_code"` // of a response whose request was captured
	LatencyMS             float64 `json:"latency_ms"`
	Messages              []FrameMessage
}

// FrameMessage is a message in a Frame.
type FrameMessage struct {
	Topic, ID, Tags string
	Keys            string // separated by spaces
	// BodyLength and BodyCRC32 are those of the decompressed body.
	BodyLength int    `json:"body_length"`
	BodyCRC32  uint32 `json:"body_crc32"`
	// The rest is given for stored messages only.
	QueueID        int32  `json:"queue_id"`
	QueueOffset    int64  `json:"queue_offset"`
	OffsetID       string `json:"offset_id"`
	ReconsumeTimes int32  `json:"reconsume_times"`
}

// Frames returns the frames that a sample is known to hold.
func Frames(t testing.TB, sample string) (frames []Frame) {
	t.Helper()
	file, err := os.Open(filepath.Join(root, "samples", "testdata", sample+".frames.jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(lines)
	for decoder.More() {
		var f Frame
		if err := decoder.Decode(&f); err != nil {
			t.Fatal(err)
		}
		frames = append(frames, f)
	}
	return frames
}
