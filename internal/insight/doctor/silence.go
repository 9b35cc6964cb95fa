package doctor

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var memberSilent = &Rule{
	ID:       "member-silent",
	Severity: Warning,
	Meaning:  "A member of a group has stopped, but keeps its queues, so nobody reads them.",
	Fires: "A member sends no request of any kind for 20 s while its queues grow. If its TCP still acknowledges, the process is paused. " +
		"If retransmissions to it go unanswered, its host or its network is gone.",
	Quiet: "Held polls; flow control, in which commits go on; a member that holds no queue on this broker; members outside the capture.",
	Advice: "The broker drops a silent member after 2 minutes, and the others then take its queues. " +
		"If the process is paused, look for a long garbage collection, swapping, a throttled container or a debugger. " +
		"If its host is gone, check that host and the network to it.",
}

const (
	// A member that has offsets commits them every 5 s.
	silentAfter = 20 * time.Second
	// Any other has only its heartbeats to send.
	silentWithoutCommits = heartbeatPeriod + reviewPause
	// unansweredResends is how many retransmissions show that a host does not answer.
	unansweredResends = 2
)

// silenceCause is what a silent member's TCP shows.
type silenceCause uint8

const (
	causeUnknown silenceCause = iota
	processPaused
	hostGone
)

type silentMembers struct {
	d        *Doctor
	suspects *recent.Table[*ledger.Member, suspectedSilence]
	// mute has the connections on which a broker has spoken and the client never has, by the client's address.
	mute  *recent.Table[netip.Addr, muteConn]
	found *recent.Table[Subject, silence]
}

type suspectedSilence struct {
	lastRequest, noticed capture.Time
	lostBytes            int64 // of the client's, until then
}

type muteConn struct {
	conn  *record.Conn
	frame ledger.Mark // one of the server's, if any could be read
}

// silence is a member's latest. Its count is of silences.
type silence struct {
	evidence
	member *ledger.Member // nil if it fell silent before the capture
	suspectedSilence
	name   string
	length time.Duration
	cause  silenceCause
	queues []ledger.Queue
	woke   bool
}

func watchSilence(d *Doctor) {
	w := &silentMembers{
		d:        d,
		suspects: newTable[*ledger.Member, suspectedSilence](d, "quiet members", 3*reviewPause),
		mute:     newTable[netip.Addr, muteConn](d, "mute connections", 3*time.Minute),
		found:    newFindings[Subject, silence](d, memberSilent),
	}
	d.onRecord(w.record)
	d.onEnded(w.ended)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *silentMembers) record(r *record.Record) {
	if r.Conn.FromClient.Bytes == 0 && r.IsFrame() && !r.FromClient {
		*w.mute.Touch(r.Conn.Client.Addr()) = muteConn{conn: r.Conn, frame: w.d.mark(r)}
	}
}

// ended takes a connection whose retransmitted bytes held no whole frame.
func (w *silentMembers) ended(conn *record.Conn) {
	isMute := conn.FromClient.Packets == 0 && conn.FromServer.Retransmissions >= unansweredResends
	if isMute && w.mute.Get(conn.Client.Addr()) == nil {
		w.mute.Touch(conn.Client.Addr()).conn = conn
	}
}

func (w *silentMembers) review() {
	w.reviewFound()
	for group := range w.d.cluster.Groups() {
		for _, m := range group.Members {
			if m.Left() == 0 && w.d.now().Sub(m.Link.LastRequest) >= silentAfter-2*reviewPause {
				w.reviewMember(group, m)
			}
		}
		if w.mute.Len() > 0 && len(group.Listed) > 0 {
			w.reviewUnseen(group)
		}
	}
}

// reviewFound notes the members that have woken, and takes back a silence that was only a gap in the capture.
func (w *silentMembers) reviewFound() {
	for subject, sum := range w.found.All() {
		if sum.member == nil || sum.woke {
			continue
		}
		link := sum.member.Link
		switch {
		case link.Conn.FromClient.LostBytes > sum.lostBytes && sum.count == 1:
			w.found.Delete(subject)
		case link.LastRequest > sum.lastRequest:
			sum.woke = true
			sum.length = max(sum.length, link.PauseAfter(sum.lastRequest))
		default:
			sum.cause = cmp.Or(causeOfSilence(link), sum.cause)
		}
	}
}

func causeOfSilence(link *ledger.Link) silenceCause {
	switch {
	case link.BackOff(link.Conn.Last) > 0:
		return hostGone
	case link.StillAcknowledges():
		return processPaused
	}
	return causeUnknown
}

// lastRequestOf returns when a member last sent anything to any broker.
func lastRequestOf(m *ledger.Member, group *ledger.GroupState) capture.Time {
	last := m.Link.LastRequest
	for _, other := range group.Members {
		if other.Host() == m.Host() && (other.Name() == m.Name() || !other.Announced || !m.Announced) {
			last = max(last, other.Link.LastRequest)
		}
	}
	return last
}

