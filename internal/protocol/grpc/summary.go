package grpc

import (
	"bytes"
	"strings"

	"rmqsniff/internal/prose"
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

func (f *frame) AppendSummary(dst []byte, language *prose.Language) []byte {
	s := summary{Line: words.NewLine(dst, language), frame: f}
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

// enumMeanings has the values of enums that a summary shows.
var enumMeanings = map[string]prose.Format{
	"PRODUCER":        "producer",
	"PUSH_CONSUMER":   "push consumer",
	"SIMPLE_CONSUMER": "simple consumer",
	"PULL_CONSUMER":   "pull consumer",
	"COMMIT":          "commit",
	"ROLLBACK":        "rollback",
}

// enumWords returns an enum's value as plain words.
func (s *summary) enumWords(value protobuf.Value) string {
	meaning, known := enumMeanings[value.Enum()]
	if known {
		return s.Language().Word(meaning)
	}
	return strings.ToLower(strings.ReplaceAll(value.Enum(), "_", " "))
}

func (s *summary) queue() {
	queueID := s.frame.record.QueueID
	if queueID >= 0 {
		s.Then(" ").Text("q").Int(int64(queueID))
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
		s.Then(" ").Say("up to %s", request.Get("batch_size").Int())
		s.filter(request.Get("filter_expression"))
	case record.Pull:
		s.queue()
		s.Text(" @").Int(request.Get("offset").Int())
	case record.CommitOffset:
		s.queue()
		s.Text(" ").Say("commit %s", request.Get("offset").Int())
	case record.Acknowledge:
		s.acks()
	case record.Postpone:
		s.acks()
		s.Then(" ").Quote("hidden for %s", []byte(textfmt.Duration(request.Get("invisible_duration").Duration())))
	case record.ReturnMessage:
		s.Bytes(request.Get("message_id").Text())
		s.Then(" ").Say("to the dead-letter topic after %d {attempt|attempts}", request.Get("delivery_attempt").Int())
	case record.EndTransaction:
		s.Text(s.enumWords(request.Get("resolution")))
		s.Then(" ").Bytes(request.Get("message_id").Text())
		if f.TransactionEnd().AfterCheck {
			s.Say(", after a check")
		}
	case record.SendHeartbeat:
		s.Text(s.enumWords(request.Get("client_type")))
	case record.Recall:
		s.Quote("recall %s", f.Recalled())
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
		s.Say("the capture lacks this call's path")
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
	s.More(len(acks))
}

func (s *summary) command() {
	f := s.frame
	for name, command := range f.first().Fields() {
		switch name {
		case "status":
		case "settings":
			s.settings(command)
		case "recover_orphaned_transaction_command":
			s.Say("transaction check").Keys(f.Messages())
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
	clientType := settings.Get("client_type")
	if clientType.Exists() {
		s.Quote("settings of a %s", []byte(s.enumWords(clientType)))
	} else {
		s.Say("{#client}settings")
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
	s.More(count)
}

// remark adds the first line of the remark. A link or a stack trace may follow that.
func (s *summary) remark(separator prose.Format) {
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
		s.Say("its status cannot be read")
	case f.AsksToRepeat():
		s.Say("the server retires the connection (GOAWAY), so gRPC repeats the call on another")
	case r.Status >= record.Warning:
		s.remark("")
	case r.Code == codeOffsetNotFound:
		s.Say("no offset stored yet")
	case r.Status == record.Empty:
		s.Say("nothing new")
	case r.Op.Action == record.Send:
		placement, ok := f.StoredAt(0)
		if ok {
			s.Say("stored @%s", placement.QueueOffset)
		}
	case r.Op.Action == record.QueryRoute:
		s.route()
	case r.Op.Action == record.QueryAssignment:
		count := 0
		for range f.first().All("assignments") {
			count++
		}
		s.Say("%d {assignment|assignments}", int64(count))
	case r.Op.Action == record.QueryOffset:
		s.Say("offset %s", f.first().Get("offset").Int())
	}
}

func (s *summary) delivery() {
	messages := s.frame.Messages()
	if len(messages) > 0 {
		record.SummarizeDelivery(&s.Line, messages)
		record.SummarizeDelivered(&s.Line, messages)
	}
}

func (s *summary) route() {
	route, _ := s.frame.Route()
	for _, queues := range route.Queues[:min(len(route.Queues), words.MaxListed)] {
		s.Then("; ").Text(queues.Broker)
		if !route.HasMaster(queues.Broker) {
			s.Say(" (no master)")
		}
		record.SummarizeQueues(&s.Line, int64(queues.Read), int64(queues.Write))
	}
	s.More(len(route.Queues))
}
