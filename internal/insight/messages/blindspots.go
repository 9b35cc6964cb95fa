package messages

import (
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// blindSpots counts what may hide a send, or keep one from being made.
type blindSpots struct {
	unreadSends, unreadConns, failedConns, failedRoutes int64
}

func (b *blindSpots) count(step *model.Step) {
	r := step.Record
	switch {
	case step.Ends() && step.Request.Op.Action == record.Send:
		isUnreadable := step.Request.Incomplete() && len(step.Request.Messages()) == 0
		if isUnreadable && step.FlowHere().Stored == 0 {
			b.unreadSends++
		}
	case r == nil || r.Hidden:
	case r.Type == record.TLS || r.Type == record.Foreign:
		b.unreadConns++
	case r.Type.IsFailedConnect():
		b.failedConns++
	case r.Op.Action == record.QueryRoute && r.Status == record.Error:
		b.failedRoutes++
	}
}

// Warnings says what the list may lack.
func (b *blindSpots) Warnings() prose.Sentences {
	var warnings prose.Sentences
	warn := func(count int64, format prose.Format) {
		if count > 0 {
			warnings.Add(format, count)
		}
	}
	warn(b.unreadSends, "not listed: %d unconfirmed {send|sends} whose messages were cut off in the capture, or given up for lack of --memory")
	warn(b.unreadConns, "%d {connection|connections} could not be read, and any sends there are not listed; rmqsniff doctor says why")
	warn(b.failedConns, "%d {connection|connections} could not be made, and a message that never left its producer is not listed; run rmqsniff doctor")
	warn(b.failedRoutes, "%d route {request|requests} failed, and a message that never left its producer is not listed; run rmqsniff doctor")
	return warnings
}
