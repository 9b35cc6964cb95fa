package doctor

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

const (
	// A refusal that a heartbeat puts right counts once it has come this often in a row, over this long.
	minStreak     = 3
	minStreakTime = 2 * time.Second
	// minUnregistered is how often a broker must deny knowing a group whose heartbeat it took.
	minUnregistered = 2
)

// failures watches the refusals that no rule about stores, messages, access or routes claims.
type failures struct {
	d       *Doctor
	streaks *recent.Table[streakKey, streak]
	failed  *recent.Table[failureKey, failure]
	unknown *recent.Table[string, failure] // by group
}

// streakKey is one kind of request that one host makes again and again.
type streakKey struct {
	path
	group, topic string
	request      *record.Op
	queue        int32
}

// streak is the refusals of such a request since it last succeeded.
type streak struct {
	evidence
	afterHeartbeat bool // the broker had accepted the member's heartbeat
	counted        bool // it is part of a failure
}

type failureKey struct {
	Subject
	request, code int32
	remark        string // without its figures
}

type failure struct {
	evidence
	codes                          codes
	reason                         record.Reason
	action                         record.Action
	request, result, remark        string
	hosts, servers, topics, groups names
	server                         netip.AddrPort // the latest
}

func watchFailures(d *Doctor) {
	w := &failures{
		d:       d,
		streaks: newTable[streakKey, streak](d, "refused consumers", time.Minute),
		failed:  newFindings[failureKey, failure](d, requestFailed),
		unknown: newFindings[string, failure](d, unknownGroup),
	}
	d.onAnyResponse(w.endStreak)
	d.onRefusal(w.refused)
	d.onReport(w.report)
}

func (w *failures) endStreak(r *record.Record) {
	if w.streaks.Len() > 0 && (r.Status == record.OK || r.Status == record.Empty) {
		w.streaks.Delete(streakOf(r))
	}
}

func (w *failures) refused(r *record.Record, refusal *record.Refusal) {
	reason := refusal.Reason
	switch {
	case belongsToAnotherRule(r, refusal):
	case r.Request == nil:
		w.refusedWithoutRequest(r, refusal)
	case record.IsSystemGroup(r.Group) && r.Op.Action != record.Send:
	case reason.IsNotFound() && !isApplicationRequest(r.Op):
	case reason == record.NoSuchGroup:
		w.note(w.unknown.Touch(r.Group), r, reason, nil)
	case passesWithHeartbeat(r, reason):
		w.extendStreak(r, refusal)
	default:
		w.fail(r, refusal, nil)
	}
}

func belongsToAnotherRule(r *record.Record, refusal *record.Refusal) bool {
	reason := refusal.Reason
	isMissingRoute := r.Op.Action == record.QueryRoute && reason == record.NoSuchTopic
	return isMissingRoute || reason == record.Unsupported || reason.IsAccessDenied() ||
		isStoreTrouble(r, refusal) || isRejectedMessage(r, refusal)
}

// isApplicationRequest reports whether producers and consumers make such requests, as opposed to operators.
func isApplicationRequest(op *record.Op) bool {
	switch op.Action {
	case record.Pop, record.Acknowledge, record.Postpone, record.Notify, record.ReturnMessage,
		record.ListMembers, record.CheckFilter, record.QueryAssignment:
		return true
	}
	return op.Family != ""
}

// passesWithHeartbeat reports whether a refusal is routine when a request overtakes the heartbeat that it depends on.
func passesWithHeartbeat(r *record.Record, reason record.Reason) bool {
	isNewRetryTopic := reason == record.NoSuchTopic && codec.IsSystemTopic(r.Topic)
	return isNewRetryTopic || needsHeartbeat(reason)
}

func needsHeartbeat(reason record.Reason) bool {
	switch reason {
	case record.NoMembers, record.NoHeartbeat, record.NotSubscribed, record.StaleSubscription:
		return true
	}
	return false
}

func streakOf(r *record.Record) streakKey {
	return streakKey{path: pathOf(r.Conn), group: r.Group, topic: r.Topic, request: r.Op, queue: r.QueueID}
}

