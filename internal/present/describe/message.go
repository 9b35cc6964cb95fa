package describe

import (
	"bytes"
	"fmt"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// Fate says where the i-th message of r is stored, or what else became of its send. response may be nil.
func Fate(r, response *record.Record, i int) string {
	m := &r.Messages()[i]
	place, stored := response.Placement(i)
	switch {
	case isRetry(m):
		return prose.Sprintf("%s retry %s", placeText(int64(m.QueueID), m.QueueOffset), m.ReconsumeTimes)
	case m.Stored:
		return placeText(int64(m.QueueID), m.QueueOffset)
	case response == nil:
		return Result(r)
	case !stored || response.Status != record.OK:
		return Result(response)
	}
	traits := record.TraitsOf(m.Properties, m.SysFlag)
	if traits.Waits() {
		return traits.WaitReason()
	}
	return placeText(place.QueueID, place.QueueOffset)
}

// placeText leaves out what is not known. A proxy does not tell a gRPC producer which queue it chose.
func placeText(queueID, offset int64) string {
	switch {
	case offset < 0:
		return prose.Sprintf("stored")
	case queueID < 0:
		return prose.Sprintf("stored @%s", offset)
	}
	return fmt.Sprintf("q%d @%d", queueID, offset)
}

func isRetry(m *codec.Message) bool { return m.Stored && m.ReconsumeTimes > 0 }

// MessageTone says how much attention a message deserves, apart from the exchange that carries it.
func MessageTone(m *codec.Message) textfmt.Tone {
	if isRetry(m) {
		return textfmt.Warn
	}
	return textfmt.Plain
}

// AppendPreview appends the start of a message's body, for one line.
func AppendPreview(dst, body []byte, limit int) []byte {
	head := textfmt.Head(body, limit)
	if textfmt.IsText(head) {
		dst = append(dst, bytes.TrimRight(head, "\r\n")...)
	} else {
		head = head[:min(len(head), limit/2)]
		dst = fmt.Appendf(dst, "hex:%x", head)
	}
	if len(head) < len(body) {
		dst = append(dst, "…"...)
	}
	return dst
}
