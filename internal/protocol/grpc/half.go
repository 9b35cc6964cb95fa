package grpc

import (
	"bytes"

	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/reassembly"
)

// maxHeaderLines is the most bytes of headers and trailers that one record keeps.
const maxHeaderLines = 128 << 10

// half is a request, a response or a Telemetry command, as far as it has come.
type half struct {
	call    *call
	extent  http2.Extent
	headers []byte // as lines
	body    []byte
	// missing counts the bytes after body. Once one is missing, no later one is kept.
	missing int
	// places say where the bytes of body that have not been copied lie in the stream, if a copy is made.
	places []reassembly.Range

	// isAligned is set if body is known to begin with a message. Otherwise it may begin
	// inside one, and has to prove itself by its shape.
	isAligned bool
	// isExamined is set once the shape of the first message has been looked at.
	isExamined bool
	// mayLackMessages is set if whole messages of it may have been lost.
	mayLackMessages bool

	ending ending

	// These belong to the end's halfList.
	prev, next *half
	counted    int
}

func (h *half) held() int {
	const ownSize, placeSize = 224, 16
	return ownSize + cap(h.headers) + cap(h.body) + len(h.places)*placeSize
}

// add takes more of the body, and keeps at most limit bytes of it.
func (h *half) add(data []byte, limit int) (kept int) {
	if h.missing == 0 {
		kept = min(len(data), max(limit-len(h.body), 0))
	}
	h.body = append(h.body, data[:kept]...)
	h.missing += len(data) - kept
	return kept
}

func (h *half) cutTo(size int) {
	if len(h.body) > size {
		h.missing += len(h.body) - size
		h.body = bytes.Clone(h.body[:size])
	}
}

// firstHasCome returns the size of the first message, once its last byte has gone by.
func (h *half) firstHasCome() (size int, ok bool) {
	first, ok := firstMessage(h.body)
	return first.size(), ok && first.size() <= len(h.body)+h.missing
}

// hasBadPrefix reports whether the body cannot begin with a message.
func (h *half) hasBadPrefix() bool {
	_, ok := firstMessage(h.body)
	return !ok && (len(h.body) >= prefixSize || h.missing > 0)
}

// saysFailure reports whether the server has broken the call off, or has given it a status other than OK.
func (h *half) saysFailure() bool {
	status, _ := grpcStatusIn(h.headers)
	return h.ending.flags != 0 || status != 0 || failedHTTPStatus(h.headers) != 0
}

// firstPlainMessage returns the first message without gRPC's compression.
func (h *half) firstPlainMessage() message {
	first, _ := firstMessage(h.body)
	if first.isCompressed && first.missing == 0 {
		first, _ = firstMessage(decompressed(h.body[:first.size()]))
	}
	return first
}

// lacking returns how many bytes of the body are not in the capture, as far as can be known.
func (h *half) lacking(isEnded bool) int {
	lacking := h.missing
	if !isEnded && failedHTTPStatus(h.headers) == 0 { // a gateway's page declares no size
		lacking = max(lacking, declaredSize(h.body)-len(h.body))
	}
	if h.mayLackMessages {
		lacking = max(lacking, 1)
	}
	return min(lacking, maxMessageSize)
}
