package ledger

import (
	"math"
	"time"

	"rmqsniff/internal/record"
)

// Change is what one frame did to the ledger. Whatever it did not touch is empty.
type Change struct {
	// Position is the place in a queue that the frame pulls, commits or answers about.
	Position Position
	// Committed is set if the frame gave a committed offset for that place.
	Committed bool
	// TakenFrom is the member that read the queue until now, if the frame is a request of another.
	TakenFrom *Member
	// PullPause is how long after the last delivery from the queue the frame came, if it is the next pull.
	PullPause time.Duration
	// PulledBack is by how many messages the frame begins before the previous pull, if it is one that does.
	PulledBack int64
	// Stored is set if the frame answers a send, and says where its messages are stored.
	Stored *StoredSend
	// Joined is the members that a heartbeat added to their groups.
	Joined []*Member
	// Listed is the sorted ids, if the frame is a broker's list of a group's members.
	Listed []string

	link   *Link
	server *Server
}

// StoredSend is a send that a broker has stored. It points into the two frames.
type StoredSend struct {
	record.Sending
	// Traits comes from the send's Properties.
	Traits record.Traits
	// Place is that of its first message.
	Place record.Placement
}

// NamesQueue reports whether the answer says which queue took the messages.
func (s *StoredSend) NamesQueue() bool {
	return s.Place.QueueID >= 0 && s.Place.QueueID <= math.MaxInt32
}
