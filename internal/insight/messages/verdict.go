package messages

import "time"

// retryWindow is how soon after a refusal a client's next try begins.
const retryWindow = time.Second

// judge says whether it is certain that a message is not stored, and why or why not.
func (u *Unstored) judge(f *failure) (reason string, certain bool) {
	last := f.frame.record
	switch {
	case f.oneway:
		return "it was sent one-way, which gets no answer; look its id up on the broker", false
	case f.unanswered > 0:
		return "a try got no answer in the capture, and may have been stored; look its id up on the broker", false
	case f.unclear > 0:
		return "a try ended in an error that may have come after it was stored; look its id up on the broker", false
	case !f.hasID:
		return "it was refused, but it has no id by which a later try could be recognised", false
	case f.mayLackTries || u.stored.forgotten > 0 || u.view.isFull:
		return "every try seen was refused, but memory was too short to be sure of the others; raise --memory", false
	case u.view.hasGapNear(last):
		return "every try seen was refused, but packets of its producer are missing from the capture", false
	}
	// A client avoids the broker that has just failed, unless the topic has no other.
	const usualTries = 3
	usedUpTries := f.tries >= usualTries
	endsTooSoon := u.report.Now.Sub(f.frame.response.Time) < retryWindow
	switch {
	case usedUpTries && (f.server.IsValid() || u.view.showsRetries(last, &u.report)):
		return "every try was refused", true
	case !u.view.showsRetries(last, &u.report):
		return "every try seen was refused, but another may have gone to a broker outside the capture; " +
			"capture on the producer's host, or on all brokers of the topic, to be sure", false
	case endsTooSoon:
		return "every try seen was refused, but the capture ends before another could follow", false
	}
	return "every try was refused", true
}
