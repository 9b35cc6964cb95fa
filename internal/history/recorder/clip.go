package recorder

import (
	"slices"

	"rmqsniff/capture"
)

// maxNotes is how many different triggers a file's comments name.
const maxNotes = 20

// clip is a window of time that goes into one file. It belongs to the pipeline's goroutine.
//
// Its saving begins as late as the ring allows, since until then another trigger can still move its start. Live, a
// draft is written from the first trigger until then, so that a recorder that is killed leaves the incident on disk.
type clip struct {
	from, to capture.Time
	// triggers are the different ones that it is saved for, in the order in which they were noticed.
	triggers []trigger
	closed   bool // no further trigger can join it

	phase   phase
	next    int64 // the position of the first packet that has not been sent to the writer
	noted   int   // how many triggers have been sent
	hasHole bool  // the ring dropped packets before the writer took them
}

// phase is how far the saving of a clip has come.
type phase uint8

const (
	waiting phase = iota
	drafting
	saving
)

func (c *clip) join(t trigger, from, to capture.Time) {
	c.from = min(c.from, from)
	c.to = max(c.to, to)
	isNamed := slices.ContainsFunc(c.triggers, func(earlier trigger) bool { return earlier.reason == t.reason })
	if !isNamed && len(c.triggers) < maxNotes {
		c.triggers = append(c.triggers, t)
	}
}

// startIn returns the position of the clip's first packet. If the file cannot have them all, the
// start is given up, so that the first trigger's evidence and some of what followed are in it.
func (c *clip) startIn(packets *ring, maxFile int64) int64 {
	evidence := packets.find(0, c.triggers[0].last)
	return packets.find(max(0, evidence-maxFile/2), c.from)
}
