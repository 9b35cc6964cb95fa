// Package redact rewrites a capture so that it can be shown to strangers.
//
// It works from a list of what may stay (fields.go and wording.go). Every packet is built afresh, and
// its payload starts blank. Names get pseudonyms of the same length, so that each byte keeps its place
// in its TCP stream, and the result has the same segments, gaps and retransmissions as the original.
//
// A packet can be written only when the frames in it are whole. So the capture is first read
// to its end, into two temporary files: one has an outline of each packet, and the other the redacted frames.
package redact

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"

	"rmqsniff/capture"
)

// Options adjust Run.
type Options struct {
	// MaxFrame is as in reassembly.Config. The body of a larger frame is blanked whole.
	MaxFrame int
	// ListPseudonyms asks for Result.Pseudonyms.
	ListPseudonyms bool
}

// Result says what Run did.
type Result struct {
	Capture capture.Stats
	Packets int64 // written
	Frames  int64
	// Damaged counts the frames that were blanked because they do not decode.
	Damaged int64
	// OtherConnections counts those whose data was blanked because it is not Remoting in clear.
	OtherConnections int64
	// Pseudonyms has each name and address that was replaced, with what replaced it.
	Pseudonyms map[string]string
}

// Run reads the source to its end, closes it, and writes the redacted packets. It does not finish w.
// If the source fails, it still writes what was read before, and then returns the error.
func Run(ctx context.Context, source *capture.Source, w *capture.Writer, options Options) (Result, error) {
	r, err := newReader(options)
	if err != nil {
		source.Close()
		return Result{}, err
	}
	defer r.close()
	sourceErr := source.Run(ctx, r.batch)
	err = r.finish()
	if err != nil {
		return r.result, err
	}
	w.Excerpt = r.result.Capture.Excerpt
	w.Dropped = r.result.Capture.Dropped
	err = r.write(w)
	return r.result, cmp.Or(err, sourceErr)
}

// write makes the second pass: it builds each packet from its outline and the patches.
func (r *reader) write(w *capture.Writer) error {
	_, err := r.outlines.file.Seek(0, io.SeekStart)
	if err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReader(r.outlines.file))
	for {
		var o outline
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		err = r.writePacket(w, &o)
		if err != nil {
			return err
		}
	}
}

func (r *reader) writePacket(w *capture.Writer, o *outline) error {
	payload := bytes.Repeat([]byte{filler}, o.Captured+o.Missing)
	c := r.conns[o.Conn]
	if c != nil {
		err := c.patches[o.Side].fill(payload[:o.Captured], o.Offset, o.Original, r.redacted.file)
		if err != nil {
			return err
		}
	}
	packet, err := o.build(payload)
	if err != nil {
		return err
	}
	r.result.Packets++
	return w.Write(&packet)
}
