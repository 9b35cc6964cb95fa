package doctor

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var brokerBusy = &Rule{
	ID:       "broker-busy",
	Severity: Error,
	Meaning:  "A broker turns sends away because it cannot keep up.",
	Fires: "A send is answered SYSTEM_BUSY. The tag in the remark says which limit was reached. " +
		"A 5.x slave gives the same answer, with REJECTREQUEST, to every send.",
	Quiet: "A proxy that passes on such an answer from a broker.",
	Advice: "These messages were not stored, and many clients do not retry on this code, so the application must send them again. " +
		"Check the broker's disk latency, and spread the load over more brokers.",
}

var storeNotWritable = &Rule{
	ID:       "store-not-writable",
	Severity: Error,
	Meaning:  "A broker stores no messages: its disk is full, it is a slave, or it is shutting down.",
	Fires:    "A request is answered SERVICE_NOT_AVAILABLE. The remark always mentions a full disk, and its figures say whether that is so.",
	Quiet:    "A proxy that passes on such an answer from a broker.",
	Advice: "Check whether the broker is a slave or was shutting down, whether diskSpaceWarningLevelRatio is set below 90 %, " +
		"and whether store.log shows an error that made the store read-only.",
}

var weakDurability = &Rule{
	ID:       "weak-durability",
	Severity: Warning,
	Meaning:  "A broker stores messages, but without the flush or the copy that it is set to wait for.",
	Fires:    "A send is answered FLUSH_DISK_TIMEOUT, SLAVE_NOT_AVAILABLE or FLUSH_SLAVE_TIMEOUT.",
	Quiet:    "A proxy that passes on such an answer from a broker.",
	Advice:   "The producer gets no exception, only a SendStatus. Sending again makes a duplicate.",
}

// By default a broker stops writing when its disk is over 90 % full. A 5.x broker goes on only below 85 %.
const diskStillFull = 0.85

// explanation is what a reason for refusing means, and what to do about it.
type explanation struct{ meaning, advice string }

const pageCacheAdvice = "Look for memory pressure, and for consumers that read old messages from disk. " +
	"transientStorePoolEnable=true takes writes off the page cache, but loses the latest messages if the broker crashes. " +
	"It takes a restart, and by default 5 GiB of free memory besides the heap."

var storeReasons = map[record.Reason]explanation{
	record.BusyQueueTimeout: {
		meaning: "they waited too long in its send queue",
		advice: "Have the producer send in smaller bursts, or raise waitTimeMillsInSendQueue (200 ms by default). Keep that well below " +
			"the producers' sendMsgTimeout, or sends that they have given up are stored all the same, and come twice.",
	},
	record.BusyQueueFull: {
		meaning: "its send queue was full",
		advice: "Have the producers send at a steadier pace. A higher sendThreadPoolQueueCapacity takes a restart, " +
			"and heap for every waiting message; it does not make the broker faster.",
	},
	record.BusyWriteStuck: {meaning: "a write to the commit log was stuck", advice: pageCacheAdvice},
	record.BusyPageCache:  {meaning: "its page cache was busy", advice: pageCacheAdvice},
	record.BusyOnArrival:  {meaning: "its page cache was busy or its write buffers were used up", advice: pageCacheAdvice},
	record.NoSlave: {
		meaning: "no slave is connected or near enough",
		advice: "Start the slave and check that it reaches the master's haListenPort. " +
			"brokerRole=ASYNC_MASTER only ends the warning: messages that the slave lacks are still lost with the master's disk.",
	},
	record.SlaveTimeout: {
		meaning: "the slave did not confirm in time",
		advice:  "Check the slave's health and its link to the master, which waits for slaveTimeout.",
	},
	record.FlushTimeout: {
		meaning: "the flush to disk did not finish in time",
		advice:  "Check the disk's latency (iostat -x) against syncFlushTimeout.",
	},
}

// stores watches the answers with which a broker's store turns a message down, or takes it with a warning.
type stores struct {
	d                      *Doctor
	busy, unwritable, weak *recent.Table[netip.AddrPort, storeTrouble]
}

