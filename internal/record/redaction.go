package record

import (
	"bytes"
	"encoding/binary"
)

// Redaction says what redact has blanked in a capture. What was blanked cannot be judged, and so must not be cleared.
type Redaction struct {
	// Done is set if an input was written by redact. Message bodies, an application's own
	// properties and credentials are then blank, and names and addresses are pseudonyms.
	Done bool
	// Frames counts those that have lost more than that: a body such as a broker's settings, or all of a damaged frame.
	Frames int64
	// TLSConnections counts those that were blanked because no key opened them. They may have been RocketMQ's.
	TLSConnections int64
	// OtherConnections counts those that were blanked because they were not recognised as RocketMQ's.
	OtherConnections int64
}

// A redacted capture begins with a packet that carries a note, since pcap has no comments. The note is
// redactionTitle, a byte with its version, and the counts in eight bytes each. A later version may only add to its end.
//
//prose:verbatim it is written into files, and read from them
const (
	redactionTitle   = "redacted by rmqsniff\x00"
	redactionVersion = 1
	// noteAt is after an IPv4 header. The packet has no link layer.
	noteAt = 20
)

func (r *Redaction) counts() []*int64 {
	return []*int64{&r.Frames, &r.TLSConnections, &r.OtherConnections}
}

// Note returns the payload of the packet that tells a reader of r.
func (r Redaction) Note() []byte {
	note := append([]byte(redactionTitle), redactionVersion)
	for _, count := range r.counts() {
		note = binary.BigEndian.AppendUint64(note, uint64(*count))
	}
	return note
}

// AddNote adds what a packet says, if it carries a note.
func (r *Redaction) AddNote(packet []byte) {
	const countSize = 8
	note, isNote := bytes.CutPrefix(packet[min(noteAt, len(packet)):], []byte(redactionTitle))
	if !isNote || len(note) == 0 {
		return
	}
	r.Done = true
	note = note[1:] // every version begins as the first does
	for _, count := range r.counts() {
		if len(note) >= countSize {
			*count += int64(binary.BigEndian.Uint64(note))
			note = note[countSize:]
		}
	}
}
