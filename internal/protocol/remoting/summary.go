package remoting

import (
	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// idleRemark is what some of a broker's handlers leave in a success.
//
//prose:verbatim this is what a server writes
const idleRemark = "not set any response code"

// summary builds the line that sums up a frame.
type summary struct {
	words.Line
	frame *frame
}

func (f *frame) AppendSummary(dst []byte, language *prose.Language) []byte {
	s := summary{Line: words.NewLine(dst, language), frame: f}
	if f.record.Type == record.Response {
		s.response()
	} else {
		s.request()
	}
	return s.Done()
}

// header adds a header field as the argument of a Format, if the frame has it.
func (s *summary) header(separator, format prose.Format, name string) {
	value := s.frame.command.Get(name)
	if len(value) > 0 {
		s.Then(separator).Quote(format, value)
	}
}

func (s *summary) queue() {
	queueID := s.frame.record.QueueID
	if queueID >= 0 {
		s.Then(" ").Text("q").Int(int64(queueID))
	}
}

// otherFields adds the header fields that have no column of their own.
func (s *summary) otherFields() {
	command := &s.frame.command
	listed := 0
	for field := range command.Ext() {
		switch string(field.Key) {
		case "topic", "consumerGroup", "producerGroup", "group", "bname":
			continue
		case "ReqT", "MSG_REGION", "TRACE_ON", "OnsChannel", "oway", "lo", "nsd": // the same in every frame
			continue
		}
		if len(field.Value) > 0 && !codec.IsSecretName(field.Key) && listed < words.MaxListed {
			s.Then(" ").Bytes(field.Key).Text("=").Bytes(field.Value)
			listed++
		}
	}
	if command.BodyLength > 0 {
		var size [16]byte
		s.Then(", ").Quote("%s body", textfmt.AppendSize(size[:0], int64(command.BodyLength)))
	}
}