// storeTrouble is such answers of one server.
type storeTrouble struct {
	evidence
	codes         codes
	reasons       []record.Reason
	meanings      names
	topics, hosts names
	groups        names
	remark        string
	disks         []record.DiskUse
	slowest       time.Duration
	// storedSince is set once the server has stored a message after its first refusal.
	storedSince bool
}

func watchStores(d *Doctor) {
	w := &stores{
		d:          d,
		busy:       newFindings[netip.AddrPort, storeTrouble](d, brokerBusy),
		unwritable: newFindings[netip.AddrPort, storeTrouble](d, storeNotWritable),
		weak:       newFindings[netip.AddrPort, storeTrouble](d, weakDurability),
	}
	d.onRefusal(w.refused)
	d.onResponse(w.sendAnswered, record.Send)
	d.onReport(w.report)
}

// isBusySend reports whether a server was too busy for a send. Without the request, only a broker's own label shows that.
func isBusySend(r *record.Record, refusal *record.Refusal) bool {
	if r.Request == nil {
		return refusal.Reason.IsBusy() && refusal.Label != ""
	}
	return refusal.Reason.IsBusy() && (r.Op.Action == record.Send || refusal.Reason == record.BusyPageCache)
}

// isStoreTrouble reports whether one of the rules here claims a refusal.
func isStoreTrouble(r *record.Record, refusal *record.Refusal) bool {
	return isBusySend(r, refusal) || refusal.Reason == record.StoreNotWritable || refusal.Reason.IsWeakDurability()
}

func (w *stores) refused(r *record.Record, refusal *record.Refusal) {
	if !isStoreTrouble(r, refusal) {
		return
	}
	table := w.unwritable
	if refusal.Reason.IsBusy() {
		table = w.busy
	} else if refusal.Reason.IsWeakDurability() {
		table = w.weak
	}
	sum := table.Touch(r.Conn.Server)
	sum.add(w.d.mark(r))
	sum.codes.add(r)
	sum.topics.add(r.Topic)
	sum.groups.add(r.Group)
	w.d.nameClient(&sum.hosts, r)
	sum.remark = firstLine(r.Remark())
	sum.disks = refusal.Disks
	took, _ := r.Elapsed()
	sum.slowest = max(sum.slowest, took)

	known, explained := storeReasons[refusal.Reason]
	if explained && !slices.Contains(sum.reasons, refusal.Reason) {
		sum.reasons = append(sum.reasons, refusal.Reason)
		sum.meanings.add(known.meaning + inBrackets(refusal.Label))
	}
}

func (w *stores) sendAnswered(r *record.Record) {
	if w.busy.Len() == 0 || r.Status != record.OK {
		return
	}
	sum := w.busy.Get(r.Conn.Server)
	if sum != nil && r.Request.Time > sum.first {
		sum.storedSince = true
	}
}

func (w *stores) report(out *reporter) {
	for server, sum := range w.busy.All() {
		w.reportBusy(w.begin(out, brokerBusy, server, sum), sum)
	}
	for server, sum := range w.unwritable.All() {
		w.reportUnwritable(w.begin(out, storeNotWritable, server, sum), sum)
	}
	for server, sum := range w.weak.All() {
		w.reportWeak(w.begin(out, weakDurability, server, sum), sum)
	}
}

// begin fills in all of a finding but its summary.
func (w *stores) begin(out *reporter, rule *Rule, server netip.AddrPort, sum *storeTrouble) *draft {
	var advice names
	for _, reason := range sum.reasons {
		advice.add(storeReasons[reason].advice)
	}
	advice.add(rule.Advice)

	f := out.add(rule, &sum.evidence, Subject{Address: server.String()})
	f.Advice = strings.Join(advice.list, " ")
	f.Filter = all(at("server", server), sum.codes.filter())
	f.server = server
	f.hosts = sum.hosts
	f.explainedBy = w.d.relayedFrom(rule, server)
	return f
}

