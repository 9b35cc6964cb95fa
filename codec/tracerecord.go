package codec

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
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
	if err != nil || !bytes.HasSuffix(body, []byte{2}) || len(body) > maxValues {
		return nil
	}
	list := &Value{Kind: Array}
	for line := range strings.SplitSeq(string(body[:len(body)-1]), "\x02") {
		fields := strings.Split(line, "\x01")
		names := traceLayouts[fields[0]]
		if names == nil || len(fields) < 2 {
			return nil
		}
		if fields[0] == "Pub" && len(fields) == 13 { // from clients older than offsetMsgId
			fields = slices.Insert(fields, 12, "")
		}
		record := Value{Kind: Object}
		record.set("type", stringValue(fields[0]))
		for i, field := range fields[1:] {
			name := "field" + strconv.Itoa(i+1)
			if i < len(names) {
				name = names[i]
			}
			if field != "" && field != "null" {
				record.set(name, stringValue(field))
			}
		}
		list.Items = append(list.Items, record)
	}
	return list
}
