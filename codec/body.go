package codec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// BodyKind is the format of a frame's body.
type BodyKind uint8

// The formats of bodies.
const (
	BodyUnknown    BodyKind = iota // the tables do not say, so the bytes decide
	BodyBytes                      // no structure
	BodySent                       // one message, or a batch if the header says so
	BodyStored                     // records from the commit log
	BodyJSON                       // JSON, or nearly
	BodyProperties                 // key=value lines
	BodyRegister                   // a broker's registration
	BodyCheckpoint                 // the timer wheel's position
)

// BodyKind returns the format of c's body, given the kind that the tables expect.
// Where they expect none, as for a response whose request was missed, the first bytes decide.
func (c *Command) BodyKind(expected BodyKind) BodyKind {
	switch {
	case expected != BodyUnknown:
		return expected
	case beginsStoredRecord(c.Body):
		return BodyStored
	case beginsJSON(c.Body):
		return BodyJSON
	}
	return BodyBytes
}

func beginsJSON(b []byte) bool {
	return len(b) > 0 && opensJSON(b[0])
}

func opensJSON(c byte) bool { return c == '{' || c == '[' }

// Content is a decoded body. It aliases its frame, and must not be copied.
type Content struct {
	Messages []Message
	Value    *Value // a structured body; nil for other kinds

	err      error
	inflater inflater
}

// Reset lets go of all that was decoded or decompressed, which can be far larger than its frame.
func (c *Content) Reset() {
	const mostMessagesReused = 64
	clear(c.Messages)
	*c = Content{Messages: c.Messages[:0]}
	if cap(c.Messages) > mostMessagesReused {
		c.Messages = nil
	}
}

// Decode fills c from cmd's body, reusing c's memory. Messages stay compressed
// until their Body is asked for. After a fault c holds what came before it.
func (c *Content) Decode(cmd *Command, expected BodyKind) {
	c.Reset()
	if cmd == nil {
		return
	}
	kind := cmd.BodyKind(expected)
	if len(cmd.Body) == 0 && kind != BodySent {
		kind = BodyBytes
	}

	switch kind {
	case BodySent:
		c.err = c.decodeSent(cmd)
	case BodyStored:
		c.err = c.decodeStored(cmd)
	case BodyJSON:
		c.Value, c.err = parseBodyJSON(cmd.Body)
		isMalformed := c.err != nil && !errors.Is(c.err, ErrLimit)
		if isMalformed && expected == BodyUnknown {
			// It only began like JSON.
			c.Value = nil
			c.err = nil
		}
	case BodyProperties:
		c.Value = parseSettings(cmd.Body)
	case BodyRegister:
		c.Value, c.err = c.decodeRegistration(cmd.Body)
	case BodyCheckpoint:
		c.Value, c.err = decodeCheckpoint(cmd.Body)
	}

	switch {
	case errors.Is(c.err, ErrLimit):
		c.Value = nil
	case cmd.isCut():
		c.err = cutError(len(cmd.Body), cmd.BodyLength)
	}
}

// Err returns why the body, or a message in it, could not be decoded. It
// decompresses every message to find out.
func (c *Content) Err() error {
	first := c.err
	for i := range c.Messages {
		_, err := c.Messages[i].Body()
		if first == nil {
			first = err
		}
	}
	return first
}

func (c *Command) isCut() bool { return len(c.Body) < c.BodyLength }

var refMarker = regexp.MustCompile(`\$ref["']`)

func parseBodyJSON(b []byte) (*Value, error) {
	value, err := ParseJSON(b)
	if err == nil && refMarker.Match(b) {
		err = resolveRefs(value)
	}
	return value, err
}

// parseSettings reads key=value lines, which RocketMQ writes without any escaping.
func parseSettings(b []byte) *Value {
	settings := &Value{Kind: Object}
	for line := range strings.Lines(string(b)) {
		line = strings.TrimRight(line, "\r\n")
		key, value, _ := strings.Cut(line, "=")
		if key != "" && len(settings.Items) < MaxValues {
			settings.add(key, stringValue(value))
		}
	}
	return settings
}

// checkpointFields names the 64-bit integers of a timer checkpoint, in order.
var checkpointFields = [...]string{
	"lastReadTimeMs",
	"lastTimerLogFlushPos",
	"lastTimerQueueOffset",
	"masterTimerQueueOffset",
	"stateVersion",
	"timestamp",
	"counter",
}

func decodeCheckpoint(b []byte) (*Value, error) {
	r := cursor{buf: b}
	checkpoint := &Value{Kind: Object}
	for _, name := range checkpointFields {
		number := r.int64()
		if r.err != nil {
			return checkpoint, fmt.Errorf("timer checkpoint: %w", r.err)
		}
		checkpoint.add(name, intValue(number))
	}
	return checkpoint, nil
}
