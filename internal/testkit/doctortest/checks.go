package doctortest

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

func Expect(t *testing.T, findings []doctor.Finding, want string, says ...string) {
	t.Helper()
	var got, summaries []string
	for _, f := range findings {
		got = append(got, f.Severity.String()+" "+f.Rule)
	}
	for f := range doctor.WithEffects(findings) {
		summaries = append(summaries, f.Summary)
	}
	text := strings.Join(summaries, "\n")
	if strings.Join(got, ", ") != want || slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(text, words) }) {
		t.Errorf("want %q, saying %q; got %q:\n%s", want, says, got, text)
	}
}

func Feed(t testing.TB, input capture.Input, sinks ...record.Sink) {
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

func (a *archive) Record(r *record.Record) { a.records = append(a.records, r.Clone()) }

func (a *archive) Settled(r *record.Record) { a.records[r.Number-1].Outcome = r.Outcome }

// Examine returns a capture's findings, having checked that each is complete and that its filter shows its evidence.
func Examine(t *testing.T, input capture.Input) []doctor.Finding {
	t.Helper()
	patient, seen := NewPatient(model.Options{}), &archive{}
	Feed(t, input, patient, seen)
	findings := patient.Doctor.Findings()
	for f := range doctor.WithEffects(findings) {
		if f.Severity > doctor.Info && (f.Subject == doctor.Subject{} || len(f.Evidence) == 0) || f.AdviceText() == "" || f.Count == 0 || f.Last < f.First ||
			strings.Contains(f.Summary, "%!") {
			t.Errorf("incomplete: %+v", f)
		}
		checkOnlyReads(t, f)
		for _, trait := range f.Common {
			isOfThatClient := func(number int64) bool { return seen.records[number-1].Client().String() == trait.Value }
			if trait.Field == audit.ClientTrait && !slices.ContainsFunc(f.Evidence, isOfThatClient) {
				t.Errorf("%s points at a client that is not in its evidence: %s", f.Rule, trait)
			}
		}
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

func CommandsOf(f doctor.Finding) []string {
	var commands []string
	for _, step := range f.Advice {
		if step.IsCommand {
			commands = append(commands, step.Text)
		}
	}
	return commands
}

// ReadingSubcommands is those of mqadmin that change nothing in a cluster.
var ReadingSubcommands = []string{
	"clusterList", "consumerConnection", "consumerProgress", "consumerStatus", "getBrokerConfig", "getConsumerConfig",
	"haStatus", "listAcl", "printMsg", "queryMsgByOffset", "topicRoute", "topicStatus",
}

// ChangeWithArguments matches a subcommand that writes, if it is given as more than a name.
var ChangeWithArguments = regexp.MustCompile(`\b(update|delete|reset|wipe|add|create|clean|skip|clone)[A-Z]\w* +-\w`)

func checkOnlyReads(t *testing.T, f doctor.Finding) {
	t.Helper()
	for _, command := range CommandsOf(f) {
		words := strings.Fields(command)
		if words[0] != "mqadmin" || !slices.Contains(ReadingSubcommands, words[1]) {
			t.Errorf("%s offers %s", f.Rule, command)
		}
	}
	if ChangeWithArguments.MatchString(f.AdviceText()) {
		t.Errorf("%s spells out a change: %s", f.Rule, f.AdviceText())
	}
}
