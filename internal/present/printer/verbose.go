package printer

import (
	"bufio"
	"bytes"
	"fmt"
	"net/netip"
	"strings"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

// step is how much each level of the decoding is indented.
const step = "  "

// verbose prints the full decoding of each record, its bytes, or both.
type verbose struct {
	out   *bufio.Writer
	style Style
	clock timefmt.Clock
}

func newVerbose(out *bufio.Writer, style Style) *verbose {
	return &verbose{out: out, style: style, clock: timefmt.Clock{Format: style.Time}}
}

func (p *verbose) Flush() {}

func (p *verbose) Print(s *field.Subject) {
	r := s.Record
	p.writeLine("", textfmt.Bold.Paint(textfmt.Escape(p.title(r)), p.style.Colour))
	if p.style.Verbose {
		p.writeNodes(step, describe.Tree(r, describe.Slow))
	} else {
		p.writeLine(step, textfmt.Escape(r.Summary()))
	}
	hasBytes := r.IsFrame() || r.Type == record.Malformed
	if p.style.Hex && hasBytes {
		p.writeHex(step, r.Raw())
	}
	p.writeLine("", "")
}

func (p *verbose) title(r *record.Record) string {
	when := p.clock.Append(nil, r.Time, r.Origin)
	src := named(r.Conn.ClientName, r.Conn.Client)
	dst := named(r.Conn.ServerName, r.Conn.Server)
	if !r.FromClient {
		src, dst = dst, src
	}
	title := fmt.Sprintf("%s  %s  %s > %s  %s", prose.Sprintf("Record %s", r.Number), when, src, dst, r.Type)
	if r.IsFrame() {
		title += " " + r.Title()
	}
	if r.Request != nil {
		title = prose.Sprintf("%s, to %s in record %s", title, r.RequestTitle(), r.Request.Number)
	}
	return title
}

func named(name string, address netip.AddrPort) string {
	if name == "" {
		return address.String()
	}
	return fmt.Sprintf("%s (%s)", address, name)
}

func (p *verbose) writeLine(indent, text string) {
	p.out.WriteString(indent)
	p.out.WriteString(text)
	p.out.WriteByte('\n')
}

func (p *verbose) writeNodes(indent string, nodes []words.Node) {
	labelWidth := describe.LabelWidth(nodes)
	for i := range nodes {
		node := &nodes[i]
		p.writeLine(indent, p.nodeText(node, labelWidth))
		switch {
		case node.Children != nil:
			p.writeNodes(indent+step, node.Children())
		case node.Block != nil:
			p.writeBlock(indent+step, node.Block())
		}
	}
}

func (p *verbose) nodeText(node *words.Node, labelWidth int) string {
	label := textfmt.Escape(node.Label)
	if !node.Unfolds() {
		label += strings.Repeat(" ", max(0, labelWidth-textfmt.Width(label)))
	}
	text := strings.TrimRight(label+"  "+textfmt.Escape(node.Value), " ")
	text = node.Tone.Paint(text, p.style.Colour)
	if node.Note == "" {
		return text
	}
	note := "(" + textfmt.Escape(node.Note) + ")"
	return text + "  " + textfmt.Dim.Paint(note, p.style.Colour)
}

func (p *verbose) writeBlock(indent string, block *words.Block) {
	for line := range bytes.Lines(block.Text) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		p.writeLine(indent+"| ", textfmt.Escape(line))
	}
	p.writeHex(indent, block.Binary)
}

func (p *verbose) writeHex(indent string, b []byte) {
	for offset := 0; offset < len(b); offset += textfmt.HexWidth {
		line := append(p.out.AvailableBuffer(), indent...)
		line = textfmt.AppendHexLine(line, b, offset, textfmt.HexWidth)
		p.out.Write(append(line, '\n'))
	}
}
