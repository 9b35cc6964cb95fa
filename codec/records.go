package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The second word of a stored record. Version 2 allows a longer topic name.
const (
	MagicV1 = 0xdaa320a7
	MagicV2 = 0xdaa320ab
)

// maxMessages is the most messages decoded from one frame.
const maxMessages = 200_000

var errTooManyMessages = fmt.Errorf("%w: more than %d messages in one frame", ErrLimit, maxMessages)

func isMagic(word uint32) bool { return word == MagicV1 || word == MagicV2 }

func beginsStoredRecord(b []byte) bool {
	return len(b) >= 2*wordSize && isMagic(binary.BigEndian.Uint32(b[wordSize:]))
}

// decodeSent reads the message or the batch that a send carries.
func (c *Content) decodeSent(cmd *Command) error {
	message := Message{
		Topic:          cmd.Get("topic"),
		Properties:     cmd.Get("properties"),
		Flag:           int32(cmd.intOrZero("flag")),
		SysFlag:        int32(cmd.intOrZero("sysFlag")),
		BornTime:       cmd.intOrZero("bornTimestamp"),
		QueueID:        int32(cmd.intOrZero("queueId")),
		ReconsumeTimes: int32(cmd.intOrZero("reconsumeTimes")),
		Span:           cmd.BodySpan(),
		BodySpan:       cmd.BodySpan(),
		body:           cmd.Body,
		inflater:       &c.inflater,
	}
	if cmd.Bool("batch") {
		return c.decodeBatch(message)
	}
	if cmd.isCut() {
		message.err = cutError(len(cmd.Body), cmd.BodyLength)
	}
	c.Messages = append(c.Messages, message)
	return nil
}

// decodeBatch reads the records in outer's body. They inherit all they do not state.
func (c *Content) decodeBatch(outer Message) error {
	body, err := outer.Body()
	if err != nil {
		c.Messages = append(c.Messages, outer)
		return err
	}

	r := cursor{buf: body}
	for index := 0; r.more(); index++ {
		if len(c.Messages) == maxMessages {
			return errTooManyMessages
		}
		start := r.off
		member := outer

		// A record begins with its size, a magic number and a CRC. A broker reads
		// none of them, and some clients get the size wrong.
		r.take(3 * wordSize)
		member.Flag = r.int32()
		member.body = r.block()
		bodySpan := r.placeOf(member.body)
		member.Properties = r.shortBlock()
		if r.err != nil {
			return fmt.Errorf("batch record %d: %w", index+1, r.err)
		}

		switch {
		case outer.Stored:
			member.QueueOffset += int64(index)
		case outer.Compression() == "":
			member.Span = spanOf(start, r.off).within(outer.BodySpan)
			member.BodySpan = bodySpan.within(outer.BodySpan)
		}
		c.Messages = append(c.Messages, member)
	}
	return nil
}

// decodeStored reads the records that a broker serves from its commit log.
func (c *Content) decodeStored(cmd *Command) error {
	r := cursor{buf: cmd.Body}
	for number := 1; r.more(); number++ {
		if len(c.Messages) == maxMessages {
			return errTooManyMessages
		}
		message, err := readStoredRecord(&r, cmd.BodySpan())
		if err != nil {
			return fmt.Errorf("stored record %d: %w", number, err)
		}
		message.inflater = &c.inflater

		isInnerBatch := message.SysFlag&SysInnerBatch == SysInnerBatch
		if !isInnerBatch {
			c.Messages = append(c.Messages, message)
			continue
		}
		message.crc ^= Checksum(message.crcOver)
		message.crcOver = nil
		firstMember := len(c.Messages)
		err = c.decodeBatch(message)
		if message.crc != 0 {
			dropChecksumIfMasked(c.Messages[firstMember:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropChecksumIfMasked takes the members of an inner batch whose checksum does not hold.
// It covers their properties, so after masking it says nothing.
func dropChecksumIfMasked(members []Message) {
	if !slices.ContainsFunc(members, hasMaskedProperty) {
		return
	}
	for i := range members {
		members[i].hasNoCRC = true
	}
}

// readStoredRecord reads the next record of a body that has that place in its frame.
func readStoredRecord(body *cursor, place Span) (Message, error) {
	start := body.off
	size := int(body.int32())
	body.take(size - wordSize)

	// r has the same offsets as body, and cannot read past the record.
	r := cursor{
		buf: body.buf[:body.off],
		off: min(start+wordSize, body.off),
		err: body.err,
	}
	m := Message{Stored: true, Span: spanOf(start, body.off).within(place)}
	magic := uint32(r.int32())
	if r.err == nil && !isMagic(magic) {
		return m, errors.New("no magic number")
	}

	m.crc = uint32(r.int32())
	m.QueueID = r.int32()
	m.Flag = r.int32()
	m.QueueOffset = r.int64()
	m.CommitOffset = r.int64()
	m.SysFlag = r.int32()
	m.BornTime = r.int64()
	m.BornHost = r.host(m.SysFlag&SysBornHostV6 != 0)
	m.StoreTime = r.int64()
	m.StoreHost = r.host(m.SysFlag&SysStoreHostV6 != 0)
	m.ReconsumeTimes = r.int32()
	m.PreparedOffset = r.int64()
	m.body = r.block()
	m.BodySpan = r.placeOf(m.body).within(place)
	m.crcOver = m.body
	if magic == MagicV2 {
		m.Topic = r.shortBlock()
	} else {
		m.Topic = r.take(r.uint8())
	}
	m.Properties = r.shortBlock()
	return m, r.err
}
