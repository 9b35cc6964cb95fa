package refusals

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// RequestFailed is the rule request-failed.
var RequestFailed = &doctor.Rule{
	ID:       "request-failed",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Accepts, audit.Stores, audit.Delivers, audit.Steady},
	Meaning:  "A server refuses requests for a reason that no other rule covers.",
	Fires:    "Any other error answer. There is a finding for each request, code and remark, and whichever topic, group or server the remark names.",
	Quiet: "Codes that only say \"nothing there\"; \"not found\" in answer to an operator; and a pull or member list that overtakes a " +
		"heartbeat, unless it is refused three times in a row over 2 s. A pull that only the next heartbeat can put right must fail for over 30 s.",
	Advice: "The remark is the server's own explanation, and its log has more at the same time. rmqsniff codes describes the code.",
	Explains: []doctor.Link{
		// The same refusal is told better where its request was seen.
		{Effects: []string{"request-failed"}, Variant: withoutRequest, Same: doctor.Server},
		{Effects: phrase.Backlog, Same: doctor.Group, Lasts: blocksAfter},
		// A consumer that cannot start is started again and again.
		{Effects: []string{"rebalance-storm"}, Same: doctor.Group | doctor.Client, Covers: 0.5},
	},
	Watch: watchFailures,
}

// The variants that other findings explain.
const (
	// NeedsHeartbeat is a refusal that comes while the broker lacks the group's heartbeat.
	NeedsHeartbeat doctor.Variant = "needs a heartbeat"
	// NotFound is one for a topic or the like that the server lacks.
	NotFound       doctor.Variant = "not found"
	withoutRequest doctor.Variant = "without its request"
)

// blocksAfter is how long refusals must last to explain that a group does not keep up.
const blocksAfter = 15 * time.Second

// failures watches the refusals that no other rule takes.
type failures struct {
	*doctor.Pass
	streaks *Streaks
	cases   *doctor.Cases[failureKey, failure]
}

type failureKey struct {
	doctor.Subject
	request, code int32
	remark        string // without its figures
}

type failure struct {
	Refused
	reason record.Reason
	action record.Action
	inHTTP *record.HTTPFailure
}

func watchFailures(p *doctor.Pass) {
	w := &failures{Pass: p, streaks: NewStreaks(p)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnOtherRefusal(w.refused)
}

func (w *failures) refused(r *record.Record, refusal *record.Refusal) bool {
	reason := refusal.Reason
	isMissingRoute := r.Op.Action == record.QueryRoute && reason == record.NoSuchTopic
	isNewRetryTopic := reason == record.NoSuchTopic && codec.IsSystemTopic(r.Topic)
	switch {
	case isMissingRoute, IsOfSystemGroup(r, refusal):
	case r.Request == nil:
		if isFaultWhateverWasAsked(reason) {
			w.open(r, refusal).Take(w.Pass, r)
		}
	case reason.IsNotFound() && !r.Op.IsApplications():
	case isNewRetryTopic || needsHeartbeat(reason):
		run := w.streaks.Extend(r)
		if run.Outlasts(reason) {
			run.MoveTo(&w.open(r, refusal).Refused, w.Pass, r)
		}
	default:
		w.open(r, refusal).Take(w.Pass, r)
	}
	return true
}

func isFaultWhateverWasAsked(reason record.Reason) bool {
	switch reason {
	case record.ServerError, record.NoSuchQueue, record.NoCommitLogFile, record.TooFewReplicas:
		return true
	}
	return reason.IsForbidden()
}

func needsHeartbeat(reason record.Reason) bool {
	switch reason {
	case record.NoMembers, record.NoHeartbeat, record.NotSubscribed, record.StaleSubscription:
		return true
	}
	return false
}

var figures = regexp.MustCompile(`\d+`)

func (w *failures) open(r *record.Record, refusal *record.Refusal) *failure {
	remark := phrase.FirstLine(r.Remark())
	sum := w.cases.Open(failureKey{
		Subject: culprit(r, refusal, remark),
		request: r.Op.Code,
		code:    r.Code,
		remark:  figures.ReplaceAllString(remark, ""),
	})
	sum.reason = refusal.Reason
	sum.inHTTP = refusal.HTTP
	sum.action = r.Op.Action
	return sum
}

// culprit goes by whom the remark names, because a pull of a disabled group says nothing against its topic.
func culprit(r *record.Record, refusal *record.Refusal, remark string) doctor.Subject {
	words := strings.FieldsFunc(remark, func(c rune) bool { return strings.ContainsRune(" ,:=[]<>()", c) })
	isSend := r.Op.Action == record.Send
	switch {
	case refusal.BlamesBroker, refusal.HTTP != nil, r.Topic == "" && r.Group == "":
		return doctor.Subject{Address: r.Conn.Server.String()}
	case slices.Contains(words, r.Group) && !isSend:
		return doctor.Subject{Group: r.Group}
	case r.Group == "", r.Topic != "" && isSend, slices.Contains(words, r.Topic):
		return doctor.Subject{Topic: r.Topic}
	}
	return doctor.Subject{Group: r.Group}
}

func (w *failures) report(key failureKey, sum *failure) {
	about := show.At("server", sum.Server)
	if key.Group != "" {
		about = show.Is("group", key.Group)
	} else if key.Topic != "" {
		about = show.Is("topic", key.Topic)
	}
	f := sum.Report(w.Pass, key.Subject, about)
	f.Distinguish(key.request, key.code, key.remark)
	f.Variant = sum.variant(key)
	if sum.inHTTP != nil {
		sum.reportInHTTP(f)
		return
	}

	server := w.Name(sum.Server)
	if sum.Servers.Len() > 1 {
		server = sum.Servers
	}
	result := cmp.Or(sum.Result, prose.Sprintf("unknown"))
	if sum.Requests.IsEmpty() {
		f.Say("%s refused %d {request|requests} from %s with code %s (%s).", server, sum.Count, sum.Hosts, key.code, result)
	} else {
		f.Say("%s refused %d %s {request|requests} from %s with code %s (%s).", server, sum.Count, sum.Requests, sum.Hosts, key.code, result)
	}
	sum.sayWhose(f)
	if sum.Remark != "" {
		f.Say(`It says "%s".`, sum.Remark)
	}
	if sum.Span() >= minStreakTime {
		f.Say("That went on for %s.", sum.Span())
	}
	advise(w.Pass, f, sum)
}

func (sum *failure) variant(key failureKey) doctor.Variant {
	switch {
	case sum.Requests.IsEmpty():
		return withoutRequest
	case needsHeartbeat(sum.reason) || sum.action == record.ListMembers:
		return NeedsHeartbeat
	case sum.reason.IsNotFound():
		return NotFound
	}
	return doctor.Variant(fmt.Sprint(key.request, key.code, sum.reason))
}

func (sum *failure) sayWhose(f *doctor.Draft) {
	switch {
	case !sum.Groups.IsEmpty() && !sum.Topics.IsEmpty():
		f.Say("That concerns {>group|groups} %s and {>topic|topics} %s.", sum.Groups, sum.Topics)
	case !sum.Groups.IsEmpty():
		f.Say("That concerns {>group|groups} %s.", sum.Groups)
	case !sum.Topics.IsEmpty():
		f.Say("That concerns {>topic|topics} %s.", sum.Topics)
	}
}
