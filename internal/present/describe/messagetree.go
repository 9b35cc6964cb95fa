package describe

import (
	"fmt"
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// MessageTree returns everything about a message, its body first. r is its frame.
func MessageTree(r *record.Record, m *codec.Message) []words.Node {
	nodes := contentNodes(m, r.Conn.Bodies.Decode(m))
	nodes = append(nodes,
		messageField("topic", string(m.Topic)).Noted(words.Topic(string(m.Topic))),
		messageField("id", string(m.ID())),
		messageField("sent_id", string(m.SentID())).Noted(prose.Sprintf("the producer's; the broker appended the batch's")),
		messageField("trace_id", m.TraceID()))
	nodes = append(nodes, ageNode(m, r.Time))
	if m.Stored {
		nodes = append(nodes, storedNodes(m)...)
	}
	if m.Flag != 0 {
		nodes = append(nodes, messageField("flag", fmt.Sprint(m.Flag)).Noted(prose.Sprintf("the application's own")))
	}
	properties := words.Properties(m.Properties)
	if len(properties) > 0 {
		nodes = append(nodes, words.Node{Label: "properties"}.Over(properties))
	}
	return words.Present(nodes...)
}

func messageField(name, value string) words.Node {
	return words.Node{Label: name, Value: value, Field: "message." + name}
}

func ageNode(m *codec.Message, seen capture.Time) words.Node {
	age, known := record.Age(m, seen)
	if !known {
		return words.Node{}
	}
	node := durationNode("message.age", age).Noted(prose.Sprintf("since its born time, including any difference between the clocks"))
	node.Label = "age"
	return node
}

func contentNodes(m *codec.Message, body payload.Body) []words.Node {
	nodes := []words.Node{decodedBodyNode(m, &body)}
	if body.Err != nil {
		fault := faultNode(body.Err)
		if body.IsWhole() {
			fault.Tone = textfmt.Dim
		}
		nodes = append(nodes, fault)
	}
	salvaged := m.Salvaged()
	if len(salvaged) > 0 {
		nodes = append(nodes, bytesNode("decompressed before the fault", salvaged))
	}
	records := m.TraceRecords()
	if records != nil {
		nodes[0].Minor = true
		nodes = append(nodes, words.Node{Label: prose.Sprintf("trace records"), Value: fmt.Sprint(len(records.Items)), Block: valueBlock(records)})
	}
	return nodes
}

func addressText(address netip.AddrPort) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}

// storedNodes describes what a broker adds to a message when it stores it.
func storedNodes(m *codec.Message) []words.Node {
	checksum := messageField("crc_ok", fmt.Sprint(m.CRCOK()))
	if !m.CRCOK() {
		checksum.Tone = textfmt.Bad
		checksum.Note = prose.Sprintf("the body does not have the checksum that was stored with it")
	}
	// Over gRPC a message may lack its queue and its hosts' addresses. A node without a value is not shown.
	var queueID, offsetID string
	if m.QueueID >= 0 {
		queueID = fmt.Sprint(m.QueueID)
	}
	if m.StoreHost.IsValid() {
		offsetID = m.OffsetID().String()
	}
	nodes := []words.Node{
		messageField("queue_id", queueID),
		messageField("queue_offset", fmt.Sprint(m.QueueOffset)),
		messageField("offset_id", offsetID).Noted(words.OffsetID(offsetID)),
		messageField("reconsume_times", fmt.Sprint(m.ReconsumeTimes)),
		{Label: "born_time", Value: words.Date(m.BornTime)},
		messageField("born_host", addressText(m.BornHost)),
		{Label: "store_time", Value: words.Date(m.StoreTime)},
		messageField("store_host", addressText(m.StoreHost)),
		checksum,
	}
	if m.SysFlag != 0 {
		nodes = append(nodes, messageField("sys_flag", fmt.Sprint(m.SysFlag)).Noted(words.MessageFlags(int64(m.SysFlag))))
	}
	return nodes
}