func (w *failures) extendStreak(r *record.Record, refusal *record.Refusal) {
	run := w.streaks.Touch(streakOf(r))
	run.add(w.d.mark(r))
	if refusal.Reason == record.NoMembers && w.heartbeatWasAccepted(r) {
		run.afterHeartbeat = true
	}
	switch {
	case run.afterHeartbeat && run.count >= minUnregistered:
		w.note(w.unknown.Touch(r.Group), r, refusal.Reason, run)
	case run.count >= minStreak && run.span() >= patienceWith(refusal.Reason):
		w.fail(r, refusal, run)
	}
}

// patienceWith returns how long a run of refusals may last in a healthy group.
func patienceWith(reason record.Reason) time.Duration {
	// After a rebalance or a new connection, only the next heartbeat may put these right. It also makes the retry topic.
	if reason == record.StaleSubscription || reason == record.NoHeartbeat || reason == record.NoSuchTopic {
		return heartbeatPeriod + time.Second
	}
	return minStreakTime
}

// heartbeatWasAccepted reports whether the broker had taken the asker as a member before r's request.
func (w *failures) heartbeatWasAccepted(r *record.Record) bool {
	member := w.d.cluster.Member(r.Group, r.Conn)
	return member != nil && member.Accepted != 0 && member.Accepted < r.Request.Start && member.Left() == 0
}

// refusedWithoutRequest takes only the reasons that are a fault whatever was asked.
func (w *failures) refusedWithoutRequest(r *record.Record, refusal *record.Refusal) {
	reason := refusal.Reason
	switch {
	case reason == record.NoSuchGroup && refusal.Group != "":
		w.note(w.unknown.Touch(refusal.Group), r, reason, nil)
	case reason.IsForbidden(), reason == record.ServerError, reason == record.NoSuchQueue,
		reason == record.NoCommitLogFile, reason == record.TooFewReplicas:
		w.fail(r, refusal, nil)
	}
}

var figures = regexp.MustCompile(`\d+`)

func (w *failures) fail(r *record.Record, refusal *record.Refusal, run *streak) {
	remark := firstLine(r.Remark())
	key := failureKey{
		Subject: culprit(r, refusal, remark),
		request: r.Op.Code,
		code:    r.Code,
		remark:  figures.ReplaceAllString(remark, ""),
	}
	w.note(w.failed.Touch(key), r, refusal.Reason, run)
}

// culprit goes by whom the remark names, because a pull of a disabled group says nothing against its topic.
func culprit(r *record.Record, refusal *record.Refusal, remark string) Subject {
	words := strings.FieldsFunc(remark, func(c rune) bool { return strings.ContainsRune(" ,:=[]<>()", c) })
	isSend := r.Op.Action == record.Send
	switch {
	case refusal.BlamesBroker, r.Topic == "" && r.Group == "":
		return Subject{Address: r.Conn.Server.String()}
	case slices.Contains(words, r.Group) && !isSend:
		return Subject{Group: r.Group}
	case r.Group == "", r.Topic != "" && isSend, slices.Contains(words, r.Topic):
		return Subject{Topic: r.Topic}
	}
	return Subject{Group: r.Group}
}

// note counts a response. If it is the first of a streak to count, the earlier ones are taken along.
func (w *failures) note(sum *failure, r *record.Record, reason record.Reason, run *streak) {
	if run != nil && !run.counted {
		run.counted = true
		sum.merge(&run.evidence)
	} else {
		sum.add(w.d.mark(r))
	}
	if r.Request != nil || sum.count == 1 {
		sum.reason = reason
		sum.action = r.Op.Action
		sum.request = requestName(r)
		sum.result = r.Name()
		sum.remark = firstLine(r.Remark())
	}
	sum.server = r.Conn.Server
	sum.codes.add(r)
	w.d.nameClient(&sum.hosts, r)
	sum.servers.add(w.d.server(sum.server))
	sum.topics.add(r.Topic)
	sum.groups.add(r.Group)
}
