package members

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// MemberSilent is the rule member-silent.
var MemberSilent = &doctor.Rule{
	ID:       "member-silent",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Delivers, audit.Finishes, audit.Answers},
	Meaning:  "A member of a group has stopped, but keeps its queues, so nobody reads them.",
	Fires: "A member sends no request of any kind for 20 s while its queues grow. If its TCP still acknowledges, the process is paused. " +
		"If retransmissions to it go unanswered, its host or its network is gone.",
	Quiet: "Held polls; flow control, in which commits go on; a member that holds no queue on this broker; members outside the capture.",
	Advice: "The broker drops a silent member after 2 minutes, and the others then take its queues. " +
		"If the process is paused, look for a long garbage collection, swapping, a throttled container or a debugger. " +
		"If its host is gone, check that host and the network to it.",
	Explains: []doctor.Link{{Effects: phrase.Backlog, Same: doctor.Group}},
	Watch:    watchSilence,
}

const (
	// A member that has offsets commits them every 5 s.
	silentAfter = 20 * time.Second
	// Any other has only its heartbeats to send.
	silentWithoutCommits = model.HeartbeatPeriod + model.ReviewPause
)

// What a silent member's TCP may show.
const (
	processPaused prose.Format = "Its TCP went on acknowledging, so the host is up and the process was paused."
	hostGone      prose.Format = "Retransmissions to it went unanswered, so its host or its network is gone."
)

type silentMembers struct {
	*doctor.Pass
	suspects *bounded.Table[*model.Member, suspectedSilence]
	// mute has the connections on which a broker has spoken and the client never has, by the client's address.
	mute  *bounded.Table[netip.Addr, muteConn]
	cases *doctor.Cases[groupOnHost, silence]
}

type groupOnHost struct {
	group string
	host  netip.Addr
}

type suspectedSilence struct {
	lastRequest, noticed capture.Time
	lostBytes            int64 // of the client's, until then
}

type muteConn struct {
	conn  *record.Conn
	frame model.Mark // one of the server's, if any could be read
}

type silence struct {
	doctor.Evidence
	suspectedSilence
	member *model.Member // nil if it fell silent before the capture
	id     string
	length time.Duration
	cause  prose.Format
	queues []model.Queue
	woke   bool
}

func watchSilence(p *doctor.Pass) {
	w := &silentMembers{
		Pass:     p,
		suspects: doctor.NewTable[*model.Member, suspectedSilence](p, "quiet members", 3*model.ReviewPause),
		mute:     doctor.NewTable[netip.Addr, muteConn](p, "mute connections", 3*time.Minute),
	}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRecord(w.record)
	p.OnEnded(w.ended)
	p.OnReview(w.review)
}

func (w *silentMembers) record(r *record.Record) {
	if r.Conn.FromClient.Bytes == 0 && r.IsFrame() && !r.FromClient {
		*w.mute.Touch(r.Conn.Client.Addr()) = muteConn{conn: r.Conn, frame: w.Mark(r)}
	}
}

// ended takes a connection whose retransmitted bytes held no whole frame.
func (w *silentMembers) ended(conn *record.Conn) {
	isMute := conn.FromClient.Packets == 0 && conn.FromServer.Retransmissions >= model.UnansweredResends
	if isMute && w.mute.Get(conn.Client.Addr()) == nil {
		w.mute.Touch(conn.Client.Addr()).conn = conn
	}
}

func (w *silentMembers) review() {
	w.reviewCases()
	for group := range w.Groups() {
		for _, m := range group.Members {
			if m.Left() == 0 && w.Now().Sub(m.Link.LastRequest) >= silentAfter-2*model.ReviewPause {
				w.reviewMember(group, m)
			}
		}
		if w.mute.Len() > 0 && len(group.Listed) > 0 {
			w.reviewUnseen(group)
		}
	}
}

// reviewCases ends those of members that have woken, and takes back a silence that was only a gap in the capture.
func (w *silentMembers) reviewCases() {
	for key, sum := range w.cases.All() {
		if sum.member == nil {
			continue
		}
		link := sum.member.Link
		switch {
		case link.Conn.FromClient.LostBytes > sum.lostBytes:
			w.cases.Withdraw(key)
		case link.LastRequest > sum.lastRequest:
			sum.woke = true
			sum.length = max(sum.length, link.PauseAfter(sum.lastRequest))
			w.cases.Close(key)
		default:
			sum.cause = cmp.Or(causeOfSilence(link), sum.cause)
		}
	}
}

func causeOfSilence(link *model.Link) prose.Format {
	switch {
	case link.BackOff(link.Conn.Last) > 0:
		return hostGone
	case link.StillAcknowledges():
		return processPaused
	}
	return ""
}

