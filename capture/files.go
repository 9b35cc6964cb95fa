package capture

import (
	"errors"
	"fmt"
	"io"
)

// Open opens captures in pcap or pcapng form, plain, gzip or zstd. Several are
// merged by packet time. It waits for the file header of a pipe.
func Open(inputs ...Input) (*Source, error) {
	if len(inputs) == 0 {
		return nil, errors.New("no capture to read")
	}
	s := &Source{}
	readers, sized := make([]*reader, len(inputs)), true
	for i, in := range inputs {
		info, err := in.stat()
		if err != nil {
			return nil, err
		}
		readers[i] = &reader{source: s, input: in}
		if info == nil {
			sized = false
			continue
		}
		s.files, s.stats.Size = append(s.files, info), s.stats.Size+info.Size()
		readers[i].piped = !info.Mode().IsRegular()
		readers[i].reopens = !readers[i].piped && in.Name != "-"
		s.piped = s.piped || readers[i].piped
	}
	if !sized || s.piped {
		s.stats.Size = 0
	}
	var err error
	if len(readers) == 1 {
		s.feed, err = readers[0], readers[0].open()
	} else {
		s.feed, err = newMerger(s, readers)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// reader is the feed of one input.
type reader struct {
	source         *Source
	input          Input
	piped, reopens bool
	file           *file
	decoder        decoder
	packet         Packet
	packets        int64
	anyKnown       bool // some packet had a link type that we understand
}

func (r *reader) open() (err error) {
	if r.file, err = r.input.open(&r.source.stats); err == nil && r.piped {
		r.file.beforeRead = func() {
			if s := r.source; s.batch != nil && len(s.batch.Segments) > 0 {
				s.flush(true)
			}
		}
	}
	return err
}

func (r *reader) close() {
	if r.file != nil {
		r.file.close()
		r.file = nil
	}
}

func (r *reader) next() error {
	err := r.read()
	if err == nil {
		r.source.add(&r.packet, &r.decoder)
	}
	return err
}

// read fills r.packet. Damage ends the input like io.EOF, with a warning.
func (r *reader) read() error {
	link := r.packet.Link
	err := r.file.next(&r.packet)
	warnings := &r.source.stats.Warnings
	switch {
	case err == nil:
		r.packets++
		r.anyKnown = r.anyKnown || knownLink(r.packet.Link)
		return nil
	case r.packets > 0 && !r.anyKnown:
		return r.input.fault(unknownLinkError(link))
	case errors.Is(err, io.ErrUnexpectedEOF):
		*warnings = append(*warnings, fmt.Sprintf("%s is cut short after packet %d; stop tcpdump with Ctrl-C or run it with -U, and copy the file afterwards", r.input, r.packets))
	case err != io.EOF:
		*warnings = append(*warnings, fmt.Sprintf("%s is corrupt after packet %d (%v), and the rest was not read; ssh -t, kubectl exec -t and text-mode transfers do this", r.input, r.packets, err))
	}
	return io.EOF
}
