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
	plain, err := c.inflater.inflate(formatZlib, b)
	if err != nil {
		return nil, err
	}

	r := registrationReader{cursor: cursor{buf: plain}}
	wrapper := Value{Kind: Object}
	wrapper.add("dataVersion", r.jsonBlock())
	wrapper.add("topicConfigTable", r.topics())
	filterServers := r.jsonBlock()
	if r.more() { // since 5.0
		wrapper.add("topicQueueMappingInfoMap", r.staticTopics())
	}

	registration := &Value{Kind: Object}
	registration.add("filterServerList", filterServers)
	registration.add("topicConfigSerializeWrapper", wrapper)
	if r.err != nil {
		return registration, fmt.Errorf("compressed registration: %w", r.err)
	}
	return registration, nil
}

// registrationReader reads the many small texts of one body, and holds the number
// of values in all of them to MaxValues.
type registrationReader struct {
	cursor
	values int
}

func (r *registrationReader) parse(text []byte) Value {
	p := bodyParser{buf: text, values: r.values, err: r.err}
	value := p.value(0)
	r.values = p.values
	r.err = p.err
	return value
}

func (r *registrationReader) jsonBlock() Value { return r.parse(r.block()) }

func (r *registrationReader) topics() Value {
	topics := Value{Kind: Object}
	for left := r.int32(); left > 0 && r.err == nil; left-- {
		topic := r.topic()
		if r.err == nil {
			topics.add(topic.Get("topicName").Str(), topic)
		}
	}
	return topics
}

// topic reads "name readQueues writeQueues perm filterType", to which 5.x adds attributes.
func (r *registrationReader) topic() Value {
	const required = 5
	topic := Value{Kind: Object}
	words := strings.SplitN(string(r.block()), " ", required+1)
	if len(words) < required {
		if r.err == nil {
			r.err = fmt.Errorf("byte %d: a topic has %d of its %d settings", r.off, len(words), required)
		}
		return topic
	}

	topic.add("topicName", stringValue(words[0]))
	topic.add("readQueueNums", r.parse([]byte(words[1])))
	topic.add("writeQueueNums", r.parse([]byte(words[2])))
	topic.add("perm", r.parse([]byte(words[3])))
	topic.add("topicFilterType", stringValue(words[4]))
	if len(words) > required && words[5] != "" {
		topic.add("attributes", r.parse([]byte(words[5])))
	}
	r.values += len(topic.Keys) + 2 // the keys and the two strings, which parse did not count
	return topic
}

func (r *registrationReader) staticTopics() Value {
	mappings := Value{Kind: Object}
	for left := r.int32(); left > 0 && r.err == nil; left-- {
		mapping := r.jsonBlock()
		mappings.add(mapping.Get("topic").Str(), mapping)
	}
	return mappings
}
