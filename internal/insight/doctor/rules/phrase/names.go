package phrase

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// maxRemark is how many bytes of a remark are quoted.
const maxRemark = 240

// FirstLine returns what is worth quoting of a remark. The rest is a link to the FAQ, or a stack.
func FirstLine(remark []byte) string {
	start := string(textfmt.Head(remark, maxRemark+utf8.UTFMax))
	line, _, _ := strings.Cut(start, "\n")
	if len(line) > maxRemark {
		return textfmt.Head(line, maxRemark) + "..."
	}
	return strings.Trim(line, " ,.\r")
}

// Request returns the name of the request of r's exchange, or "" if it was not seen.
func Request(r *record.Record) string {
	if !r.HasRequest() {
		return ""
	}
	return r.RequestTitle()
}

// Host returns the address of a record's client, without the port.
func Host(r *record.Record) string { return r.Conn.Client.Addr().String() }

// Member gives a member's id, and its host where the id does not show that.
func Member(m *model.Member) string {
	name := cmp.Or(m.ID, m.Name())
	if model.HostOfID(name) == m.Host().String() {
		return name
	}
	return prose.Sprintf("{#member and host}%s on %s", name, m.Host())
}

// Threshold writes a length of time that the user chose, as in "1 s".
func Threshold(d time.Duration) string { return fmt.Sprintf("%g s", d.Seconds()) }

// Queues names queues, as in "queues 0, 2 and 4-7 of broker-a".
func Queues(queues ...model.Queue) string {
	byBroker := map[string][]int32{}
	for _, queue := range queues {
		byBroker[queue.Broker] = append(byBroker[queue.Broker], queue.ID)
	}
	var parts prose.List
	for _, broker := range slices.Sorted(maps.Keys(byBroker)) {
		parts.Add(prose.Sprintf("{#queues and broker}%s of %s", idRanges(byBroker[broker]), broker))
	}
	if len(queues) == 1 {
		return prose.Sprintf("queue %s", parts)
	}
	return prose.Sprintf("queues %s", parts)
}

// idRanges sorts ids, and writes each run of three or more as a range.
func idRanges(ids []int32) prose.List {
	slices.Sort(ids)
	var ranges prose.List
	for len(ids) > 0 {
		run := 1
		for run < len(ids) && ids[run] == ids[run-1]+1 {
			run++
		}
		if run < 3 {
			run = 1
			ranges.Add(fmt.Sprint(ids[0]))
		} else {
			ranges.Add(fmt.Sprint(ids[0], "-", ids[run-1]))
		}
		ids = ids[run:]
	}
	return ranges
}

// Backlog is the ids of the rules that say that a group does not keep up. Whatever keeps it from reading explains them.
var Backlog = []string{"queue-stuck", "consumer-lag", "queue-unread"}
