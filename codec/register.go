package codec

import (
	"fmt"
	"strings"
)

// decodeRegistration reads a REGISTER_BROKER body. The compressed form is given
// the shape of the plain one. The first byte tells them apart, because 5.x brokers
// write compressed=false in the header either way.
func (c *Content) decodeRegistration(b []byte) (*Value, error) {
	const zlibFirstByte = 0x78
	if b[0] != zlibFirstByte {
		return parseBodyJSON(b)
	}
	plain, err := c.inflate("zlib", b)
	if err != nil {
		return nil, err
	}
	r := registration{cursor: cursor{buf: plain}}
	wrapper, topics, mappings := Value{Kind: Object}, Value{Kind: Object}, Value{Kind: Object}
	wrapper.set("dataVersion", r.json(r.block()))
	for n := r.int32(); n > 0 && r.err == nil; n-- {
		if topic := r.topic(); r.err == nil {
			topics.set(topic.Get("topicName").Str(), topic)
		}
	}
	wrapper.set("topicConfigTable", topics)
	filters := r.json(r.block())
	if r.more() { // static topics, since 5.0
		for n := r.int32(); n > 0 && r.err == nil; n-- {
			mapping := r.json(r.block())
			mappings.set(mapping.Get("topic").Str(), mapping)
		}
		wrapper.set("topicQueueMappingInfoMap", mappings)
	}
	v := &Value{Kind: Object}
	v.set("filterServerList", filters)
	v.set("topicConfigSerializeWrapper", wrapper)
	if r.err != nil {
		return v, fmt.Errorf("compressed registration: %w", r.err)
	}
	return v, nil
}

// registration counts values across the many small texts of one body.
type registration struct {
	cursor
	values int
}

func (r *registration) json(b []byte) Value {
	p := parser{b: b, values: r.values, err: r.err}
	v := p.value(0)
	r.values, r.err = p.values, p.err
	return v
}

// topic reads "name readQueues writeQueues perm filterType", to which 5.x adds attributes.
func (r *registration) topic() Value {
	words := strings.SplitN(string(r.block()), " ", 6)
	topic := Value{Kind: Object}
	if len(words) < 5 {
		if r.err == nil {
			r.err = fmt.Errorf("byte %d: a topic has %d of its 5 settings", r.off, len(words))
		}
		return topic
	}
	topic.set("topicName", stringValue(words[0]))
	for i, name := range [...]string{"readQueueNums", "writeQueueNums", "perm"} {
		topic.set(name, r.json([]byte(words[1+i])))
	}
	topic.set("topicFilterType", stringValue(words[4]))
	if len(words) > 5 && words[5] != "" {
		topic.set("attributes", r.json([]byte(words[5])))
	}
	r.values += len(topic.Keys) + 2
	return topic
}
