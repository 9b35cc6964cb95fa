package printer

import (
	"bufio"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// How many bytes of a message a line of text shows. The other formats have it whole.
const (
	keysBytes            = 48
	previewBytes         = 1 << 10
	terminalPreviewBytes = 160
)

// messageLayout is the columns that every line of a message has. The body comes last.
var messageLayout = []textColumn{
	{heading: "No", right: true, liveWidth: 5},
	{heading: "Time", right: true},
	{heading: "Event", liveWidth: 9},
	{heading: "Topic", liveWidth: 12},
	{heading: "Group", liveWidth: 12},
	{heading: "Client", liveWidth: 12, spare: true},
	{heading: "Keys", liveWidth: 12},
	{heading: "Tags", liveWidth: 7, spare: true},
	{heading: "Result", liveWidth: 10},
}

// messageLines prints a readable line for each message.
type messageLines struct {
	numberedLines
	sortedBy     *field.Field
	preview      []byte
	previewLimit int
}

func newMessageLines(out *bufio.Writer, style Style) *messageLines {
	layout := slices.Clone(messageLayout)
	if style.Unstored {
		layout = append(layout, textColumn{heading: "Tries", right: true}, textColumn{heading: "Stored"})
	}
	if style.SortedBy != nil {
		layout = append(layout, textColumn{field: strings.TrimPrefix(style.SortedBy.Name, field.MessagePrefix), right: true})
	}
	layout = append(layout, textColumn{heading: "Body"})
	p := &messageLines{
		numberedLines: newNumberedLines(out, style, layout),
		sortedBy:      style.SortedBy,
		previewLimit:  previewBytes,
	}
	if style.Terminal {
		p.previewLimit = terminalPreviewBytes
		p.ClipLast()
	}
	return p
}

func (p *messageLines) Print(s *field.Subject) {
	r, m := s.Record, s.Message
	result := describe.Fate(r, s.Partner, s.Index)
	keys := string(record.TraitsOf(m.Properties, m.SysFlag).Keys)
	if len(keys) > keysBytes {
		keys = textfmt.Head(keys, keysBytes) + "…"
	}
	p.preview = describe.AppendPreview(p.preview[:0], describe.Readable(m, s.Decoded(m)), p.previewLimit)

	row := p.beginRow(r)
	row.Tone = describe.MessageTone(m)
	if !m.Stored {
		row.Tone = describe.Tone(cmp.Or(s.Partner, r), describe.Slow)
	}
	row.Add(r.Journey().String(), string(m.Topic), r.Group, cmp.Or(r.Conn.ClientName, r.Conn.Client.Addr().String()))
	row.Add(keys, string(m.Tags()), result)
	if s.Unconfirmed != nil {
		row.Add(strconv.FormatInt(s.Unconfirmed.Tries, 10), s.Unconfirmed.Stored())
	}
	if p.sortedBy != nil {
		row.Add(readable(s, p.sortedBy))
	}
	row.AddBytes(p.preview)
	p.Write(row)
}

// readable returns a field's value for people, with its unit.
func readable(s *field.Subject, f *field.Field) string {
	values := s.Shown(f)
	switch {
	case len(values) == 0:
		return ""
	case f.Kind == field.Size:
		return textfmt.Size(values[0].Num)
	case f.Kind == field.Duration, f.Kind == field.Millis:
		return textfmt.Duration(time.Duration(values[0].Num))
	}
	return string(textfmt.Head(f.AppendJoined(nil, values), keysBytes))
}
