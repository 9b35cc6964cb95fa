package grpc

import (
	"bytes"
	"strings"

	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// summary builds the line that sums up a frame.
type summary struct {
	words.Line
	frame *frame
}

func (f *frame) AppendSummary(dst []byte) []byte {
	s := summary{Line: words.NewLine(dst), frame: f}
	switch {
	case f.record.Type == record.Response:
		s.response()
	case f.method() == telemetry:
		s.command()
	default:
		s.request()
	}
	return s.Done()
}

// enum adds an enum's value as plain words.
func (s *summary) enum(value protobuf.Value) {
	s.Text(strings.ToLower(strings.ReplaceAll(value.Enum(), "_", " ")))
}

func (s *summary) queue() {
	queueID := s.frame.record.QueueID
	if queueID >= 0 {
		s.Then(" ").Text("q").Int(int64(queueID))
	}
}

// more says how many items of a list were left out.
func (s *summary) more(count int) {
	if count > words.MaxListed {
		s.Text(" and ").Int(int64(count - words.MaxListed)).Text(" more")
	}
}

func (s *summary) request() {
	f := s.frame
	request := f.first()
	switch f.record.Op.Action {
	case record.Send:
		s.send()
	case record.Pop:
		s.queue()
		s.Then(" ").Text("up to ").Int(request.Get("batch_size").Int())
		s.filter(request.Get("filter_expression"))
	case record.Pull:
		s.queue()
		s.Text(" @").Int(request.Get("offset").Int())
	case record.CommitOffset:
		s.queue()
		s.Text(" commit ").Int(request.Get("offset").Int())
	case record.Acknowledge:
		s.acks()
	case record.Postpone:
		s.acks()
		s.Then(" ").Text("hidden for ").Text(textfmt.Duration(request.Get("invisible_duration").Duration()))
	case record.ReturnMessage:
		s.Bytes(request.Get("message_id").Text())
		s.Then(" ").Text("to the dead-letter topic after ").Count(int(request.Get("delivery_attempt").Int()), "attempt")
	case record.EndTransaction:
		s.enum(request.Get("resolution"))
		s.Then(" ").Bytes(request.Get("message_id").Text())
		if f.TransactionEnd().AfterCheck {
			s.Text(", after a check")
		}
	case record.SendHeartbeat:
		s.enum(request.Get("client_type"))
	case record.Recall:
		s.Text("recall ").Bytes(f.Recalled())
	default:
		s.queue()
	}
	if f.method() == unknownMethod {
		s.unnamed()
	}
}

func (s *summary) unnamed() {
	path := s.frame.header(pathHeader)
	if path == nil {
		s.Text("the capture lacks this call's path")
	} else {
		s.Bytes(path)
	}
}

func (s *summary) filter(filter protobuf.Value) {
	expression := filter.Get("expression").Text()
	if len(expression) > 0 && string(expression) != record.EveryTag {
		s.Text(" [").Bytes(expression).Text("]")
	}
}

func (s *summary) send() {
	messages := s.frame.Messages()
	if len(messages) == 0 {
		return
	}
	size := 0
	for message := range s.frame.carried() {
		body := message.Get("body")
		size += len(body.Bytes) + body.Missing
	}
	record.SummarizeSend(&s.Line, messages, size)
}

func (s *summary) acks() {
	acks := s.frame.Acks()
	for _, ack := range acks[:min(len(acks), words.MaxListed)] {
		s.Then(", ").Text("q").Int(ack.QueueID).Text(" @").Int(ack.Offset)
	}
	s.more(len(acks))
}

func (s *summary) command() {
	f := s.frame
	for name, command := range f.first().Fields() {
		switch name {
		case "status":
		case "settings":
			s.settings(command)
		case "recover_orphaned_transaction_command":
			s.Text("transaction check").Keys(f.Messages())
			s.Text(" ").Bytes(command.Get("transaction_id").Text())
		default:
			s.Text(strings.ReplaceAll(strings.TrimSuffix(name, "_command"), "_", " "))
		}
	}
	code := f.verdict().code
	if code != codeOK && code != noCode {
		s.Then(", ").Text(codeName(code))
		s.remark(": ")
	}
}

func (s *summary) settings(settings protobuf.Value) {
	s.Text("settings")
	if settings.Get("client_type").Exists() {
		s.Text(" of a ")
		s.enum(settings.Get("client_type"))
	}
	count := 0
	add := func(topic, filter protobuf.Value) {
		count++
		if count == 1 {
			s.Text(":")
		}
		if count <= words.MaxListed {
			s.Text(" ").Bytes(nameOf(topic))
			s.filter(filter)
		}
	}
	for entry := range settings.Get("subscription").All("subscriptions") {
		add(entry.Get("topic"), entry.Get("expression"))
	}
	for topic := range settings.Get("publishing").All("topics") {
		add(topic, protobuf.Value{})
	}
	s.more(count)
}

// remark adds the first line of the remark. A link or a stack trace may follow that.
func (s *summary) remark(separator string) {
	firstLine, _, _ := bytes.Cut(s.frame.Remark(), []byte("\n"))
	if len(firstLine) > 0 {
		s.Then(separator).Bytes(bytes.TrimSpace(firstLine))
	}
}

func (s *summary) response() {
	f := s.frame
	r := f.record
	switch {
	case f.carriesMessages():
		s.delivery()
	case r.Code == noCode:
		s.Text("its status cannot be read")
	case f.AsksToRepeat():
		s.Text("the server retires the connection (GOAWAY), so gRPC repeats the call on another")
	case r.Status >= record.Warning:
		s.remark("")
	case r.Code == codeOffsetNotFound:
		s.Text("no offset stored yet")
	case r.Status == record.Empty:
		s.Text("nothing new")
	case r.Op.Action == record.Send:
		placement, ok := f.StoredAt(0)
		if ok {
			s.Text("stored @").Int(placement.QueueOffset)
		}
	case r.Op.Action == record.QueryRoute:
		s.route()
	case r.Op.Action == record.QueryAssignment:
		count := 0
		for range f.first().All("assignments") {
			count++
		}
		s.Count(count, "assignment")
	case r.Op.Action == record.QueryOffset:
		s.Text("offset ").Int(f.first().Get("offset").Int())
	}
}

func (s *summary) delivery() {
	messages := s.frame.Messages()
	if len(messages) == 0 {
		return
	}
	first := &messages[0]
	s.Count(len(messages), "message")
	s.Text(" from q").Int(int64(first.QueueID)).Text(" @").Int(first.QueueOffset)
	if first.ReconsumeTimes > 0 {
		s.Text(", retry ").Int(int64(first.ReconsumeTimes))
	}
	if first.Properties.Get("KEYS") != nil {
		s.Text(":").Keys(messages)
	}
}

func (s *summary) route() {
	route, _ := s.frame.Route()
	for _, queues := range route.Queues[:min(len(route.Queues), words.MaxListed)] {
		s.Then("; ").Text(queues.Broker)
		if !route.HasMaster(queues.Broker) {
			s.Text(" (no master)")
		}
		s.Text(", ").Count(int(queues.Read), "queue")
		if queues.Read != queues.Write {
			s.Text(" to read, ").Int(int64(queues.Write)).Text(" to write")
		}
	}
	s.more(len(route.Queues))
}
