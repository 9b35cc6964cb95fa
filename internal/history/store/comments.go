package store

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// findingDelay is how far a live file with comments is written behind the capture, so that most findings can still reach their packets.
const findingDelay = 45 * time.Second

// Annotator says what the comments on saved packets are. They hold no body and no credential.
type Annotator interface {
	record.Sink
	// AppendLine appends a record's line.
	AppendLine(dst []byte, r *record.Record) []byte
	// Findings returns those that are new or have changed since the last call.
	Findings() []Comment
}

// Comment is a text about the packet that was captured at that time.
type Comment struct {
	Time capture.Time
	Text string
	// Key is set on a finding. Until that is written, a later comment with the key takes its place, and one without a Text withdraws it.
	Key string
}

// comments puts an Annotator's texts on the packets of a spool. A nil one writes the packets as they are.
//
// A frame's line waits in the spool, behind the packet that completed the frame. Findings, and
// the lines of frames that had to wait for a gap, come too late for that, and wait here.
type comments struct {
	annotator Annotator
	spool     *spool
	line      []byte

	// lateLines are in the order of their times. findings are by their keys, and nextFinding is the earliest of their times.
	lateLines   []Comment
	findings    map[string]Comment
	nextFinding capture.Time
	// written has the keys of the findings that are in the file.
	written map[string]bool

	// held is the packet that is written next, with its texts so far. isOpen is set while the spool's comments are about it.
	held            capture.Packet
	texts           []string
	hasHeld, isOpen bool
}

func newComments(annotator Annotator, from *spool) *comments {
	if annotator == nil {
		return nil
	}
	return &comments{annotator: annotator, spool: from, findings: map[string]Comment{}, nextFinding: endOfTime, written: map[string]bool{}}
}

// describe keeps a record's line.
func (c *comments) describe(r *record.Record) {
	if c == nil || r.Hidden {
		return
	}
	c.line = c.annotator.AppendLine(c.line[:0], r)
	if r.Time == c.spool.latest && r.Conn.Serial == c.spool.latestConn {
		c.spool.append(&entry{kind: commentEntry, Packet: capture.Packet{Time: r.Time, Data: c.line}})
		return
	}
	after, _ := slices.BinarySearchFunc(c.lateLines, r.Time+1, func(line Comment, t capture.Time) int { return cmp.Compare(line.Time, t) })
	c.lateLines = slices.Insert(c.lateLines, after, Comment{Time: r.Time, Text: string(c.line)})
}

func (c *comments) collectFindings() {
	if c == nil {
		return
	}
	for _, finding := range c.annotator.Findings() {
		switch {
		case finding.Text == "":
			delete(c.findings, finding.Key)
			delete(c.written, finding.Key)
		case !c.written[finding.Key]:
			c.findings[finding.Key] = finding
			c.nextFinding = min(c.nextFinding, finding.Time)
		}
	}
}

// attach takes a line from the spool.
func (c *comments) attach(line *entry) {
	if c.isOpen {
		c.texts = append(c.texts, string(line.Data))
	}
}

// passOver says that a packet was left out, and with it the lines that follow.
func (c *comments) passOver() {
	if c != nil {
		c.isOpen = false
	}
}

// write writes the packet before this one, whose comments are now known.
func (c *comments) write(w *capture.Writer, packet *capture.Packet) error {
	if c == nil {
		return w.Write(packet)
	}
	err := c.writeHeld(w, c.held.Time)
	data := append(c.held.Data[:0], packet.Data...)
	c.held = *packet
	c.held.Data = data
	c.hasHeld = true
	c.isOpen = true
	return err
}

// finish writes the last packet, with all the findings that are left.
func (c *comments) finish(w *capture.Writer) error {
	if c == nil {
		return nil
	}
	return c.writeHeld(w, endOfTime)
}

// writeHeld writes the held packet, with the findings up to that time.
func (c *comments) writeHeld(w *capture.Writer, until capture.Time) error {
	if !c.hasHeld {
		return nil
	}
	for len(c.lateLines) > 0 && c.lateLines[0].Time <= c.held.Time {
		if c.lateLines[0].Time == c.held.Time { // otherwise its packet is not in the file
			c.texts = append(c.texts, c.lateLines[0].Text)
		}
		c.lateLines = c.lateLines[1:]
	}
	// A comment is cut at 32 KiB, so the findings come first.
	text := strings.Join(append(c.takeFindings(until), c.texts...), "\n")
	c.texts = c.texts[:0]
	c.hasHeld = false
	return w.WriteCommented(&c.held, text)
}

func (c *comments) takeFindings(until capture.Time) (texts []string) {
	if until < c.nextFinding {
		return nil
	}
	c.nextFinding = endOfTime
	for key, finding := range c.findings {
		if finding.Time <= until {
			texts = append(texts, finding.Text)
			delete(c.findings, key)
			c.written[key] = true
		} else {
			c.nextFinding = min(c.nextFinding, finding.Time)
		}
	}
	slices.Sort(texts)
	return texts
}

// SaveAnnotated returns a Saver of every packet, with the comments of the excerpt's Annotator. The excerpt has no Filter.
// It sets the hooks in options that it needs.
func SaveAnnotated(w io.Writer, all Excerpt, options *pipeline.Options) Saver {
	s := annotatedSaver{spooled: newExcerptSaver(w, capture.Pcapng, all, options)}
	s.spooled.delay = findingDelay
	s.spooled.selection.takesAll = true
	options.Captured = s.captured
	options.Placed = func(_ *capture.Segment, place reassembly.Place) { s.spooled.spool.latestConn = place.Conn }
	return s
}

// annotatedSaver passes every packet through the spool of an excerpt.
type annotatedSaver struct {
	record.Ignore
	spooled *excerptSaver
}

func (s annotatedSaver) captured(segment *capture.Segment) {
	s.spooled.spool.keepPacket(&capture.Segment{Packet: segment.Packet}, reassembly.Place{})
}

func (s annotatedSaver) Record(r *record.Record) {
	selection := s.spooled.selection
	selection.Secrets = selection.Secrets || r.HasSecrets
	selection.unwritten = append(selection.unwritten, selection.names.Note(r.Conn)...)
	selection.comments.describe(r)
}

func (s annotatedSaver) Progress(report *record.Report) error {
	if s.spooled.err == nil {
		s.spooled.err = s.spooled.write(report)
	}
	return s.spooled.progress(report)
}

func (s annotatedSaver) Close() (Saved, error) { return s.spooled.Close() }
