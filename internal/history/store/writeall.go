package store

import (
	"rmqsniff/capture"
)

// WriteAll writes every packet from the first of the oldest record on, and returns their number.
func (h *History) WriteAll(w *capture.Writer) (packets int64, err error) {
	from := reader{ring: h.spool.ring}
	held := h.spool.ring.bounds()
	position := held.firstEntry
	if held.oldest > 0 { // the very oldest packets are about to be overwritten
		position, err = h.startOfRecords(&from, held.end)
		if err != nil {
			return 0, err
		}
	}
	err = w.WriteNames(h.Names.All())
	if err != nil {
		return 0, err
	}
	for position < held.end {
		e, err := from.entry(position)
		if err != nil {
			return packets, err
		}
		position += int64(e.size)
		if !e.isPacket() {
			continue
		}
		packets++
		err = w.Write(&e.Packet)
		if err != nil {
			return packets, err
		}
	}
	return packets, nil
}

// startOfRecords returns the position of the oldest record's first packet, or end if there is no record.
func (h *History) startOfRecords(from *reader, end int64) (int64, error) {
	oldest, _ := h.find(h.first.Load())
	if oldest == nil {
		return end, nil
	}
	if oldest.captured == 0 {
		return oldest.position, nil
	}
	e, err := from.entry(oldest.position)
	if err != nil {
		return 0, err
	}
	if e.kind == listEntry && len(e.Data) > 0 {
		return int64(order.Uint64(e.Data)), nil
	}
	return oldest.position, nil
}
