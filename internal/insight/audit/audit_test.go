package audit_test

import (
	"fmt"
	"go/build"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

const seeds = 8

// measure also checks that each book balances.
func measure(t *testing.T, input capture.Input) *audit.Audit {
	t.Helper()
	m := model.New(model.Options{})
	a := audit.New(m, time.Second)
	doctortest.Feed(t, input, m)
	for _, book := range a.Books() {
		var sum int64
		for _, count := range book.In {
			sum += count
		}
		if sum != book.Stored || slices.Min(book.In[:]) < 0 {
			t.Errorf("%+v does not balance", book)
		}
	}
	return a
}

func brokenIn(a *audit.Audit) (promises, summaries string) {
	for _, row := range a.Broken() {
		promises += row.Promise.String()
		summaries += row.Summary
	}
	return promises, summaries
}

func TestDamageThatHasNoRuleBreaksTheRightPromise(t *testing.T) {
	for d, want := range map[damage]struct{ promise, says string }{
		none:         {},
		dropsOne:     {"delivers", "Group billing in topic orders skipped 1 message"},
		repeatsOne:   {"once", "Group billing in topic orders got 1 message again"},
		swapsTwo:     {"order", "Group ledger in topic postings does not keep order"},
		withholdsOne: {"delivers", "Group billing in topic orders handed 1 message back"},
	} {
		for seed := range uint64(seeds) {
			promises, summaries := brokenIn(measure(t, play(seed, d).Input()))
			if promises != want.promise || !strings.Contains(summaries, want.says) {
				t.Errorf("%s, seed %d: %q is broken: %s", d, seed, promises, summaries)
			}
		}
	}
}

func TestCuttingAHealthyCaptureOrLosingPacketsBreaksNothing(t *testing.T) {
	for seed := range uint64(10 * seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		whole := play(seed, none).Packets
		from, to := random.IntN(len(whole)), random.IntN(len(whole))
		for name, packets := range map[string][]capture.Packet{
			"cut":  whole[min(from, to) : max(from, to)+1],
			"loss": slices.DeleteFunc(slices.Clone(whole), func(capture.Packet) bool { return random.IntN(50) == 0 }),
		} {
			damaged := wiretest.Capture{Packets: packets}
			if promises, summaries := brokenIn(measure(t, damaged.Input())); promises != "" {
				t.Errorf("%s, seed %d: %s", name, seed, summaries)
			}
		}
	}
}

func TestHealthyTrafficIsAllFinishedAndHoldsWhatWasMeasured(t *testing.T) {
	played := play(0, none)
	a := measure(t, played.Input())
	var got []string
	for _, book := range a.Books() {
		got = append(got, fmt.Sprint(book.Topic, " ", book.Group, " ", book.In[audit.Finished]))
	}
	want := []string{fmt.Sprint("orders billing ", len(played.orders)), fmt.Sprint("postings ledger ", len(played.postings))}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, check := range a.Checks(a.Broken()) {
		if check.State != audit.Held || check.Good == 0 {
			t.Errorf("got %+v", check)
		}
	}
}

func TestBooksOfTheDemo(t *testing.T) {
	books := measure(t, capture.Input{Name: wiretest.Sample("demo")}).Books()
	billing := books[0]
	if billing.Group != "billing" || billing.Stored != 83 || billing.In[audit.Finished] != 82 || billing.In[audit.DeadLettered] != 1 {
		t.Errorf("got %+v", billing)
	}
}

func TestTheMessagesThatNeverCameHaveTheirDelayLevelInCommon(t *testing.T) {
	rows := measure(t, capture.Input{Name: "../doctor/rules/testdata/schedule-stalled.pcap.gz"}).Broken()
	if len(rows) != 1 || len(rows[0].Common) == 0 || rows[0].Common[0].Field != "delay_level" || rows[0].Common[0].Value != "3" {
		t.Errorf("got %+v", rows)
	}
}

func TestTheAuditImportsNoRule(t *testing.T) {
	seen := map[string]bool{}
	var visit func(path string)
	visit = func(path string) {
		folder, isOurs := strings.CutPrefix(path, "rmqsniff/")
		if !isOurs || seen[path] {
			return
		}
		seen[path] = true
		if strings.Contains(path, "doctor") {
			t.Errorf("the audit depends on %s", path)
		}
		pkg, err := build.ImportDir("../../../"+folder, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range pkg.Imports {
			visit(imported)
		}
	}
	visit("rmqsniff/internal/insight/audit")
}

func TestWhatAnEarlierFilterRejectedIsNotPassedOver(t *testing.T) {
	s := doctortest.NewScene()
	shop := doctortest.Shop{Sends: doctortest.FourQueues, Tag: "paid", Filter: "shipped", Skips: true, Ends: map[int]int{}, Done: map[int]int{}}
	producer, consumer := s.Connect(doctortest.App3, doctortest.BrokerA), s.Connect(doctortest.App1, doctortest.BrokerA)
	shop.Listed = []string{"member"}
	s.Every(5*time.Second, 12, func(step int) {
		if step == 4 {
			shop.Filter, shop.Skips = "paid", false
		}
		shop.Produce(producer)
		shop.Consume(consumer, "member", doctortest.FourQueues, step)
	})
	if promises, summaries := brokenIn(measure(t, s.Input())); promises != "" {
		t.Error(summaries)
	}
}

func TestThePollsOfADeadClientHideNothing(t *testing.T) {
	played := play(0, dropsOne)
	dead := played.Resume("10.0.1.9", doctortest.BrokerA)
	played.Every(2*time.Second, 3, func(int) { dead.Server.Hold(doctortest.OK().Encode()).Send() })
	if promises, _ := brokenIn(measure(t, played.Input())); promises != "delivers" {
		t.Errorf("%q is broken", promises)
	}
}
