package messages

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"maps"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/budget"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// Unstored is a record.Sink that finds the messages that were sent and never confirmed.
type Unstored struct {
	record.Ignore
	filter *filter.Filter
	limit  int // of the bytes of the failures

	seed    maphash.Seed
	failed  map[messageID]*failure
	stored  recentlyStored
	view    view
	bytes   int
	dropped int64
	sends   int64
	report  record.Report
}

// messageID is a hash of a message's topic and id. All tries to send it have the same.
type messageID uint64

// failure is a message of which no try is known to have succeeded.
type failure struct {
	frame *keptFrame // the latest try
	index int
	hasID bool
	first int64 // the number of the first try's record
	tries int64
	// unanswered counts the tries that got no answer, and unclear those whose answer leaves the result open.
	unanswered, unclear int64
	oneway              bool
	server              netip.AddrPort // of every try, or not valid if they differ
	// mayLackTries is set if failed sends had been dropped for lack of memory before its first known try.
	mayLackTries bool
}

// NewUnstored returns a sink that lists the messages whose last try the filter selects. It may be nil.
func NewUnstored(selection *filter.Filter, memory budget.Budget) *Unstored {
	room := memory.For(tableShare)
	forStoredIDs := room / 4
	return &Unstored{
		filter: selection,
		limit:  room - forStoredIDs,
		seed:   maphash.MakeSeed(),
		failed: map[messageID]*failure{},
		stored: recentlyStored{most: forStoredIDs / storedIDBytes},
		view:   newView(),
	}
}

// Record implements record.Sink.
func (u *Unstored) Record(r *record.Record) {
	u.view.learn(r)
	switch {
	case !r.IsFrame():
	case r.Op.Action != record.Send:
		u.confirmCarried(r)
	case r.Type == record.Oneway:
		u.endTry(r, nil)
	case r.Request != nil:
		u.endTry(r.Request, r)
	}
}

// Settled implements record.Sink.
func (u *Unstored) Settled(r *record.Record) {
	if r.Op.Action == record.Send {
		u.endTry(r, nil)
	}
}

// Progress implements record.Sink.
func (u *Unstored) Progress(report *record.Report) error {
	u.report = *report
	return nil
}

// idOf gives a message without an id one that belongs to this try alone.
func (u *Unstored) idOf(r *record.Record, index int, m *codec.Message) (id messageID, own bool) {
	var hash maphash.Hash
	hash.SetSeed(u.seed)
	hash.Write(m.Topic)
	hash.WriteByte(0)
	ownID := record.OwnID(m)
	hash.Write(ownID)
	if len(ownID) == 0 {
		place := binary.AppendVarint(nil, r.Number)
		hash.Write(binary.AppendVarint(place, int64(index)))
	}
	return messageID(hash.Sum64()), len(ownID) > 0
}

// confirmCarried takes a delivery as proof that its messages were stored.
func (u *Unstored) confirmCarried(r *record.Record) {
	messages := r.Messages()
	for i := range messages {
		if messages[i].Stored {
			id, _ := u.idOf(r, i, &messages[i])
			u.confirm(id, r.Time)
		}
	}
}

func (u *Unstored) confirm(id messageID, now capture.Time) {
	u.stored.add(id, now)
	f := u.failed[id]
	if f != nil {
		u.bytes -= f.frame.release()
		delete(u.failed, id)
	}
}

// endTry notes the result of a send. response is nil if it has none.
func (u *Unstored) endTry(request, response *record.Record) {
	u.sends++
	messages := request.Messages()
	isUnreadable := len(messages) == 0 && request.Incomplete()
	if isUnreadable && (response == nil || !response.IsStored()) {
		u.view.unreadSends++
	}
	var frame *keptFrame
	for i := range messages {
		id, hasID := u.idOf(request, i, &messages[i])
		_, stored := response.Placement(i)
		if stored || response != nil && response.Status == record.OK {
			u.confirm(id, response.Time)
			continue
		}
		// What a proxy passes on is no further try.
		if request.Forwarded || u.stored.has(id) {
			continue
		}
		f := u.failed[id]
		if f == nil && u.bytes > u.limit {
			u.dropped++
			continue
		}
		if frame == nil {
			frame = keepFrame(request, response)
		}
		if f == nil {
			f = &failure{
				hasID:        hasID,
				first:        request.Number,
				server:       request.Conn.Server,
				mayLackTries: u.dropped > 0,
			}
			u.failed[id] = f
		}
		f.count(request, response)
		u.replaceTry(f, frame, i)
	}
}

