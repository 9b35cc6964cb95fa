package record

import (
	"bytes"
	"strconv"

	"rmqsniff/codec"
)

// A light queue is a further index into a topic's messages. A broker hands these out as it has stored
// them, with the queue and the offset of the parent topic. The place in each light queue is in a property.

// PlaceOf returns the place of a delivered message in the topic that r's consumer reads.
func (r *Record) PlaceOf(m *codec.Message) (queueID, offset int64) { return placeIn(r.Topic, m) }

func placeIn(topic string, m *codec.Message) (queueID, offset int64) {
	if codec.IsLightQueue(topic) && m.ReconsumeTimes == 0 {
		offset, found := lightOffset(topic, m.Properties)
		if found {
			return 0, offset
		}
	}
	return int64(m.QueueID), m.QueueOffset
}

func lightOffset(queue string, properties codec.Properties) (int64, bool) {
	separator := []byte(",")
	offsets := properties.Get("INNER_MULTI_QUEUE_OFFSET")
	for name := range bytes.SplitSeq(properties.Get("INNER_MULTI_DISPATCH"), separator) {
		var text []byte
		text, offsets, _ = bytes.Cut(offsets, separator)
		if string(name) == queue {
			offset, err := strconv.ParseInt(string(text), 10, 64)
			return offset, err == nil
		}
	}
	return 0, false
}
