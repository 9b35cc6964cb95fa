package record

import (
	"math"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// AckTime returns the time from a request's first byte until the peer's TCP had acknowledged all of it.
func (r *Facts) AckTime() (time.Duration, bool) {
	return r.Acked.Sub(r.Start), r.Acked != 0
}

// FromMillis turns milliseconds since the epoch, as messages give their times, into a capture time.
// It reports false for what cannot be one.
func FromMillis(epochMillis int64) (capture.Time, bool) {
	const year2255 = 9e12 // near the end of a capture.Time
	if epochMillis <= 0 || epochMillis >= year2255 {
		return 0, false
	}
	return capture.Time(epochMillis * int64(time.Millisecond)), true
}

// Millis turns a number of milliseconds from the wire into a length of time, without overflow.
func Millis(count int64) time.Duration {
	const most = math.MaxInt64 / int64(time.Millisecond)
	return time.Duration(min(max(count, -most), most)) * time.Millisecond
}

// Age returns the time from a message's born time until a frame carried it.
// It includes any difference between the producer's clock and the capture's.
func Age(m *codec.Message, seen capture.Time) (time.Duration, bool) {
	born, known := FromMillis(m.BornTime)
	return seen.Sub(born), known && seen != 0 // a frame without packets has no time
}

// Wait returns how long a delivered message could have been delivered before r. For a
// delayed, transactional or retried message that begins later than its age.
func (r *Record) Wait(m *codec.Message) (time.Duration, bool) {
	if !m.Stored || r.Journey() != Delivered {
		return 0, false
	}
	traits := TraitsOf(m.Properties, m.SysFlag)
	isRetry := m.ReconsumeTimes > 0
	switch {
	case traits.Delay.IsSet() && !isRetry:
		wait, known := r.since(traits.Delay.Due(m.BornTime))
		return max(0, wait), known // a broker may fire a timer up to a second early
	case traits.Parked || isRetry:
		// The broker stores it again at the moment when it may be delivered.
		return r.since(m.StoreTime)
	}
	return Age(m, r.Time)
}

func (r *Record) since(epochMillis int64) (time.Duration, bool) {
	at, known := FromMillis(epochMillis)
	return r.Time.Sub(at), known && r.Time != 0
}