// replaceTry keeps a try in place of the one before, unless that was sent later.
func (u *Unstored) replaceTry(f *failure, frame *keptFrame, index int) {
	if f.frame != nil {
		if f.frame.record.Number > frame.record.Number {
			return
		}
		u.bytes -= f.frame.release()
	}
	f.frame = frame
	f.index = index
	u.bytes += frame.use()
}

func (f *failure) count(request, response *record.Record) {
	f.first = min(f.first, request.Number)
	if f.server != request.Conn.Server {
		f.server = netip.AddrPort{}
	}
	late := response != nil && request.Outcome != record.Answered
	if late { // it was counted when it was settled
		f.unanswered = max(0, f.unanswered-1)
	} else {
		f.tries++
	}
	switch {
	case request.Type == record.Oneway:
		f.oneway = true
	case response == nil:
		f.unanswered++
	case leavesResultOpen(response):
		f.unclear++
	}
}

// leavesResultOpen reports whether a failure may have come after the message was written,
// as when a proxy gives up waiting for its broker.
func leavesResultOpen(response *record.Record) bool {
	switch response.Refusal().Reason {
	case record.NotRefused, record.OtherRefusal, record.ServerError:
		return true
	}
	return false
}

// Each calls visit with each unconfirmed message, in the order of their first tries. The subject is its last try.
func (u *Unstored) Each(visit func(*field.Subject)) {
	failures := slices.SortedFunc(maps.Values(u.failed), func(a, b *failure) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.index, b.index))
	})
	var v viewer
	for _, f := range failures {
		reason, certain := u.judge(f)
		subject := v.show(f.frame, f.index, &field.Unconfirmed{Certain: certain, Tries: f.tries, Reason: reason})
		if u.filter.Match(subject) {
			visit(subject)
		}
	}
}

// Warnings says what the list may lack.
func (u *Unstored) Warnings() []string {
	var warnings []string
	if u.dropped > 0 {
		shortage := budget.Shortage{What: "failed sends", Count: u.dropped, Effect: "the list lacks their messages"}
		warnings = append(warnings, shortage.String())
	}
	if u.view.unreadSends > 0 {
		warnings = append(warnings, "not listed: "+record.Count(u.view.unreadSends, "unconfirmed send")+
			" whose messages were cut off in the capture, or given up for lack of --memory")
	}
	if u.view.unreadConns > 0 {
		warnings = append(warnings, record.Count(u.view.unreadConns, "connection")+
			" could not be read, and any sends there are not listed; rmqsniff doctor says why")
	}
	const neverSent = ", and a message that never left its producer is not listed; run rmqsniff doctor"
	if u.view.failedConns > 0 {
		warnings = append(warnings, record.Count(u.view.failedConns, "connection")+" could not be made"+neverSent)
	}
	if u.view.failedRoutes > 0 {
		warnings = append(warnings, record.Count(u.view.failedRoutes, "route request")+" failed"+neverSent)
	}
	return warnings
}

// WhyEmpty says why Each listed nothing.
func (u *Unstored) WhyEmpty() string {
	switch {
	case u.sends == 0:
		return "no send could be read in the capture; capture on a producer's host or on a broker"
	case len(u.failed) > 0:
		return "the filter matched none of " + record.Count(len(u.failed), "unconfirmed message")
	}
	return "nothing is unconfirmed among the " + record.Count(u.sends, "send") + " that could be read"
}
