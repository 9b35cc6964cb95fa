package audit

import (
	"net/netip"
	"slices"
	"time"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

const (
	// strayTime is how long cases that are too few to break a row count towards it.
	strayTime = 5 * time.Minute
	// quietTime is how long after its last bad case a broken row ends. A later case begins a new episode.
	quietTime = time.Hour
	// maxSamples is how many bad cases of a fault are kept, to find what they have in common.
	maxSamples = 64
	tallyBytes = int(unsafe.Sizeof(tally{}) + maxSamples*unsafe.Sizeof(sample{}))
)

// names is a topic, a group, or a group in a topic.
type names struct{ topic, group string }

// account is what has been counted of one subject: some names, a server, or a client's host with port 0.
type account struct {
	names
	address netip.AddrPort
	counts  [promiseCount]Counts
	tallies []*tally
	// episodes counts those that have ended.
	episodes int
	selected bool

	// A topic's account has the first, and that of a group in a topic the second.
	topicBook *topicBook
	book      *book
}

// tally is the cases of one fault.
type tally struct {
	fault *Fault
	model.Evidence
	// mended counts the cases that came right in the end.
	mended                                     int64
	worst                                      time.Duration
	clients, servers, groups, brokers, results prose.List
	samples                                    []sample
	// before is the latest event before the first case that concerns it.
	before events.Event
	// isRepeated is set once one client has met the fault twice.
	isRepeated bool
	// nearLoss is set if the capture was losing packets at the time.
	nearLoss bool
}

func (a *Audit) named(topic, group string) *account {
	of := a.byName.Touch(names{topic: topic, group: group})
	of.names = names{topic: topic, group: group}
	return of
}

func (a *Audit) at(address netip.AddrPort) *account {
	of := a.byAddress.Touch(address)
	of.address = address
	return of
}

func (a *Audit) onHost(host netip.Addr) *account { return a.at(netip.AddrPortFrom(host, 0)) }

func (of *account) subject() model.Subject {
	subject := model.Subject{Topic: of.topic, Group: of.group}
	switch {
	case !of.address.IsValid():
	case of.address.Port() == 0:
		subject.Address = of.address.Addr().String()
	default:
		subject.Address = of.address.String()
	}
	return subject
}

// good counts a case. r may be nil. It returns a place for its traits if they are wanted, which is seldom, or else nil.
func (a *Audit) good(of *account, promise Promise, r *record.Record) *sample {
	of.counts[promise].Good++
	of.selected = of.selected || r != nil && a.model.Selects(r)
	if r == nil {
		return nil
	}
	kept := a.goodSamples[promise].place(a.random)
	if kept != nil {
		*kept = sampleOf(r)
		kept.of = of
	}
	return kept
}

func (of *account) unseen(promise Promise, cases int64) { of.counts[promise].NotVisible += cases }

// badRecord counts a case that a record shows.
func (a *Audit) badRecord(of *account, fault *Fault, r *record.Record) *tally {
	return a.bad(of, fault, a.model.Mark(r), sampleOf(r))
}

// bad counts a case. The traits may be empty.
func (a *Audit) bad(of *account, fault *Fault, mark model.Mark, traits sample) *tally {
	of.counts[fault.Promise].Bad++
	of.selected = of.selected || mark.Selected
	t := a.tallyOf(of, fault)
	if t.Count == 0 {
		t.before = a.eventBefore(of, traits.server, mark.Time)
	}
	t.Add(mark)
	if len(t.samples) < maxSamples {
		t.samples = append(t.samples, traits)
	}
	if traits.client.IsValid() && !t.clients.IsFull() {
		t.clients.Add(traits.client.String())
	}
	if traits.server.IsValid() && !t.servers.IsFull() {
		t.servers.Add(traits.server.String())
	}
	t.groups.Add(traits.group)
	return t
}

// add counts further cases that the latest stands for.
func (of *account) add(t *tally, more int64) {
	of.counts[t.fault.Promise].Bad += more
	t.Count += more
}

// withdraw takes back a case from that time, which has turned out not to have that fault.
func (of *account) withdraw(fault *Fault, at capture.Time) {
	for _, t := range of.tallies {
		if t.fault == fault && t.Count > 0 && t.First <= at && at <= t.Last {
			of.add(t, -1)
		}
	}
}

func (t *tally) took(d time.Duration) { t.worst = max(t.worst, d) }

func (a *Audit) tallyOf(of *account, fault *Fault) *tally {
	for _, t := range of.tallies {
		if t.fault == fault {
			return t
		}
	}
	t := &tally{fault: fault}
	if a.troubled.Charge(tallyBytes, bounded.Routine) {
		of.tallies = append(of.tallies, t)
		a.troubled.Touch(of)
	}
	return t
}

// breaks reports whether the cases of a fault break their row. If they only may, because of what the capture lacks, it reports that.
func (a *Audit) breaks(of *account, t *tally) (breaks, inDoubt bool) {
	fault, run := t.fault, &a.model.Run
	if t.Count < fault.Least || t.Span() < fault.Lasts || fault.isExcused != nil && fault.isExcused(a, of, t) {
		return false, false
	}
	const hiddenPerGap = 32 // as many messages as one answer brings
	mayBeLost := t.nearLoss && t.Count <= hiddenPerGap*(run.Reassembly.Gaps+run.Capture.Dropped)
	isPartial := run.Reassembly.CutBytes > 0 || a.model.MayHideWork()
	if run.Capture.Excerpt {
		mayBeLost = of.group != "" && !run.Capture.HasAllOfGroup(of.group) || of.group == "" && !t.hasAllOfItsClients(&run.Capture)
		isPartial = false
	}
	inDoubt = fault.onAbsence && (mayBeLost || isPartial || run.Capture.HostsLost > 0)
	return !inDoubt, inDoubt
}

func (t *tally) hasAllOfItsClients(file *capture.Stats) bool {
	return !slices.ContainsFunc(t.samples, func(s sample) bool { return !file.HasAllOfHost(s.client) })
}

// reviewTallies lets stray cases go, and ends the episodes that are over.
func (a *Audit) reviewTallies() {
	now := a.model.Now()
	for of := range a.troubled.All() {
		for _, t := range of.tallies {
			t.nearLoss = t.nearLoss || a.model.LostPacketsNear(t.First, t.Last)
		}
		isOver := !slices.ContainsFunc(of.tallies, func(t *tally) bool { return now.Sub(t.Last) < quietTime })
		if isOver {
			a.endEpisode(of)
		}
		before := len(of.tallies)
		of.tallies = slices.DeleteFunc(of.tallies, func(t *tally) bool {
			if isOver || now.Sub(t.Last) <= strayTime {
				return isOver
			}
			breaks, inDoubt := a.breaks(of, t)
			return !breaks && !inDoubt
		})
		a.troubled.Refund((before - len(of.tallies)) * tallyBytes)
		if len(of.tallies) == 0 {
			a.troubled.Delete(of)
		}
	}
}

// endEpisode keeps an account's broken rows as they stand, and counts those promises afresh.
func (a *Audit) endEpisode(of *account) {
	rows := a.appendRows(nil, of, onlyBroken)
	for _, row := range rows {
		a.episodes++
		*a.past.Touch(a.episodes) = row
		of.counts[row.Promise] = Counts{}
	}
	if len(rows) > 0 {
		of.episodes++
	}
}
