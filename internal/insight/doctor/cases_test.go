package doctor

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// A story is some traffic, and what must be said of it.
type story struct {
	name string
	// want is every finding's severity and rule, worst first and separated by commas. says is part of their summaries.
	want, says string
	play       func(*scene)
}

func TestEachRuleFiresOnItsCaseAndNotOnLookAlikes(t *testing.T) {
	for _, rule := range Rules() {
		stories := slices.Concat(networkStories[rule.ID], refusalStories[rule.ID], paceStories[rule.ID], producerStories[rule.ID], clientStories[rule.ID], captureStories[rule.ID])
		var fired, quiet bool
		for _, s := range stories {
			fires := strings.Contains(s.want, rule.ID)
			fired, quiet = fired || fires, quiet || !fires
			t.Run(rule.ID+"/"+s.name, func(t *testing.T) {
				scene := newScene()
				s.play(scene)
				findings := examine(t, scene.Input())
				expect(t, findings, s.want, s.says)
				checkOwnFilters(t, scene.Input, findings)
			})
		}
		if !fired || !quiet {
			t.Errorf("%s needs a story in which it fires, and one in which it does not", rule.ID)
		}
	}
}

func expect(t *testing.T, findings []Finding, want string, says ...string) {
	t.Helper()
	var got, summaries []string
	for _, f := range findings {
		got, summaries = append(got, f.Severity.String()+" "+f.Rule), append(summaries, f.Summary)
	}
	text := strings.Join(summaries, "\n")
	if strings.Join(got, ", ") != want || slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(text, words) }) {
		t.Errorf("want %q, saying %q; got %q:\n%s", want, says, got, text)
	}
}

func feed(t testing.TB, input capture.Input, sinks ...record.Sink) {
	t.Helper()
	if _, err := pipeline.Run(context.Background(), wiretest.Open(t, input), pipeline.Options{}, record.Sinks(sinks)); err != nil {
		t.Fatal(err)
	}
}

// archive keeps every record, with the outcome that it had in the end.
type archive struct {
	record.Ignore
	records []*record.Record
}

func (a *archive) Record(r *record.Record)  { a.records = append(a.records, r.Clone()) }
func (a *archive) Settled(r *record.Record) { a.records[r.Number-1].Outcome = r.Outcome }

// examine returns a capture's findings, having checked that each is complete and that its filter shows its evidence.
func examine(t *testing.T, input capture.Input) []Finding {
	t.Helper()
	d, seen := New(Options{}), &archive{}
	feed(t, input, d, seen)
	findings := d.Findings()
	for _, f := range findings {
		if f.Severity > Info && (f.Subject == Subject{} || len(f.Evidence) == 0) || f.Advice == "" || f.Count == 0 || f.Last < f.First ||
			strings.Contains(f.Summary, "%!") {
			t.Errorf("incomplete: %+v", f)
		}
		checkOnlyReads(t, f)
		shows, err := filter.Compile(f.Filter, time.UTC)
		if err != nil {
			t.Fatalf("%s: %s: %v", f.Rule, f.Filter, err)
		}
		for _, number := range f.Evidence {
			if r := seen.records[number-1]; shows == nil || !shows.Match(&field.Subject{Record: r}) {
				t.Errorf("%s: %q does not show record %d, a %s %s", f.Rule, f.Filter, number, r.Op.Name, r.Type)
			}
		}
	}
	return findings
}
