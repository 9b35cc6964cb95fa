// Package describe puts records into words: the cells of a list, and a tree of
// everything in a frame with what it means. Its text is not yet escaped.
package describe

import (
	"time"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// LabelWidth returns the width at which the values of sibling leaves line up.
func LabelWidth(nodes []words.Node) int {
	const widest = 26
	width := 0
	for i := range nodes {
		own := textfmt.Width(nodes[i].Label)
		if !nodes[i].Unfolds() && own <= widest {
			width = max(width, own)
		}
	}
	return width
}

// Tree returns everything about a record, what matters most first. slow is as for Tone.
func Tree(r *record.Record, slow time.Duration) []words.Node {
	if !r.IsFrame() {
		event := words.Leaf("type", r.Type.String()).Noted(r.Summary())
		event.Tone = Tone(r, slow)
		return words.Present(event, connectionNode(r))
	}
	outline := r.Outline()
	remark := outline.Remark
	if remark.Note == "" && r.Status >= record.Warning {
		remark.Tone = Tone(r, slow)
	}
	nodes := []words.Node{remark}
	nodes = append(nodes, timingNodes(r, slow)...)
	nodes = append(nodes, bodyNodes(r, &outline)...)
	nodes = append(nodes, outline.Parts...)
	nodes = append(nodes, connectionNode(r))
	return words.Present(nodes...)
}

func connectionNode(r *record.Record) words.Node {
	conn := r.Conn
	details := words.Present(
		words.Leaf("client", conn.Client.String()),
		words.Leaf("client_name", conn.ClientName),
		words.Leaf("client_id", r.ClientID),
		words.Leaf("server", conn.Server.String()),
		words.Leaf("server_name", conn.ServerName),
		words.Leaf("broker", r.Broker),
		words.Leaf("process", conn.Process))
	if conn.ProxyClient.IsValid() {
		details = append(details, words.Leaf("proxy_client", conn.ProxyClient.String()).Noted(prose.Sprintf("from a PROXY header")))
	}
	if conn.Target != "" {
		details = append(details, words.Node{Label: "target", Value: conn.Target, Note: prose.Sprintf("what the client asked its SOCKS5 or HTTP proxy for")})
	}
	if conn.Encrypted {
		details = append(details, words.Leaf("encrypted", "true").Noted(prose.Sprintf("read with a key log")))
	}
	node := words.Number("conn", conn.Number).Noted(conn.Client.String() + " → " + conn.Server.String())
	node.Label = prose.Sprintf("Connection")
	node.Minor = r.IsFrame()
	return node.Over(details)
}
