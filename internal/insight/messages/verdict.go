package messages

import (
	"time"

	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// lossReach is how far from a refusal missing packets may hide another try: the time that a send may take.
const lossReach = 10 * time.Second

func (f *failure) all() model.Tries {
	all := f.earlier
	all.Add(f.tries)
	return all
}

func (u *Unstored) seesAllTries(f *failure) bool {
	send := &f.frame.record.facts
	return u.model.SeesAllTriesOf(send.Conn.Client.Addr(), send.Topic, send.Conn.Server)
}

func (u *Unstored) isNearLoss(f *failure) bool {
	send := &f.frame.record.facts
	return u.model.LastLossOf(send.Conn.Client.Addr()).Sub(send.Time).Abs() <= lossReach
}

// noteLoss looks again at the latest failures, when the capture has lost packets of a client.
func (u *Unstored) noteLoss(gap *record.Record) {
	for _, f := range u.failed.TouchedSince(gap.Time.Add(-lossReach)) {
		f.nearLoss = f.nearLoss || u.isNearLoss(f)
	}
}

// judge says whether it is certain that a message is not stored, and why or why not.
func (u *Unstored) judge(f *failure, memoryWasShort bool) (reason prose.Format, certain bool) {
	tries := f.all()
	seesAll := f.seesAll || u.seesAllTries(f)
	switch {
	case tries.OneWay:
		return "it was sent one-way, which gets no answer; look its id up on the broker", false
	case tries.Unanswered > 0 || f.frame.response == nil:
		return "a try got no answer in the capture, and may have been stored; look its id up on the broker", false
	case tries.Unclear > 0:
		return "a try ended in an error that may have come after it was stored; look its id up on the broker", false
	case !f.hasID:
		return "it was refused, but it has no id by which a later try could be recognised", false
	case memoryWasShort:
		return "every try seen was refused, but memory was too short to be sure of the others; raise --memory", false
	case f.nearLoss:
		return "every try seen was refused, but packets of its producer are missing from the capture", false
	case tries.AreTheLast(seesAll, u.model.Run.Now.Sub(f.frame.response.facts.Time)):
	case !seesAll:
		return "every try seen was refused, but another may have gone to a broker outside the capture; " +
			"capture on the producer's host, or on all brokers of the topic, to be sure", false
	default:
		return "every try seen was refused, but the capture ends before another could follow", false
	}
	return "every try was refused", true
}
