package codec

import (
	"bytes"
	"encoding/base64"
	"hash/crc32"
	"net/netip"
	"strings"
)

// Message is an application's message, as sent or as stored. It aliases its frame.
type Message struct {
	Topic         []byte
	Properties    Properties
	Flag, SysFlag int32
	// BornTime and StoreTime are milliseconds since the epoch.
	BornTime, StoreTime int64
	QueueID             int32
	ReconsumeTimes      int32

	// Stored is true for a broker's record. Only then is StoreTime set, and the rest of this group.
	Stored                                    bool
	QueueOffset, CommitOffset, PreparedOffset int64
	BornHost, StoreHost                       netip.AddrPort

	// Span is the message's place in the frame, and BodySpan that of its body as sent.
	// Members of an inner batch have those of the record that holds them.
	Span, BodySpan Span

	// crc is the checksum that crcOver should have. An inner batch is checked once
	// for all its members, whose crcOver is then nil and whose crc is 0 if it held.
	crc     uint32
	crcOver []byte
	// A message from another protocol has no CRC, and may have a digest of crcOver.
	hasNoCRC bool
	digest   []byte

	body         []byte
	inflater     *inflater // shared by the messages of a frame
	inflatedFrom string    // the format of the body as sent, once decompression has been tried
	salvaged     []byte
	unpacked     *Unpacked // once Unpacked has been asked for
	err          error
}

// Body returns the application's bytes, decompressing them on first use. With an
// error it returns the bytes as sent, or only the start of the result for ErrLimit.
func (m *Message) Body() ([]byte, error) {
	isCompressed := m.SysFlag&SysCompressed != 0 && m.inflatedFrom == ""
	if isCompressed {
		m.inflate()
	}
	return m.body, m.err
}

func (m *Message) inflate() {
	if m.inflater == nil {
		m.inflater = new(inflater) // the message was not decoded from a frame
	}
	m.inflatedFrom = m.Compression()
	plain, err := m.inflater.inflate(m.inflatedFrom, m.body)
	if m.err == nil {
		m.err = err
	}
	if err == nil || m.inflater.isPastLimit() {
		m.body = plain
	} else {
		m.salvaged = plain
	}
}

// Salvaged returns what decompression produced before it failed.
func (m *Message) Salvaged() []byte {
	m.Body()
	return m.salvaged
}

// Compression returns "zlib", "gzip", "lz4", "zstd" or "".
func (m *Message) Compression() string {
	if m.inflatedFrom != "" {
		return m.inflatedFrom
	}
	return compressionOf(m.SysFlag, m.body)
}

// CRCOK reports whether a stored message's body has the checksum that its record gives.
func (m *Message) CRCOK() bool {
	if m.hasNoCRC {
		return hasDigest(m.crcOver, m.digest)
	}
	return Checksum(m.crcOver) == m.crc
}

// Checksum is RocketMQ's CRC, which drops the top bit to stay positive in Java.
func Checksum(b []byte) uint32 { return crc32.ChecksumIEEE(b) & 0x7fffffff }

// ID returns the UNIQ_KEY that consumers see, or nil.
func (m *Message) ID() []byte { return m.Properties.Get("UNIQ_KEY") }

// SentID returns the first UNIQ_KEY if it differs from ID. Some brokers append a
// batch's own key to every member, which hides the one that the producer gave it.
func (m *Message) SentID() []byte {
	for key, value := range m.Properties.All() {
		if string(key) != "UNIQ_KEY" {
			continue
		}
		if bytes.Equal(value, m.ID()) {
			return nil
		}
		return value
	}
	return nil
}

// Tags returns the message's tag, or nil.
func (m *Message) Tags() []byte { return m.Properties.Get("TAGS") }

// Keys returns the look-up keys.
func (m *Message) Keys() []string { return strings.Fields(string(m.Properties.Get("KEYS"))) }

// OffsetID returns the id that a stored message's send was answered with.
func (m *Message) OffsetID() OffsetID {
	return OffsetID{Host: m.StoreHost, Offset: m.CommitOffset}
}

// TraceID returns the id of the W3C or SkyWalking trace that the message belongs to, or "".
func (m *Message) TraceID() string {
	for _, name := range [...]string{"traceparent", "TRACE_CONTEXT"} {
		id := w3cTraceID(m.Properties.Get(name))
		if id != "" {
			return id
		}
	}
	return skyWalkingTraceID(m.Properties.Get("sw8"))
}

// w3cTraceID reads "version-trace-span-flags".
func w3cTraceID(context []byte) string {
	const idLength = 32
	dash := []byte("-")
	_, afterVersion, _ := bytes.Cut(context, dash)
	id, afterID, _ := bytes.Cut(afterVersion, dash)
	if len(id) != idLength || !bytes.Contains(afterID, dash) {
		return ""
	}
	return string(id)
}

// skyWalkingTraceID reads "sampled-trace-segment-...", where the ids are in base64.
func skyWalkingTraceID(context []byte) string {
	if len(context) == 0 {
		return ""
	}
	parts := strings.Split(string(context), "-")
	if len(parts) < 3 {
		return ""
	}
	id, err := base64.StdEncoding.DecodeString(parts[1])
	if err != nil {
		return ""
	}
	return string(id)
}