// lastRequestOf returns when a member last sent anything to any broker.
func lastRequestOf(m *model.Member, group *model.Group) capture.Time {
	last := m.Link.LastRequest
	for _, other := range group.Members {
		if other.Host() == m.Host() && (other.Name() == m.Name() || !other.Announced || !m.Announced) {
			last = max(last, other.Link.LastRequest)
		}
	}
	return last
}

// growingQueuesOf returns the queues that a member was reading when it fell silent, and that have grown since.
func (w *silentMembers) growingQueuesOf(m *model.Member, group *model.Group, silentSince capture.Time) []model.Position {
	var positions []model.Position
	for _, reading := range group.Readings {
		if reading.Set.GrewAt <= silentSince || codec.IsSystemTopic(reading.Set.Topic) {
			continue
		}
		// Elsewhere than at the broker, its queues may have gone to a member that is not in the capture.
		mayHaveMoved := !w.SeesAllClientsOf(reading.Set.Server) && group.SettledSince() > silentSince.Add(-rebalancePeriod)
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

func (w *silentMembers) reviewMember(group *model.Group, m *model.Member) {
	positions := w.growingQueuesOf(m, group, m.Link.LastRequest)
	if len(positions) == 0 || lastRequestOf(m, group).Sub(m.Link.LastRequest) > model.ReviewPause+model.TimerJitter {
		return
	}
	suspect := w.suspects.Touch(m)
	if suspect.lastRequest != m.Link.LastRequest {
		*suspect = suspectedSilence{lastRequest: m.Link.LastRequest, noticed: w.Now(), lostBytes: m.Link.Conn.FromClient.LostBytes}
	}
	commits := slices.ContainsFunc(positions, func(p model.Position) bool { return p.Committed().Known })
	allowed := silentWithoutCommits
	if commits && !group.PullsItself {
		allowed = silentAfter
	}
	length := w.Now().Sub(lastRequestOf(m, group))
	if length < allowed || w.Now().Sub(suspect.noticed) < model.ReviewPause-model.TimerJitter {
		return
	}
	sum := w.cases.Open(groupOnHost{group: group.Name, host: m.Host()})
	sum.member = m
	sum.suspectedSilence = *suspect
	sum.Cite(m.Seen)
	sum.describe(m.ID, length, cmp.Or(causeOfSilence(m.Link), sum.cause))
	for _, p := range positions {
		sum.queues = append(sum.queues, p.Queue())
		sum.Cite(p.Growth().Last)
	}
}

func (s *silence) describe(id string, length time.Duration, cause prose.Format) {
	s.Count = 1
	s.id = id
	s.length = length
	s.cause = cause
	s.queues = nil
}

// reviewUnseen finds the listed members that had already fallen silent when the capture began.
func (w *silentMembers) reviewUnseen(group *model.Group) {
	for _, id := range group.Unseen() {
		address, _ := netip.ParseAddr(model.HostOfID(id))
		mute := w.mute.Get(address)
		if mute == nil || mute.conn.FromClient.Bytes > 0 || w.Now().Sub(mute.conn.First) < silentAfter {
			continue
		}
		cause := processPaused
		if mute.conn.FromClient.Packets == 0 {
			cause = hostGone
		}
		seenOneWay := cause == hostGone && mute.conn.FromServer.Retransmissions < model.UnansweredResends
		unread := w.UnreadBySeenMembers(group, silentAfter)
		if seenOneWay || len(unread) == 0 {
			continue
		}
		sum := w.cases.Open(groupOnHost{group: group.Name, host: address})
		sum.describe(id, w.Now().Sub(w.Run.First), cause)
		sum.Cite(mute.frame)
		sum.Cite(group.ListedBy)
		for _, queue := range unread {
			sum.queues = append(sum.queues, queue.Queue)
			sum.Cite(queue.Growth.Last)
		}
	}
}

func (w *silentMembers) report(key groupOnHost, sum *silence) {
	var topics prose.List
	for _, queue := range sum.queues {
		topics.Add(queue.Topic)
	}
	queues := prose.Sprintf("%d queues", len(sum.queues))
	if topics.Len() == 1 {
		queues = phrase.Queues(sum.queues...)
	}
	var sentence prose.Format = "The member of group %s on %s sent no request for at least %s, while {>topic|topics} %s grew in %s."
	if sum.woke {
		sentence = "The member of group %s on %s sent no request for %s, while {>topic|topics} %s grew in %s. It has spoken again since."
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Group: key.group, Address: key.host.String()})
	f.RestsOnAbsence(key.group, key.host)
	f.Say(sentence, key.group, key.host, sum.length, topics, queues)
	if sum.cause != "" {
		f.Say(sum.cause)
	}
	if sum.id != "" {
		f.Say("Its client id is %s.", sum.id)
	}
	f.Offer("This shows whether the broker still lists it:", "consumerConnection -g %s", key.group)
	f.Filter = show.Any(show.At("client_ip", key.host), show.GroupAndSends(w.Model, key.group, topics.First()), show.Frames(sum.Frames()...))
}
