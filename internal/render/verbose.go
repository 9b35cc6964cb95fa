package render

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"

	"rmqsniff/internal/analysis"
	"rmqsniff/internal/describe"
	"rmqsniff/internal/field"
	"rmqsniff/internal/output"
)

// verbose prints the full decoding of each record, its bytes, or both.
type verbose struct {
	out   *bufio.Writer
	style Style
	clock output.Clock
}

func newVerbose(out *bufio.Writer, style Style) *verbose {
	return &verbose{out, style, output.Clock{Format: style.Time}}
}

func (p *verbose) Flush() {}

func (p *verbose) Print(s *field.Subject) {
	r := s.Record
	title := fmt.Sprintf("Record %d  %s  %s > %s  %s", r.Number, p.clock.Append(nil, r.Time, r.Origin), r.Src(), r.Dst(), r.Type)
	if r.IsFrame() {
		title += " " + describe.Title(r)
	}
	if r.Request != nil {
		title += fmt.Sprintf(", to %s in record %d", describe.RequestTitle(r), r.Request.Number)
	}
	p.line("", output.Bold.Paint(title, p.style.Colour))
	if p.style.Verbose {
		p.nodes("  ", describe.Tree(r))
	} else {
		p.line("  ", output.Escape(describe.AppendSummary(nil, r)))
	}
	if p.style.Hex && (r.IsFrame() || r.Type == analysis.Malformed) {
		p.hex("  ", r.Raw())
	}
	p.line("", "")
}

func (p *verbose) line(indent, text string) {
	p.out.Write(append(append(append(p.out.AvailableBuffer(), indent...), text...), '\n'))
}

func (p *verbose) nodes(indent string, nodes []describe.Node) {
	width := describe.LabelWidth(nodes)
	for _, n := range nodes {
		text := output.Escape(n.Label)
		if !n.Unfolds() {
			text += strings.Repeat(" ", max(0, width-output.Width(text)))
		}
		text = n.Tone.Paint(strings.TrimRight(text+"  "+output.Escape(n.Value), " "), p.style.Colour)
		if n.Note != "" {
			text += "  " + output.Dim.Paint("("+output.Escape(n.Note)+")", p.style.Colour)
		}
		switch p.line(indent, text); {
		case n.Children != nil:
			p.nodes(indent+"  ", n.Children())
		case n.Block != nil:
			block := n.Block()
			for line := range bytes.Lines(block.Text) {
				p.line(indent+"  | ", output.Escape(bytes.TrimSuffix(line, []byte("\n"))))
			}
			p.hex(indent+"  ", block.Binary)
		}
	}
}

func (p *verbose) hex(indent string, b []byte) {
	for offset := 0; offset < len(b); offset += output.HexWidth {
		p.out.Write(append(output.AppendHexLine(append(p.out.AvailableBuffer(), indent...), b, offset, output.HexWidth), '\n'))
	}
}
