package capture

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"rmqsniff/internal/prose"
)

// Open opens captures in pcap or pcapng form, plain, gzip or zstd. Several are
// merged by packet time; one that is still empty is then left out, with a warning.
// Open waits for the file header of a pipe.
func Open(inputs ...Input) (*Source, error) {
	if len(inputs) == 0 {
		return nil, prose.Errorf("no capture to read")
	}
	s := &Source{}
	inputs, err := expandFolders(inputs, &s.stats)
	if err != nil {
		return nil, err
	}
	readers, err := s.newReaders(inputs)
	if err != nil {
		return nil, err
	}
	s.stats.Files = len(readers)

	if len(readers) == 1 {
		s.feed = readers[0]
		err = readers[0].open()
	} else {
		s.feed, err = newMerger(s, readers)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// newReaders makes a reader for each input, but only one for a file that is named twice.
func (s *Source) newReaders(inputs []Input) ([]*reader, error) {
	var readers []*reader
	sizeIsKnown := true
	for _, in := range inputs {
		info, err := in.stat()
		if err != nil {
			return nil, err
		}
		if info != nil && s.hasFile(info) {
			continue
		}
		r := &reader{source: s, input: in}
		readers = append(readers, r)
		if info == nil {
			sizeIsKnown = false
			r.piped = in.isPipe
			s.piped = s.piped || r.piped
			continue
		}
		s.files = append(s.files, info)
		s.stats.Size += info.Size()
		r.piped = !info.Mode().IsRegular()
		r.reopens = !r.piped && in.Name != "-"
		s.piped = s.piped || r.piped
	}
	if !sizeIsKnown || s.piped {
		s.stats.Size = 0
	}
	return readers, nil
}

func (s *Source) hasFile(info fs.FileInfo) bool {
	return slices.ContainsFunc(s.files, func(known fs.FileInfo) bool { return os.SameFile(known, info) })
}

// reader is the feed of one input.
type reader struct {
	source  *Source
	input   Input
	piped   bool
	reopens bool // it can be read a second time

	timeline *timeline // nil unless the input is open
	decoder  decoder
	packet   Packet
	packets  int64
	anyKnown bool // some packet had a link type that we understand
}

func (r *reader) open() error {
	opened, err := r.input.open(&r.source.metadata)
	if err != nil {
		return err
	}
	if r.piped {
		opened.beforeWait = r.source.flushBeforeWait
	}
	r.timeline = &timeline{file: opened}
	return nil
}

func (r *reader) close() {
	if r.timeline != nil {
		r.timeline.file.close()
		r.timeline = nil
	}
}

func (r *reader) next() error {
	err := r.read()
	if err != nil {
		return err
	}
	r.addToBatch()
	return nil
}

// addToBatch passes on the packet that was read last.
func (r *reader) addToBatch() {
	segment := r.source.add(&r.packet, &r.decoder)
	r.timeline.history.remember(segment)
}

// read fills r.packet. Damage ends the input like io.EOF, with a warning.
func (r *reader) read() error {
	link := r.packet.Link
	err := r.timeline.next(&r.packet)
	if err == nil {
		r.packets++
		r.anyKnown = r.anyKnown || knownLink(r.packet.Link)
		if r.input.Snaplen > 0 {
			r.packet.Data = r.packet.Data[:min(len(r.packet.Data), r.input.Snaplen)]
		}
		return nil
	}

	stats := &r.source.stats
	stats.Warnings = append(stats.Warnings, r.timeline.repairs.warnings(r.input.label())...)
	switch {
	case r.packets > 0 && !r.anyKnown:
		return r.input.fault(unknownLinkError(link))
	case errors.Is(err, io.ErrUnexpectedEOF):
		stats.Damaged++
		stats.warn("%s is cut short after packet %s; stop tcpdump with Ctrl-C or run it with -U, and copy the file afterwards", r.input.label(), r.packets)
	case err != io.EOF:
		stats.Damaged++
		stats.warn("%s is corrupt after packet %s (%s), and the rest was not read; ssh -t, kubectl exec -t and text-mode transfers do this", r.input.label(), r.packets, err)
	}
	return io.EOF
}
