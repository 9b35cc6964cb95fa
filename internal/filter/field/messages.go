package field

import (
	"bytes"
	"unicode/utf8"

	"rmqsniff/codec"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// MessagePrefix begins the name of each field of a message.
const MessagePrefix = "message."

// messageFields has the order of the keys in a message's JSON.
var messageFields = []*Field{
	{
		Name:   "message.event",
		Kind:   Text,
		Traits: Deep | Each | Fold | Derived,
		Help:   "Why the frame carries it",
		Values: record.JourneyNames,
		get:    ofMessage(func(s *Subject, _ *codec.Message) { s.addText(s.Journey().String()) }),
	},
	{
		Name:   "message.stored",
		Kind:   Text,
		Traits: Deep | Each | Fold,
		Help:   "With messages --unstored, whether a broker has it",
		Values: []string{"no", "unknown"},
		get:    ofUnconfirmed(func(s *Subject, u *Unconfirmed) { s.addText(u.Stored()) }),
	},
	{
		Name:   "message.tries",
		Kind:   Number,
		Traits: Deep | Each,
		Help:   "With messages --unstored, how often it was sent",
		get:    ofUnconfirmed(func(s *Subject, u *Unconfirmed) { s.addNumber(u.Tries) }),
	},
	{
		Name:   "message.reason",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "With messages --unstored, why that is the answer",
		get:    ofUnconfirmed(func(s *Subject, u *Unconfirmed) { s.addText(u.Reason.String()) }),
	},
	{
		Name:   "message.topic",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "The topic that the message itself names",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addBytes(m.Topic) }),
	},
	{
		Name:   "message.id",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "Its UNIQ_KEY, as consumers see it",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addBytes(m.ID()) }),
	},
	{
		Name:   "message.sent_id",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "The producer's UNIQ_KEY, where the broker appended the batch's",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addBytes(m.SentID()) }),
	},
	{
		Name:   "message.tags",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "Its tag",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addBytes(m.Tags()) }),
	},
	{
		Name:   "message.keys",
		Kind:   Text,
		Traits: Deep | Each | List,
		Help:   "Its look-up keys",
		get: ofMessage(func(s *Subject, m *codec.Message) {
			for key := range bytes.FieldsSeq(m.Properties.Get("KEYS")) {
				s.addBytes(key)
			}
		}),
	},
	{
		Name:   "message.trace_id",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "Its W3C or SkyWalking trace",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addText(m.TraceID()) }),
	},
	{
		Name:   "message.queue_id",
		Kind:   Number,
		Traits: Deep | Each | Placed,
		Help:   "A stored message's queue",
		get: ofPlaced(func(s *Subject, p record.Placement) {
			if p.QueueID != record.NoQueue {
				s.addNumber(p.QueueID)
			}
		}),
	},
	{
		Name:   "message.queue_offset",
		Kind:   Number,
		Traits: Deep | Each | Placed,
		Help:   "Its place in that queue; a half or delayed send has none yet",
		get: ofPlaced(func(s *Subject, p record.Placement) {
			if p.QueueOffset >= 0 {
				s.addNumber(p.QueueOffset)
			}
		}),
	},
	{
		Name:   "message.offset_id",
		Kind:   Text,
		Traits: Deep | Each | Fold | Placed,
		Help:   "Its broker and its place in the commit log",
		get:    ofPlaced(func(s *Subject, p record.Placement) { s.addBytes(p.OffsetID) }),
	},
	{
		Name:   "message.reconsume_times",
		Kind:   Number,
		Traits: Deep | Each,
		Help:   "How often it was sent back",
		get:    ofStored(func(s *Subject, m *codec.Message) { s.addNumber(int64(m.ReconsumeTimes)) }),
	},
	{
		Name:   "message.born_time",
		Kind:   Time,
		Traits: Deep | Each,
		Help:   "When it was made, by the producer's clock",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addEpochMillis(m.BornTime) }),
	},
	{
		Name:   "message.age_ms",
		Kind:   Millis,
		Traits: Deep | Each | Signed,
		Help:   "From its born time to this frame, with any difference between the two clocks",
		get:    ofMessageTime(age),
	},
	{
		Name:   "message.age",
		Kind:   Duration,
		Traits: Deep | Each | Derived | Signed,
		Help:   "The same, typed with a unit",
		get:    ofMessageTime(age),
	},
	{
		Name:   "message.wait",
		Kind:   Duration,
		Traits: Deep | Each | Derived | Signed,
		Help:   "Its age at a delivery, but for a delayed, transactional or retried message counted from when it was due",
		get:    ofMessageTime((*record.Record).Wait),
	},
	{
		Name:   "message.born_host",
		Kind:   Address,
		Traits: Deep | Each,
		Help:   "Its producer, as the broker saw it",
		get:    ofStored(func(s *Subject, m *codec.Message) { s.addAddress(m.BornHost) }),
	},
	{
		Name:   "message.store_time",
		Kind:   Time,
		Traits: Deep | Each,
		Help:   "When it was stored, by the broker's clock",
		get:    ofStored(func(s *Subject, m *codec.Message) { s.addEpochMillis(m.StoreTime) }),
	},
	{
		Name:   "message.store_host",
		Kind:   Address,
		Traits: Deep | Each,
		Help:   "The broker that stored it",
		get:    ofStored(func(s *Subject, m *codec.Message) { s.addAddress(m.StoreHost) }),
	},
	{
		Name:   "message.crc_ok",
		Kind:   Bool,
		Traits: Deep | Each,
		Help:   "Its body has the checksum that was stored with it",
		get:    ofStored(func(s *Subject, m *codec.Message) { s.addBool(m.CRCOK()) }),
	},
	{
		Name:   "message.flag",
		Kind:   Number,
		Traits: Deep | Each,
		Help:   "The application's own flag",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addNumber(int64(m.Flag)) }),
	},
	{
		Name:   "message.sys_flag",
		Kind:   Number,
		Traits: Deep | Each,
		Help:   "RocketMQ's bits for compression and transactions",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addNumber(int64(m.SysFlag)) }),
	},
	{
		Name:   "message.properties",
		Kind:   Object,
		Traits: Deep | Each,
		Help:   "All its properties",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addAppended(appendProperties(s.scratch, m.Properties)) }),
	},
	{
		Name:   "message.compression",
		Kind:   Text,
		Traits: Deep | Each | Fold,
		Help:   "How its body travels",
		Values: []string{"zlib", "gzip", "lz4", "zstd"},
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addText(m.Compression()) }),
	},
	{
		Name:   "message.body_length",
		Kind:   Size,
		Traits: Deep | Each,
		Help:   "Its body, decompressed",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addNumber(int64(len(bodyOf(m)))) }),
	},
	{
		Name:   "message.body",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "Its body, decompressed, if that is UTF-8",
		get: ofMessage(func(s *Subject, m *codec.Message) {
			body := bodyOf(m)
			if utf8.Valid(body) {
				s.newValue().Text = body // also if it is empty
			}
		}),
	},
	{
		Name:   "message.body_base64",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "The same, if it is not",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addIfBinary(bodyOf(m)) }),
	},
	{
		Name:   "message.format",
		Kind:   Text,
		Traits: Deep | Each | Fold,
		Help:   "What its body is, under any compression",
		Values: payload.FormatNames,
		get:    ofBody(func(s *Subject, body *payload.Body) { s.addText(body.Format.String()) }),
	},
	{
		Name:   "message.data",
		Kind:   Object,
		Traits: Deep | Each,
		Help:   "Its body, decoded; a whole line of JSON has this only where body is not already that",
		get:    ofBody((*Subject).addData),
	},
	{
		Name:   "message.body_error",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "Why its body is cut, or is not decoded whole",
		get:    ofBody(func(s *Subject, body *payload.Body) { s.addError(body.Err) }),
	},
	{
		Name:   "message.salvaged_base64",
		Kind:   Text,
		Traits: Deep | Each,
		Help:   "What was decompressed before that fault",
		get:    ofMessage(func(s *Subject, m *codec.Message) { s.addBase64(m.Salvaged()) }),
	},
	{
		Name:   "message.trace_records",
		Kind:   Object,
		Traits: Deep | Each,
		Help:   "RocketMQ's own trace records, if its body holds them",
		get: ofMessage(func(s *Subject, m *codec.Message) {
			records := m.TraceRecords()
			if records != nil {
				s.addAppended(textfmt.AppendValue(s.scratch, records))
			}
		}),
	},
}

