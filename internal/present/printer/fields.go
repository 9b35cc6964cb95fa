package printer

import (
	"bufio"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

// captureTime is the one field that follows -t.
var captureTime = field.Named("time")

// fields prints chosen fields, in any format.
type fields struct {
	out     *bufio.Writer
	style   Style
	clock   timefmt.Clock
	names   []string
	columns *table.Columns
	row     table.Row
	cell    []byte
}

// newFields leaves a prefix out of the fields' names.
func newFields(out *bufio.Writer, style Style, prefix string) *fields {
	p := &fields{
		out:   out,
		style: style,
		clock: timefmt.Clock{Format: style.Time, Dated: style.Format != table.Text},
	}
	align := ""
	for _, f := range style.Fields {
		p.names = append(p.names, strings.TrimPrefix(f.Name, prefix))
		if f.Kind.IsNumeric() {
			align += "r"
		} else {
			align += "l"
		}
	}
	p.columns = table.NewColumns(out, align, style.Colour)
	p.writeHeading()
	return p
}

func (p *fields) writeHeading() {
	switch {
	case p.style.Format.IsCSV():
		p.style.Format.WriteCSVHeading(p.out, p.names)
	case p.style.Format == table.Text && p.style.Terminal:
		p.columns.WriteHeading(p.names...)
	}
}

func (p *fields) Flush() { p.columns.Flush() }

func (p *fields) Print(s *field.Subject) {
	switch p.style.Format {
	case table.JSON:
		p.printObject(s)
	case table.Text:
		p.printAligned(s)
	default:
		p.printSeparated(s)
	}
}

func (p *fields) printObject(s *field.Subject) {
	line := append(p.out.AvailableBuffer(), '{')
	for i, f := range p.style.Fields {
		values := s.Shown(f)
		if len(values) > 0 {
			line = textfmt.AppendKey(line, p.names[i])
			line = f.AppendJSON(line, values)
		}
	}
	p.out.Write(append(line, "}\n"...))
}

func (p *fields) printAligned(s *field.Subject) {
	p.row.Reset()
	for _, f := range p.style.Fields {
		p.row.AddBytes(p.text(s, f))
	}
	p.columns.Write(&p.row)
}

func (p *fields) printSeparated(s *field.Subject) {
	line := p.out.AvailableBuffer()
	for _, f := range p.style.Fields {
		if p.style.Format.IsCSV() {
			line = table.AppendCSV(line, p.text(s, f))
		} else {
			line = textfmt.AppendEscaped(line, p.text(s, f))
		}
		line = append(line, p.style.Format.Separator())
	}
	line[len(line)-1] = '\n'
	p.out.Write(line)
}

// text returns a field's values, not yet escaped. They are valid until the next call.
func (p *fields) text(s *field.Subject, f *field.Field) []byte {
	values := s.Shown(f)
	if f == captureTime {
		p.cell = p.clock.Append(p.cell[:0], capture.Time(values[0].Num), s.Origin)
	} else {
		p.cell = f.AppendJoined(p.cell[:0], values)
	}
	return p.cell
}
