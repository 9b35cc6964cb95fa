package grpc

import "iter"

// halfList is the unfinished halves of one end, oldest first. There may be very many, so nothing here goes through them all.
type halfList struct {
	first, last *half
	// held is the bytes that they take.
	held int
}

func (l *halfList) add(h *half) {
	h.prev = l.last
	if l.last == nil {
		l.first = h
	} else {
		l.last.next = h
	}
	l.last = h
	l.recount(h)
}

func (l *halfList) remove(h *half) {
	if h.prev == nil {
		l.first = h.next
	} else {
		h.prev.next = h.next
	}
	if h.next == nil {
		l.last = h.prev
	} else {
		h.next.prev = h.prev
	}
	l.held -= h.counted
}

// recount is called when a half's buffers may have changed their size.
func (l *halfList) recount(h *half) {
	l.held += h.held() - h.counted
	h.counted = h.held()
}

func (l *halfList) all() iter.Seq[*half] {
	return func(yield func(*half) bool) {
		for h := l.first; h != nil && yield(h); {
			h = h.next
		}
	}
}
