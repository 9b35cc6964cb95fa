package audit

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// NotResumed belongs to the promise delivers. A broadcasting consumer keeps its offsets in a file of its own.
var NotResumed = &Fault{
	Promise: Delivers,
	Least:   3,
	Text:    "%s broadcasts, and a member skipped at least %d messages when it came back.",
	Advice: "It looks for its offsets under its client id, so that changes if instanceName is not fixed. " +
		"The folder .rocketmq_offsets may also be lost, as in a new container.",
	onAbsence: true,
}

type broadcasting struct {
	stops *bounded.Table[stopKey, stop]
}

type stopKey struct {
	model.Position
	host netip.Addr
}

// stop is a host's latest pull of a queue.
type stop struct {
	conn *record.Conn
	from int64
	// isHeld is set until that pull brings something.
	isHeld bool
}

func (a *Audit) watchBroadcasts() {
	a.stops = newTable[stopKey, stop](a, "broadcasting members", 10*time.Minute)
}

// checkResumption takes a pull. A member that stops leaves one open, which shows how far it had got.
func (a *Audit) checkResumption(step *model.Step) {
	r := step.Record
	if !step.Position.Reading.Group.Broadcasts || r.Forwarded {
		return
	}
	from := r.Pulling().From
	last := a.stops.Touch(stopKey{Position: step.Position, host: r.Conn.Client.Addr()})
	cameBack := last.isHeld && last.conn != r.Conn && last.conn.ClosedAt != 0 && last.conn.ClosedAt < r.Conn.First
	if cameBack && from > last.from {
		of := a.named(r.Topic, r.Group)
		of.add(a.badRecord(of, NotResumed, r), from-last.from-1)
	}
	*last = stop{conn: r.Conn, from: from, isHeld: from != record.NoOffset}
}

// movedOn takes the answer to a pull.
func (a *Audit) movedOn(step *model.Step) {
	r := step.Response
	if a.stops.Len() == 0 || r.Status == record.Empty && r.Pulled().Outcome == record.PullEmpty {
		return
	}
	last := a.stops.Get(stopKey{Position: step.Position, host: r.Conn.Client.Addr()})
	if last != nil && last.conn == r.Conn {
		last.isHeld = false
	}
}
