package codec

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

const (
	endOfTraceField  = "\x01"
	endOfTraceRecord = "\x02"
)

// traceLayouts names the fields of each kind of record that RocketMQ's clients
// send when message tracing is on.
var traceLayouts = map[string][]string{
	"Pub":            strings.Fields("time region group topic msgId tags keys storeHost bodyLength costMs msgType offsetMsgId success clientHost"),
	"SubBefore":      strings.Fields("time region group requestId msgId retryTimes keys"),
	"SubAfter":       strings.Fields("requestId msgId costMs success keys contextCode time group"),
	"EndTransaction": strings.Fields("time region group topic msgId tags keys storeHost msgType transactionId state fromCheck"),
	"Recall":         strings.Fields("time region group topic msgId success"),
}

// TraceRecords returns the message's body as a list of RocketMQ's own trace
// records, or nil if it is something else. The trace topic can have any name, so
// the body decides.
func (m *Message) TraceRecords() *Value {
	body, err := m.Body()
	if err != nil || len(body) > MaxValues {
		return nil
	}
	text, isTerminated := bytes.CutSuffix(body, []byte(endOfTraceRecord))
	if !isTerminated {
		return nil
	}

	records := &Value{Kind: Array}
	for line := range strings.SplitSeq(string(text), endOfTraceRecord) {
		record, ok := parseTraceRecord(line)
		if !ok {
			return nil
		}
		records.Items = append(records.Items, record)
	}
	return records
}

func parseTraceRecord(line string) (Value, bool) {
	kind, rest, hasFields := strings.Cut(line, endOfTraceField)
	names := traceLayouts[kind]
	if names == nil || !hasFields {
		return Value{}, false
	}

	fields := strings.Split(rest, endOfTraceField)
	const fieldsOfOldPub = 12 // from clients that have no offsetMsgId
	if kind == "Pub" && len(fields) == fieldsOfOldPub {
		fields = slices.Insert(fields, slices.Index(names, "offsetMsgId"), "")
	}

	record := Value{Kind: Object}
	record.add("type", stringValue(kind))
	for i, field := range fields {
		if field == "" || field == "null" {
			continue
		}
		name := "field" + strconv.Itoa(i+1)
		if i < len(names) {
			name = names[i]
		}
		record.add(name, stringValue(field))
	}
	return record, true
}
