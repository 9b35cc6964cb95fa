package doctortest

import (
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/model"
)

// Story is some traffic, and what must be said of it.
type Story struct {
	Name string
	// Want is every finding's severity and rule, worst first and separated by commas. Says is part of their summaries, or of their effects'.
	Want, Says string
	Play       func(*Scene)
}

// Tell checks a rule's stories, of which it must fire in one and stay quiet in another.
// Each is told to all rules, and then to this one alone, which shows that it requires what it reads.
func Tell(t *testing.T, rule *doctor.Rule, stories []Story) {
	var fired, quiet bool
	for _, story := range stories {
		fires := strings.Contains(story.Want, rule.ID)
		fired = fired || fires
		quiet = quiet || !fires
		t.Run(story.Name, func(t *testing.T) {
			scene := NewScene()
			story.Play(scene)
			findings := Examine(t, scene.Input())
			Expect(t, findings, story.Want, story.Says)
			CheckOwnFilters(t, scene.Input, findings)

			m := model.New(model.Options{})
			alone := doctor.New(m, []*doctor.Rule{rule}, doctor.Options{})
			Feed(t, scene.Input(), m)
			if fires && len(alone.Findings()) == 0 {
				t.Errorf("%s finds nothing by itself", rule.ID)
			}
		})
	}
	if !fired || !quiet {
		t.Errorf("%s needs a story in which it fires, and one in which it does not", rule.ID)
	}
}

// Patient is a model that all rules read.
type Patient struct {
	*model.Model
	Doctor *doctor.Doctor
}

// NewPatient returns one that has seen nothing yet.
func NewPatient(options model.Options) Patient {
	m := model.New(options)
	return Patient{Model: m, Doctor: doctor.New(m, rules.All(), doctor.Options{})}
}

// Diagnose returns the doctor of what is played.
func Diagnose(t testing.TB, options model.Options, play func(*Scene)) *doctor.Doctor {
	scene := NewScene()
	play(scene)
	patient := NewPatient(options)
	Feed(t, scene.Input(), patient)
	return patient.Doctor
}

// TellRecorded checks that a rule by itself fires on one of the rules' recordings, and stays quiet on another that is much like it.
func TellRecorded(t *testing.T, rule *doctor.Rule, fires, quiet string) {
	for name, want := range map[string]bool{fires: true, quiet: false} {
		m := model.New(model.Options{})
		alone := doctor.New(m, []*doctor.Rule{rule}, doctor.Options{})
		Feed(t, capture.Input{Name: "../testdata/" + name + ".pcap.gz"}, m)
		findings := alone.Findings()
		if len(findings) > 0 != want {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}
