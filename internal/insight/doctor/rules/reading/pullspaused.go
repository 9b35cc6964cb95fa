package reading

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// PullsPaused is the rule pulls-paused.
var PullsPaused = &doctor.Rule{
	ID:        "pulls-paused",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Delivers, audit.Finishes},
	IsSymptom: true,
	Meaning:   "A push consumer rests between its pulls although messages wait, so they reach it late however fast its listener is.",
	Fires:     "Twice in a row in one queue, a push consumer that has committed all that it was given waits 8 s or more to pull again, while over 32 messages wait.",
	Quiet:     "Flow control, in which the commits lag behind the pulls; pull consumers, which set their own pace; a pause with little to read.",
	Advice: "Look for pullInterval in the consumer's settings; its default is 0. It may be there to protect what the listener calls. " +
		"A shorter one lets more through. " + phrase.PullBatchCap,
	Explains: []doctor.Link{{Effects: phrase.Backlog, Same: doctor.Group | doctor.Topic}},
	Watch:    watchPauses,
}

const (
	// longPause is well above the 3 s that a client waits after an error.
	longPause = 8 * time.Second
	// usualBatch is the default pullBatchSize.
	usualBatch = 32
)

type pauses struct {
	*doctor.Pass
	// latest has the latest pull of each queue, if it came after a long pause.
	latest *bounded.Table[model.Position, model.Mark]
	cases  *doctor.Cases[doctor.Subject, restingConsumer]
}

// restingConsumer is a group's pauses in one topic.
type restingConsumer struct {
	doctor.Evidence
	longest   time.Duration
	waiting   int64 // the most in one queue
	consumers prose.List
	host      netip.Addr // of one of them
}

func watchPauses(p *doctor.Pass) {
	w := &pauses{Pass: p, latest: doctor.NewTable[model.Position, model.Mark](p, "queues with pauses", 10*time.Minute)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.pulled, record.Pull)
}

func (w *pauses) pulled(step *model.Step) {
	r, p := step.Record, step.Position
	if !p.Exists() || step.PullPause < longPause && w.latest.Len() == 0 {
		return
	}
	hasFinished := p.Committed().Known && p.Committed().Value >= p.Pulled().Value
	rested := step.PullPause >= longPause && step.TakenFrom == nil && r.Conn.FromClient.LostBytes == 0
	if !rested || !hasFinished || p.Lag().Value <= usualBatch || !p.Reading.IsPushed() {
		w.latest.Delete(p)
		return
	}
	previous := w.latest.Touch(p)
	if previous.Frame != 0 {
		sum := w.cases.Open(doctor.Subject{Group: r.Group, Topic: r.Topic})
		sum.Cite(*previous)
		sum.Add(w.Mark(r))
		sum.longest = max(sum.longest, step.PullPause)
		sum.waiting = max(sum.waiting, p.Lag().Value)
		sum.consumers.Add(p.Consumer())
		sum.host = r.Conn.Client.Addr()
	}
	*previous = w.Mark(r)
}

func (w *pauses) report(subject doctor.Subject, sum *restingConsumer) {
	f := w.Report(&sum.Evidence, subject)
	f.RestsOnAbsence(subject.Group, netip.Addr{})
	f.Say("Group %s waits up to %s between its pulls of topic %s on %s, although it has finished all that it was given. "+
		"Meanwhile up to %d messages waited in one queue.", subject.Group, sum.longest, subject.Topic, sum.consumers, sum.waiting)
	f.Filter = show.Any(show.At("client_ip", sum.host), show.GroupAndSends(w.Model, subject.Group, subject.Topic))
}
