package remoting

import (
	"bytes"
	"slices"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

func (s *summary) response() {
	r := s.frame.record
	remark := s.frame.Remark()
	failed := r.Status >= record.Warning && r.Code != codec.Success
	if !failed {
		s.result()
		if !s.IsEmpty() || string(remark) == idleRemark {
			return
		}
	}
	firstLine, _, _ := bytes.Cut(remark, []byte("\n")) // a link to the FAQ or a stack trace follows
	s.Bytes(bytes.TrimSuffix(bytes.TrimSpace(firstLine), []byte(",")))
	switch {
	case r.Code == codec.PullOffsetMoved:
		s.header(", ", "continue @%s", "nextBeginOffset")
	case r.Op.Action == record.Send:
		s.header(", ", "stored @%s", "queueOffset")
	}
}

// result sums up a response that is no failure.
func (s *summary) result() {
	f := s.frame
	r := f.record
	messages := f.Messages()
	switch action := r.Op.Action; {
	case len(messages) > 0:
		s.delivery(messages)
	case action == record.Pull, action == record.Pop, f.answersEarlierPoll():
		s.emptyPoll()
	case action == record.Send:
		s.header("", "stored in q%s", "queueId")
		s.header(" ", "@%s", "queueOffset")
	case action == record.QueryOffset, action == record.QueryQueueEnd:
		s.header("", "offset %s", "offset")
		if r.Code == codec.QueryNotFound {
			s.Say("no offset stored yet")
		}
	case r.Op.Code == codec.QueryMessage:
		if r.Code == codec.QueryNotFound {
			s.Say("no such message")
		}
	case action == record.QueryRoute:
		s.route(f.Structure())
	case action == record.ListMembers:
		s.members(f.Structure().Get("consumerIdList"))
	case action == record.LockQueues:
		granted := f.Structure().Get("lockOKMQSet")
		if granted != nil {
			s.Say("granted %d {lock|locks}", int64(len(granted.Items)))
		}
	case action == record.SendHeartbeat: // there is nothing to say
	default:
		s.otherFields()
	}
}

// answersEarlierPoll reports whether the frame ends a poll from before the capture. Every capture begins with such.
func (f *frame) answersEarlierPoll() bool {
	if f.record.Request != nil || f.record.Status != record.Empty {
		return false
	}
	return f.command.Get("nextBeginOffset") != nil || f.command.Get("popTime") != nil
}

func (s *summary) emptyPoll() {
	r := s.frame.record
	if r.Code == codec.PullRetryImmediately {
		s.Say("nothing passed the filter")
		s.header(", ", "continue @%s", "nextBeginOffset")
	} else if r.Status == record.Empty {
		s.Say("nothing new")
	}
}

func (s *summary) delivery(messages []codec.Message) {
	record.SummarizeDelivery(&s.Line, messages)
	end, hasEnd := s.frame.command.Int("maxOffset")
	next, hasNext := s.frame.command.Int("nextBeginOffset")
	if hasEnd && hasNext {
		s.Then(", ").Say("lag %s", max(0, end-next))
	}
	s.header(", ", "lag %s", "restNum")
	record.SummarizeDelivered(&s.Line, messages)
}

func (s *summary) members(ids *codec.Value) {
	if ids == nil {
		return
	}
	s.Say("%d {member|members}: ", int64(len(ids.Items)))
	s.List(ids.Items, ", ", func(id *codec.Value) { s.Text(id.Text) })
}

func (s *summary) route(body *codec.Value) {
	s.List(body.Get("queueDatas").List(), "; ", func(queues *codec.Value) {
		name := queues.Get("brokerName").Str()
		s.Text(name)
		s.master(name, body.Get("brokerDatas").List())
		record.SummarizeQueues(&s.Line, queues.Get("readQueueNums").Int(), queues.Get("writeQueueNums").Int())
		perm := record.Permission(queues.Get("perm").Int())
		if !perm.CanRead() || !perm.CanWrite() {
			sayPermission(s.Say(", perm: "), int64(perm))
		}
	})
}

func (s *summary) master(name string, brokers []codec.Value) {
	i := slices.IndexFunc(brokers, func(broker codec.Value) bool { return broker.Get("brokerName").Str() == name })
	if i < 0 {
		return
	}
	master := brokers[i].Get("brokerAddrs").Get(masterID)
	if master == nil {
		s.Say(" (no master)")
	} else {
		s.Text(" ").Text(master.Text)
	}
}