// ofMessage runs a getter on the message that is meant, or else on each of the frame's.
func ofMessage(get func(*Subject, *codec.Message)) getter {
	return func(s *Subject) {
		if s.Message == nil {
			messages := s.Messages()
			for i := range messages {
				s.Index = i
				get(s, &messages[i])
			}
			return
		}
		readingPartner := s.Record == s.Partner // Get's second pass would give the value twice
		if !readingPartner {
			get(s, s.Message)
		}
	}
}

// ofStored limits a getter to the messages that come from a broker's store.
func ofStored(get func(*Subject, *codec.Message)) getter {
	return ofMessage(func(s *Subject, m *codec.Message) {
		if m.Stored {
			get(s, m)
		}
	})
}

func ofUnconfirmed(get func(*Subject, *Unconfirmed)) getter {
	return func(s *Subject) {
		if s.Unconfirmed != nil && s.Record != s.Partner {
			get(s, s.Unconfirmed)
		}
	}
}

// ofPlaced reads where a message is stored: from the message itself, or from the answer to its send.
func ofPlaced(get func(*Subject, record.Placement)) getter {
	return ofMessage(func(s *Subject, m *codec.Message) {
		if m.Stored {
			get(s, s.placeOfStored(m))
			return
		}
		place, stored := s.Partner.Placement(s.Index)
		if !stored {
			return
		}
		if record.TraitsOf(m.Properties, m.SysFlag).Waits() {
			place.QueueOffset = record.NoOffset // the answer gives its offset in a system queue
		}
		get(s, place)
	})
}

func (s *Subject) placeOfStored(m *codec.Message) record.Placement {
	start := len(s.scratch)
	if m.StoreHost.IsValid() { // a proxy may leave it out
		s.scratch = m.OffsetID().Append(s.scratch)
	}
	return record.Placement{QueueID: int64(m.QueueID), QueueOffset: m.QueueOffset, OffsetID: s.scratch[start:]}
}

// bodyOf returns as much of a message's body as can be read. The field message.body_error says why not more.
func bodyOf(m *codec.Message) []byte {
	body, _ := m.Body()
	return body
}