// growingQueuesOf returns the queues that a member was reading when it fell silent, and that have grown since.
func (w *silentMembers) growingQueuesOf(m *ledger.Member, group *ledger.GroupState, silentSince capture.Time) []ledger.Position {
	var positions []ledger.Position
	for _, reading := range group.Readings {
		if reading.Set.GrewAt <= silentSince || codec.IsSystemTopic(reading.Set.Topic) {
			continue
		}
		// Elsewhere than at the broker, its queues may have gone to a member that is not in the capture.
		mayHaveMoved := !w.d.cluster.SeesAllClientsOf(reading.Set.Server) && group.SettledSince() > silentSince.Add(-rebalancePeriod)
		for p := range reading.Positions() {
			growth := p.Growth()
			grew := growth != nil && growth.Last.Time.Sub(silentSince) > time.Second
			wasReading := p.Reader() == m && silentSince.Sub(p.ReadAt()) <= rebalancePeriod
			if grew && wasReading && !mayHaveMoved {
				positions = append(positions, p)
			}
		}
	}
	return positions
}

func (w *silentMembers) reviewMember(group *ledger.GroupState, m *ledger.Member) {
	positions := w.growingQueuesOf(m, group, m.Link.LastRequest)
	if len(positions) == 0 || lastRequestOf(m, group).Sub(m.Link.LastRequest) > reviewPause+ledger.TimerJitter {
		return
	}
	suspect := w.suspects.Touch(m)
	if suspect.lastRequest != m.Link.LastRequest {
		*suspect = suspectedSilence{lastRequest: m.Link.LastRequest, noticed: w.d.now(), lostBytes: m.Link.Conn.FromClient.LostBytes}
	}
	commits := slices.ContainsFunc(positions, func(p ledger.Position) bool { return p.Committed().Known })
	allowed := silentWithoutCommits
	if commits && !group.PullsItself {
		allowed = silentAfter
	}
	length := w.d.now().Sub(lastRequestOf(m, group))
	if length < allowed || w.d.now().Sub(suspect.noticed) < reviewPause-ledger.TimerJitter {
		return
	}
	sum := w.found.Touch(Subject{Group: group.Name, Address: m.Host().String()})
	if sum.member != m || sum.lastRequest != suspect.lastRequest {
		*sum = silence{evidence: sum.evidence, member: m, suspectedSilence: *suspect}
		sum.add(m.Seen)
	}
	sum.name = m.ID
	sum.length = length
	sum.cause = cmp.Or(causeOfSilence(m.Link), sum.cause)
	sum.queues = nil
	for _, p := range positions {
		sum.queues = append(sum.queues, p.Queue())
		sum.cite(p.Growth().Last)
	}
}

// reviewUnseen finds the listed members that had already fallen silent when the capture began.
func (w *silentMembers) reviewUnseen(group *ledger.GroupState) {
	for _, id := range group.Unseen() {
		address, _ := netip.ParseAddr(ledger.HostOfID(id))
		mute := w.mute.Get(address)
		if mute == nil || mute.conn.FromClient.Bytes > 0 || w.d.now().Sub(mute.conn.First) < silentAfter {
			continue
		}
		cause := processPaused
		if mute.conn.FromClient.Packets == 0 {
			cause = hostGone
		}
		seenOneWay := cause == hostGone && mute.conn.FromServer.Retransmissions < unansweredResends
		unread := w.d.cluster.UnreadBySeenMembers(group, silentAfter)
		if seenOneWay || len(unread) == 0 {
			continue
		}
		sum := w.found.Touch(Subject{Group: group.Name, Address: address.String()})
		*sum = silence{evidence: sum.evidence, name: id, length: w.d.now().Sub(w.d.run.First), cause: cause}
		sum.count = 1
		sum.cite(mute.frame)
		sum.cite(group.ListedBy)
		for _, queue := range unread {
			sum.queues = append(sum.queues, queue.Queue)
			sum.cite(queue.Growth.Last)
		}
	}
}

func (w *silentMembers) report(out *reporter) {
	for subject, sum := range w.found.All() {
		if !w.d.run.Capture.HasAllOfGroup(subject.Group) || !w.d.run.Capture.HasAllOfHost(addressIn(subject.Address)) {
			out.cannotJudgeInExcerpt(subject.Group)
			continue
		}
		f := out.add(memberSilent, &sum.evidence, subject)
		sum.describe(f)
		f.advise("This shows whether the broker still lists it: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerConnection -g %s", subject.Group))
		f.Filter = anyOf("client_ip == "+subject.Address, w.d.groupAndSends(subject.Group, sum.queues[0].Topic), sum.byFrame())
		f.hosts.add(subject.Address)
	}
}

func (sum *silence) describe(f *draft) {
	var topics names
	for _, queue := range sum.queues {
		topics.add(queue.Topic)
	}
	length := textfmt.Duration(sum.length)
	if !sum.woke {
		length = "at least " + length
	}
	queues := textfmt.Count(len(sum.queues), "queue")
	if len(topics.list) == 1 {
		queues = queueList(sum.queues)
	}
	f.say("The member of group %s on %s%s sent no request for %s, while %s grew in %s.",
		f.Subject.Group, f.Subject.Address, inBrackets(sum.name), length, topics.of("topic"), queues)
	switch sum.cause {
	case processPaused:
		f.say("Its TCP went on acknowledging, so the host is up and the process was paused.")
	case hostGone:
		f.say("Retransmissions to it went unanswered, so its host or its network is gone.")
	}
	if sum.woke {
		f.say("It has spoken again since.")
	}
	if sum.count > 1 {
		f.say("It fell silent %s.", times(sum.count))
	}
}
