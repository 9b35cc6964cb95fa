package doctor

import (
	"fmt"
	"slices"
	"time"

	"rmqsniff/internal/record"
)

const (
	// A gap in any stream, or a drop by the kernel, casts doubt on what is absent from the others, for gapReach before and after.
	gapReach = time.Minute
	// beyondDoubt is how many answers must be missing at one server for such gaps to be an unlikely reason.
	beyondDoubt = 3
)

// neverAnswered reports whether nothing on a settled request's connection could hide an answer to it.
func (d *Doctor) neverAnswered(r *record.Record) bool {
	if r.Outcome != record.Unanswered && r.Outcome != record.Pending {
		return false
	}
	// A request with bytes missing is timed by the end of the wait for them, which may be after its answer.
	if r.Incomplete() {
		return false
	}
	if !d.run.Capture.HasAllOfHost(r.Conn.Client.Addr()) { // the gaps are whole exchanges that were left out, and each that was saved has its answer
		return r.Outcome == record.Unanswered
	}
	if r.Stateful { // its frames are not all of the stream's bytes, so only a stream that is whole will do
		return r.Conn.Dialled && r.Conn.FromServer.LostBytes == 0
	}
	link := d.cluster.Link(r.Conn)
	if link == nil { // memory was short
		return r.Conn.WasReset && r.Conn.FromServer.LostBytes == 0
	}
	return link.HeardAll(r.Start)
}

// isLastSeen reports whether the acknowledgement of a request is the last that was seen of its connection.
// A client that waits in vain sends more or closes, so the capture may have lost the rest whole.
func isLastSeen(r *record.Record) bool {
	return r.Request == nil && r.Conn.ClosedAt == 0 && r.Conn.Last.Sub(r.Acked) < time.Second
}

// mayBeCaptureLoss reports whether the packets that the capture lost could be all that is missing.
func (d *Doctor) mayBeCaptureLoss(a *absence) bool {
	const framesPerGap = 20
	losesMuch := d.run.Reassembly.Gaps*framesPerGap > d.run.Frames && !d.run.Capture.Excerpt
	return a.doubted && (a.count < beyondDoubt || losesMuch)
}

// absence is evidence that may rest on packets not having been seen.
type absence struct {
	evidence
	// doubted is true if the capture was losing packets at the time.
	doubted bool
}

// doubt must be called at each review, because a gap may come to light after the evidence.
func (d *Doctor) doubt(a *absence) {
	if d.lastGap != 0 && a.first.Sub(d.lastGap) <= gapReach && d.lastGap.Sub(a.last) <= gapReach {
		a.doubted = true
	}
}

// cannotJudgeInExcerpt notes a group that seems not to read, in a file from which a filter has left requests out.
func (out *reporter) cannotJudgeInExcerpt(group string) {
	text := fmt.Sprintf("Group %s seems to leave queues unread, but the file is an excerpt, and its filter may have left the group's requests out.", group)
	if !slices.Contains(out.unjudged, text) {
		out.cannotJudge("%s", text)
	}
}
