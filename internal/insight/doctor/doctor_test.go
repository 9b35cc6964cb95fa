package doctor

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/budget"
	"rmqsniff/internal/record"
)

func diagnose(t testing.TB, play func(*scene)) *Doctor {
	s, d := newScene(), New(Options{})
	play(s)
	feed(t, s.Input(), d)
	return d
}

func TestCauseIsReportedInPlaceOfItsSymptom(t *testing.T) {
	stuck := consumes(func(i int) (int, int) { return 7, 8 + 3*i })
	mismatch := subscribe([]string{"orders:*"}, []string{"refunds:*"})
	expect(t, diagnose(t, func(s *scene) { mismatch(s); stuck(s) }).Findings(), "error subscription-mismatch")
	expect(t, diagnose(t, func(s *scene) { mismatch(s); s.Idle(time.Hour); stuck(s) }).Findings(), "error subscription-mismatch, error queue-stuck")
}

func TestSelectionPicksFindingsByTheirEvidence(t *testing.T) {
	s, d := newScene(), New(Options{})
	sendGets(codec.SystemBusy, "")(s)
	s.dial(app1, brokerB).call(send("refunds"), refused(codec.MessageIllegal, ""))
	d.Select(func(r *record.Record) bool { return r.Topic == "refunds" })
	feed(t, s.Input(), d)
	expect(t, d.Findings(), "error message-rejected")
}

// onlooker asks for the findings five times a second, as a live view might.
type onlooker struct {
	record.Ignore
	doctor *Doctor
	seen   []Finding
	looked capture.Time
}

func (o *onlooker) Record(r *record.Record) {
	if r.Time.Sub(o.looked) < 200*time.Millisecond {
		return
	}
	o.looked = r.Time
	for _, f := range o.doctor.Findings() {
		if f.Severity > Info && !slices.ContainsFunc(o.seen, func(old Finding) bool { return old.Key == f.Key }) {
			o.seen = append(o.seen, f)
		}
	}
}

func TestFindingsOnTheWayAreNoFalseAlarms(t *testing.T) {
	skipIfShort(t)
	for _, r := range ownRecordings(t) {
		t.Run(r.name, func(t *testing.T) {
			live := &onlooker{doctor: New(Options{})}
			feed(t, r.input(), live.doctor, live)
			r.checkNoFalseAlarm(t, live.seen)
			r.checkNamed(t, live.doctor.Findings())
		})
	}
}

func TestCoverageSaysWhatWasNotJudged(t *testing.T) {
	for words, play := range map[string]func(*scene){
		"no RocketMQ frame": func(s *scene) { s.Idle(0) },
		"spans only":        func(s *scene) { s.dial(app1, brokerA).works() },
		"No heartbeat with the subscriptions of group billing": consumes(func(i int) (int, int) { return i, i }),
		"group billing stopped committing": func(s *scene) {
			consumes(func(i int) (int, int) { return i, i + 50 })(s)
			s.Idle(time.Minute)
		},
	} {
		d := diagnose(t, play)
		if got := strings.Join(d.Coverage().Unjudged, "\n"); !strings.Contains(got, words) || len(d.Findings()) > 0 {
			t.Errorf("want %q and no finding; got %q and %v", words, got, d.Findings())
		}
	}
}

func TestFindingsAreLimitedAndExpire(t *testing.T) {
	const topics = 500
	flood := func(s *scene) {
		l := s.dial(app1, brokerA)
		s.every(0, topics, func(i int) { l.call(send(fmt.Sprint("topic-", i)), refused(codec.MessageIllegal, "")) })
	}
	s := newScene()
	flood(s)
	d := New(Options{Memory: 1 << 20})
	feed(t, s.Input(), d)
	kept := len(d.Findings())
	givenUp := budget.Shortage{What: "message-rejected findings", Count: int64(topics - kept), Effect: "findings may be missing"}
	if kept == 0 || !slices.Contains(d.cluster.Clock.Shortages(), givenUp) {
		t.Errorf("got %d findings, and the shortages %v", kept, d.cluster.Clock.Shortages())
	}
	d = diagnose(t, func(s *scene) { flood(s); s.Idle(findingLife + time.Minute) })
	if len(d.Findings()) != 0 || d.Coverage().expired != topics {
		t.Errorf("a day later: %d findings, %d expired", len(d.Findings()), d.Coverage().expired)
	}
}