// sends writes such as "3 of 40 sends to orders".
func (w *stores) sends(server netip.AddrPort, sum *storeTrouble) string {
	var total int64
	known := w.d.cluster.Server(server)
	if known != nil {
		total = known.Sends
	}
	return share(sum.count, total, "send") + sum.topics.after(" to ")
}

func (w *stores) reportBusy(f *draft, sum *storeTrouble) {
	who := capital(w.d.server(f.server))
	if w.mayBeSlave(f.server, sum) {
		f.say("%s refused %s with REJECTREQUEST, and stored none after that.", who, w.sends(f.server, sum))
		if w.d.isSlave(f.server) {
			f.say("The route lists it as a slave, and a 5.x slave gives this answer to every send.")
		} else {
			f.say("It may be a slave, which on 5.x gives this answer to every send. If not, its page cache is busy or its write buffers are used up.")
		}
		sayWhoSent(f, sum)
		f.adviseInstead("These messages were not stored. See which broker is the master (BID 0): %s", w.d.clusterOf(f.server).mqadmin("clusterList"))
		f.advise("If this one is a slave, the producer has a stale route or a fixed address. If it is the master: %s", pageCacheAdvice)
		return
	}
	why := sum.meanings.after(": ")
	if why == "" {
		why = quotation(sum.remark)
	}
	f.say("%s refused %s as busy%s.", who, w.sends(f.server, sum), why)
	sayWhoSent(f, sum)
}

func sayWhoSent(f *draft, sum *storeTrouble) {
	if !sum.groups.isEmpty() {
		f.say("They came from %s on %s.", sum.groups.of("producer group"), sum.hosts)
	}
}

func (w *stores) mayBeSlave(server netip.AddrPort, sum *storeTrouble) bool {
	onlyOnArrival := slices.Equal(sum.reasons, []record.Reason{record.BusyOnArrival})
	return onlyOnArrival && !sum.storedSince && !w.d.runsRelease4(server)
}

func (w *stores) reportWeak(f *draft, sum *storeTrouble) {
	f.say("%s stored %s less safely than it is set to: %s. The messages are stored, but may be lost if it fails now.",
		capital(w.d.server(f.server)), w.sends(f.server, sum), sum.meanings)
	if sum.slowest >= w.d.slow {
		f.say("The answers took up to %s.", textfmt.Duration(sum.slowest))
	}
	if slices.Contains(sum.reasons, record.NoSlave) || slices.Contains(sum.reasons, record.SlaveTimeout) {
		w.d.adviseOnSlaves(f, f.server)
	}
}

func (w *stores) reportUnwritable(f *draft, sum *storeTrouble) {
	f.say("%s refused %s because its store is not writable.", capital(w.d.server(f.server)), w.sends(f.server, sum))
	var figures []string
	fullest := 0.0
	for _, disk := range sum.disks {
		figures = append(figures, fmt.Sprintf("%s: %.2f", disk.Part, disk.Ratio))
		fullest = max(fullest, disk.Ratio)
	}
	quoted := strings.Join(figures, ", ")
	if fullest >= diskStillFull {
		f.say("Its disk is %.0f%% full (%s).", 100*fullest, quoted)
		f.adviseInstead("Free space on the store's volume, or enlarge it, until it is less than 85 %% full. Writing then resumes by itself. " +
			"A lower fileReservedTime deletes old messages sooner, read or not, so see first that no group lags that far. Do not delete commit log files by hand.")
		return
	}
	if quoted == "" {
		f.say("It says \"%s\".", sum.remark)
	} else {
		f.say("Its disk is only %.0f%% full (%s), and by default writing stops at 90%%, so that is not the cause, whatever the remark says.", 100*fullest, quoted)
	}
	if w.d.isSlave(f.server) {
		f.say("The route lists it as a slave.")
	}
	f.advise("A slave has a BID other than 0 in: %s", w.d.clusterOf(f.server).mqadmin("clusterList"))
}
