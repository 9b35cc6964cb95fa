package tls

import (
	"bytes"
	"encoding/binary"

	"rmqsniff/reassembly"
)

// A record is a type, a version of two bytes, a length of two bytes, and that much content.
const (
	headerSize = 5
	lengthAt   = 3
	maxRecord  = headerSize + 16<<10 + 2<<10 // TLS 1.2 allows 2 KiB on top of the content
	// minSealed is the size of the smallest encrypted record.
	minSealed = headerSize + tagSize

	// On the wire, SSL 3 is version 3.0 and TLS 1.3 is 3.4.
	versionMajor    = 3
	maxVersionMinor = 4
)

// The types of record.
const (
	changeCipherSpec = 20
	alert            = 21
	handshake        = 22
	applicationData  = 23
)

// PublicStart looks at the record with which b begins. size is that of the whole record, or 0 if b begins none.
// public is how many of b's first bytes hold nothing private: the header, an alert that is not
// encrypted, and the type of the handshake message if it is the first of its stream.
func PublicStart(b []byte, isFirst bool) (public, size int) {
	const alertSize = 2
	if len(b) < headerSize {
		return 0, 0
	}
	size = recordSize(b)
	switch {
	case size == 0:
		return 0, 0
	case b[0] == alert && size == headerSize+alertSize:
		public = size
	case b[0] == handshake && isFirst:
		public = headerSize + 1
	default:
		public = headerSize
	}
	return min(public, len(b)), size
}

// sealedPrefix begins every record of application data, in TLS 1.2 and 1.3.
const sealedPrefix = "\x17\x03\x03"

// splitter cuts what one side sends into records. A record is given as a Chunk, with its header.
type splitter struct {
	// partial is a record that has not all arrived, in a buffer of its own.
	partial reassembly.Chunk
	// skip is what is still to come of a record of which a part was lost.
	skip int64
	// searching is set while it is not known where the next record begins.
	searching bool
}

// recordSink takes what a splitter finds.
type recordSink interface {
	// takeRecord's argument is valid only during the call.
	takeRecord(*reassembly.Chunk)
	takeHole(reassembly.Hole)
}

// recordSize returns the size of the record that begins b, or 0 if no record does. b holds a header at least.
func recordSize(b []byte) int {
	size := headerSize + int(binary.BigEndian.Uint16(b[lengthAt:]))
	isKnownType := b[0] >= changeCipherSpec && b[0] <= applicationData
	isKnownVersion := b[1] == versionMajor && b[2] <= maxVersionMinor
	if !isKnownType || !isKnownVersion || size > maxRecord {
		return 0
	}
	return size
}

func (s *splitter) read(chunk *reassembly.Chunk, sink recordSink) {
	rest := *chunk
	for len(rest.Data) > 0 {
		used := s.step(&rest, sink)
		rest.Data = rest.Data[used:]
		rest.Wire.Start += int64(used)
	}
}

// step takes bytes up to the end of a header or a record, and returns how many.
func (s *splitter) step(chunk *reassembly.Chunk, sink recordSink) int {
	data := chunk.Data
	if s.skip > 0 {
		used := min(s.skip, int64(len(data)))
		s.skip -= used
		return int(used)
	}
	if len(s.partial.Data) == 0 {
		if s.searching && data[0] != applicationData {
			return untilByte(data, applicationData)
		}
		s.partial = *chunk
		s.partial.Data = nil
		if len(data) >= headerSize && s.begins(data) && recordSize(data) <= len(data) {
			size := recordSize(data)
			s.emit(data[:size], chunk, sink) // without a copy
			return size
		}
	}
	if len(s.partial.Data) < headerSize {
		return s.readHeader(chunk, sink)
	}
	size := recordSize(s.partial.Data)
	used := min(size-len(s.partial.Data), len(data))
	s.partial.Data = append(s.partial.Data, data[:used]...)
	if len(s.partial.Data) == size {
		s.emit(s.partial.Data, chunk, sink)
	}
	return used
}

// untilByte returns how many bytes of b come before the first c.
func untilByte(b []byte, c byte) int {
	at := bytes.IndexByte(b, c)
	if at < 0 {
		return len(b)
	}
	return at
}

// begins reports whether a record begins with that header. After a loss only application data
// is looked for, which random bytes resemble at one place in 60 million.
func (s *splitter) begins(header []byte) bool {
	if s.searching {
		return bytes.HasPrefix(header, []byte(sealedPrefix)) && recordSize(header) >= minSealed
	}
	return recordSize(header) > 0
}

func (s *splitter) readHeader(chunk *reassembly.Chunk, sink recordSink) int {
	used := min(headerSize-len(s.partial.Data), len(chunk.Data))
	header := append(s.partial.Data, chunk.Data[:used]...)
	s.partial.Data = header
	switch {
	case len(header) < headerSize:
	case !s.begins(header):
		if !s.searching {
			s.searching = true
			sink.takeHole(reassembly.Hole{Kind: reassembly.Gap, Side: chunk.Side, Size: headerSize, Time: chunk.Time})
		}
		// The real header may begin within these bytes.
		dropped := 1 + untilByte(header[1:], applicationData)
		s.partial.Data = header[dropped:]
		s.partial.Wire.Start += int64(dropped)
	case recordSize(header) == headerSize:
		s.emit(header, chunk, sink)
	default:
		s.partial.Data = append(make([]byte, 0, recordSize(header)), header...)
	}
	return used
}

// emit passes on a record that began with s.partial, and ends in the last chunk.
func (s *splitter) emit(data []byte, last *reassembly.Chunk, sink recordSink) {
	s.searching = false
	s.partial.Data = data
	s.partial.Wire.End = s.partial.Wire.Start + int64(len(data))
	s.partial.Time = last.Time
	sink.takeRecord(&s.partial)
	s.partial.Data = nil
}

// lose passes over bytes that are not in the capture, and drops the record that they spoil.
func (s *splitter) lose(size int64) {
	if len(s.partial.Data) >= headerSize {
		s.skip = int64(recordSize(s.partial.Data) - len(s.partial.Data))
		s.searching = false
	} else if len(s.partial.Data) > 0 {
		s.searching = true
	}
	s.partial.Data = nil
	s.skip -= size
	if s.skip < 0 {
		s.skip = 0
		s.searching = true
	}
}