// manyTopics plays a look-up, a send, a delivery and a commit for each of n topics, at a thousand topics a second.
func manyTopics(n int) func(*scene) {
	return func(s *scene) {
		routes, l := s.dial(app1, nameServer), s.dial(app1, brokerA)
		s.every(time.Millisecond, n, func(i int) {
			topic, id := fmt.Sprint("topic-", i), strconv.Itoa(i)
			routes.call(lookUp(topic), route(brokerA, 6))
			l.call(send(topic, "UNIQ_KEY", id), storedAt(i))
			l.call(pull(topic, i), deliver(i+1, message(topic, i, "UNIQ_KEY", id, "KEYS", id)))
			l.call(ofQueue(codec.UpdateConsumerOffset, topic, "commitOffset", id), ok())
		})
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestStateIsReleasedAsCaptureTimePasses(t *testing.T) {
	skipIfShort(t)
	held := func(quiet time.Duration) int64 {
		before := heapInUse()
		d := diagnose(t, func(s *scene) { manyTopics(1000)(s); s.Idle(quiet) })
		defer runtime.KeepAlive(d)
		return heapInUse() - before
	}
	// The maps keep their room, which is bounded by their limits.
	if busy, later := held(0), held(2*time.Hour); later > busy*3/4 {
		t.Errorf("holds %d bytes at once, and still %d after two hours", busy, later)
	}
}

func BenchmarkTopics(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			s := newScene()
			manyTopics(n)(s)
			r := recording{file: s.Bytes()}
			s.Packets = nil
			before := heapInUse()
			var d *Doctor
			for b.Loop() {
				d = New(Options{})
				feed(b, r.input(), d)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(int64(b.N)*d.Coverage().Frames), "ns/frame")
			b.ReportMetric(float64(heapInUse()-before)/(1<<20), "MiB-held")
			runtime.KeepAlive(d)
			runtime.KeepAlive(r)
		})
	}
}

func TestTotalsStayExactWhenHostsAreGivenUp(t *testing.T) {
	skipIfShort(t)
	const hosts = 10_000
	s := newScene()
	for i := range hosts {
		l := s.join(fmt.Sprint("10.1.", i/250, ".", 1+i%250), brokerA)
		l.Syn()
		l.Server.Reset()
	}
	d := New(Options{Memory: budget.Least})
	feed(t, s.Input(), d)
	expect(t, d.Findings(), "error broker-unreachable", "10,000 SYNs")
	if !strings.Contains(strings.Join(d.Coverage().Unjudged, " "), "Raise --memory") {
		t.Error("the shortage is not told")
	}
}

func TestResetIsReportedWhenTheLedgerHasNoRoomForItsConnection(t *testing.T) {
	s := newScene()
	for range 2000 {
		s.dial(app1, brokerA).works()
	}
	s.dial(app2, brokerA).works().retransmit(1, 0).Server.Reset()
	d := New(Options{Memory: 1 << 20})
	feed(t, s.Input(), d)
	isDrop := func(f Finding) bool { return f.Rule == connectionDropped.ID }
	if !slices.ContainsFunc(d.Findings(), isDrop) {
		t.Errorf("got %v", d.Findings())
	}
}

func TestSlowMovesTheThreshold(t *testing.T) {
	s := newScene()
	s.dial(app1, brokerA).works().ask(send("orders")).wait(400 * time.Millisecond).answer(ok())
	d := New(Options{Slow: 300 * time.Millisecond})
	feed(t, s.Input(), d)
	expect(t, d.Findings(), "warning slow-response", "for 0.3 s or more")
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("reads much traffic")
	}
}
