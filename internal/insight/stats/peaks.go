package stats

import (
	"slices"
	"time"
	"unsafe"

	"rmqsniff/capture"
)

// openSeconds is how long a second can still grow. A request is counted when it ends, which for a long poll can be a minute later.
const openSeconds = 120

// Peak is the most that any one second of the clock had. The two figures may be from different seconds.
type Peak struct{ Count, Bytes int64 }

// second is what one second had.
type second struct {
	number int64
	Peak
}

// peaks finds a Peak.
type peaks struct {
	Peak
	// recent has the latest seconds in which something was counted, in order.
	recent []second
}

func (p *peaks) add(at capture.Time, count, bytes int64) {
	number := int64(at) / int64(time.Second)
	i := len(p.recent)
	for i > 0 && p.recent[i-1].number > number {
		i--
	}
	if i == 0 || p.recent[i-1].number != number {
		p.recent = slices.Insert(p.recent, i, second{number: number})
		i++
	}
	sum := &p.recent[i-1]
	sum.Count += count
	sum.Bytes += bytes
	p.Count = max(p.Count, sum.Count)
	p.Bytes = max(p.Bytes, sum.Bytes)

	newest := p.recent[len(p.recent)-1].number
	for newest-p.recent[0].number > openSeconds {
		p.recent = p.recent[1:]
	}
}

func (p *peaks) footprint() int { return cap(p.recent) * int(unsafe.Sizeof(second{})) }

// count adds to a group, and to the peaks of the group and of its table.
func (t *Groups) count(g *Group, at capture.Time, count, bytes int64) {
	g.Count += count
	g.Bytes += bytes
	if t.end != 0 { // a response belongs to the interval of its request, and so to one of its seconds
		at = min(max(at, t.start), t.end-1)
	}
	g.peaks.add(at, count, bytes)
	t.peaks.add(at, count, bytes)
}

// Total returns a group that stands for all of those groups, which must be the whole table.
func (t *Groups) Total(groups []*Group) *Group {
	total := &Group{Key: make([]Key, len(t.by))}
	for _, g := range groups {
		total.Merge(g)
	}
	total.peaks.Peak = t.peaks.Peak
	return total
}
