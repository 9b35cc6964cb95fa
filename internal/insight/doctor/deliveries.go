package doctor

import (
	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// deliveredMessage is a message in the answer to a poll.
type deliveredMessage struct {
	*codec.Message
	traits record.Traits
}

// delivery is the messages of one record.
type delivery struct {
	frame    int64
	messages []deliveredMessage
}

// messagesOf returns the messages of the response that is being handed out.
// Several rules need their properties, and this reads them once for all.
func (d *Doctor) messagesOf(r *record.Record) []deliveredMessage {
	latest := &d.delivery
	if latest.frame == r.Number {
		return latest.messages
	}
	latest.frame = r.Number
	clear(latest.messages) // or they would keep their frame in memory
	latest.messages = latest.messages[:0]
	messages := r.Messages()
	for i := range messages {
		m := &messages[i]
		latest.messages = append(latest.messages, deliveredMessage{Message: m, traits: record.TraitsOf(m.Properties, m.SysFlag)})
	}
	return latest.messages
}
