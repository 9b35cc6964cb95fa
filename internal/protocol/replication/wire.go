package replication

import "encoding/binary"

// format is how the two ends write their messages.
//
// In classic mode a slave sends an offset. A master sends an offset, a size, and that much
// of its log. In controller mode a slave sends a state and an offset. A master sends a state,
// a size, an offset, an epoch, the epoch's first offset and the offset that all replicas have,
// and then the log. Offsets have 8 bytes, and the other numbers 4.
type format struct {
	controller bool
	reportSize int
	headerSize int
}

var (
	classic    = format{reportSize: 8, headerSize: 12}
	controller = format{controller: true, reportSize: 12, headerSize: 36}
)

// format returns the way in which the message was written.
func (m Message) format() format {
	if m.Controller {
		return controller
	}
	return classic
}

const (
	// stateTransfer is the state of a link in controller mode once its handshake is over.
	stateTransfer = 2
	// maxOffset is 64 PiB, more than any broker has written.
	maxOffset = 1 << 56
	// maxTransfer is far above haTransferBatchSize, which is 32 KiB by default.
	maxTransfer = 64 << 20
)

var be = binary.BigEndian

// transfer is the header of a master's message. A heartbeat has a size of 0.
type transfer struct{ offset, size int64 }

func (t transfer) end() int64 { return t.offset + t.size }

// readTransfer decodes the first headerSize bytes of b. ok is false if they cannot be a header.
func (f format) readTransfer(b []byte) (t transfer, ok bool) {
	if f.controller {
		if be.Uint32(b) != stateTransfer {
			return transfer{}, false
		}
		t.size = int64(be.Uint32(b[4:]))
		t.offset = int64(be.Uint64(b[8:]))
	} else {
		t.offset = int64(be.Uint64(b))
		t.size = int64(be.Uint32(b[8:]))
	}
	return t, isOffset(t.offset) && t.size <= maxTransfer
}

// readReport decodes the first reportSize bytes of b. ok is false if they cannot be a report.
func (f format) readReport(b []byte) (offset int64, ok bool) {
	if f.controller {
		if be.Uint32(b) != stateTransfer {
			return 0, false
		}
		b = b[4:]
	}
	offset = int64(be.Uint64(b))
	return offset, isOffset(offset)
}

func isOffset(n int64) bool { return n >= 0 && n < maxOffset }
