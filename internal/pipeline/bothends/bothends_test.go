package bothends

import (
	"net/netip"
	"testing"
	"time"

	"rmqsniff/capture"
)

var (
	client = netip.MustParseAddrPort("10.0.1.1:40000")
	broker = netip.MustParseAddrPort("10.0.0.21:10911")
)

// origin makes the sequence numbers wrap after 150 bytes.
const origin = 1<<32 - 150

func sent(at capture.Time, from, to uint32) capture.Sighting {
	return capture.Sighting{Time: at, Src: client, Dst: broker, Seq: origin + from, Length: to - from}
}

func answered(at capture.Time, upTo uint32) capture.Sighting {
	return capture.Sighting{Time: at, Src: broker, Dst: client, Ack: origin + upTo, Length: 1}
}

func TestTimeIsWhenAllBytesHadArrived(t *testing.T) {
	const late = capture.Time(10 * time.Minute)
	for name, c := range map[string]struct {
		seen []capture.Sighting
		want map[uint32]capture.Time // 0 for no time
	}{
		"in order": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(2, 100, 200)},
			want: map[uint32]capture.Time{0: 0, 50: 1, 100: 1, 101: 2, 200: 2, 201: 0},
		},
		"sent again": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(5, 0, 100), sent(6, 0, 200)},
			want: map[uint32]capture.Time{100: 1, 200: 6},
		},
		"behind a lost packet": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(2, 200, 300), answered(3, 100), sent(9, 100, 200)},
			want: map[uint32]capture.Time{200: 9, 300: 9},
		},
		"behind a packet that was not captured": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(2, 200, 300), answered(3, 300)},
			want: map[uint32]capture.Time{200: 0, 300: 2},
		},
		"after a bare acknowledgement behind a hole": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(2, 200, 200), sent(3, 200, 300), answered(4, 300)},
			want: map[uint32]capture.Time{200: 0, 300: 3},
		},
		"a new connection on the same ports": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(2, 1<<30, 1<<30+100)},
			want: map[uint32]capture.Time{1<<30 + 100: 2},
		},
		"long ago": {
			seen: []capture.Sighting{sent(1, 0, 100), sent(late, 100, 200)},
			want: map[uint32]capture.Time{100: 0, 200: late},
		},
	} {
		var table Table
		table.Add(c.seen)
		for end, want := range c.want {
			got, known := table.Reached(client, broker, origin+end)
			if got != want || known != (want != 0) {
				t.Errorf("%s, byte %d: got %d, %v; want %d", name, end, got, known, want)
			}
		}
	}
}

func TestFullTableKeepsTheNewestTimes(t *testing.T) {
	var table Table
	const packets = maxMarks + 10
	for i := range uint32(packets) {
		table.Add([]capture.Sighting{sent(capture.Time(i+1), i, i+1)})
	}
	last := uint32(packets)
	got, _ := table.Reached(client, broker, origin+last)
	if got != packets || table.marks > maxMarks {
		t.Errorf("got the time %d with %d marks", got, table.marks)
	}
}
