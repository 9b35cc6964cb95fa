package describe

import (
	"time"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

var outcomeMeanings = [...]prose.Format{
	record.Unanswered: "no response in time, or before the connection closed",
	record.Pending:    "still open when the capture ended",
	record.Cancelled:  "a poll whose connection closed",
	record.Unseen:     "its response may be among what the capture lacks",
}

// timingNodes says how long an exchange took and where, or what became of a request without a response.
func timingNodes(r *record.Record, slow time.Duration) []words.Node {
	switch {
	case r.Request != nil:
		return append([]words.Node{elapsedNode(r, slow)}, splitNodes(r, slow)...)
	case r.Type == record.Response:
		return []words.Node{{Label: prose.Sprintf("request"), Value: prose.Sprintf("not in the capture"), Tone: textfmt.Dim}}
	case r.Outcome > record.Answered:
		node := words.Leaf("outcome", r.Outcome.String()).Noted(outcomeMeanings[r.Outcome].String())
		node.Tone = Tone(r, slow)
		return []words.Node{node}
	}
	return nil
}

func durationNode(field string, length time.Duration) words.Node {
	node := words.Leaf(field, textfmt.Duration(length))
	node.Literal = string(textfmt.AppendMillis(nil, length)) + "ms"
	return node
}

func elapsedNode(response *record.Record, slow time.Duration) words.Node {
	elapsed, _ := response.Elapsed()
	if response.Poll {
		return durationNode("held", elapsed).Noted(prose.Sprintf("a poll, which the broker may hold for %s", response.Hold))
	}
	node := durationNode("latency", elapsed)
	if elapsed >= slow {
		node.Tone = textfmt.Warn
	}
	return node
}

// splitNodes says what the capture shows of where an exchange's time went.
func splitNodes(response *record.Record, slow time.Duration) []words.Node {
	var nodes []words.Node
	network, fromBothEnds := response.NetworkTime()
	if fromBothEnds {
		nodes = append(nodes,
			durationNode("server_time", response.ServerTime).Noted(prose.Sprintf("as the server's own capture shows")),
			durationNode("network_time", network).Noted(prose.Sprintf("there and back")))
	}
	// The acknowledgement of a quick exchange comes with its response, and says nothing more.
	request := response.Request
	elapsed, _ := response.Elapsed()
	ackTime, acked := request.AckTime()
	isSlow := !response.Poll && elapsed >= slow
	if acked && (isSlow || request.Retransmissions > 0) {
		nodes = append(nodes, durationNode("ack_time", ackTime).Noted(prose.Sprintf("until the peer's TCP had acknowledged the request")))
	}
	if request.Retransmissions > 0 {
		node := words.Number("retransmissions", request.Retransmissions).Noted(prose.Sprintf("of the request"))
		node.Tone = textfmt.Warn
		nodes = append(nodes, node)
	}
	return nodes
}
