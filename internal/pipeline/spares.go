package pipeline

// Unused requests and records are kept for reuse, up to this number and with buffers up to this size.
const (
	maxSpares      = 1 << 10
	maxSpareBuffer = 8 << 10
)

// spare returns an unused record. It returns the same one until that is taken.
func (o *openRequests) spare() *heldRecord {
	if len(o.spareRecords) == 0 {
		o.spareRecords = append(o.spareRecords, &heldRecord{})
	}
	return o.spareRecords[len(o.spareRecords)-1]
}

// takeSpare returns the record that spare does, and gives it away.
func (o *openRequests) takeSpare() *heldRecord {
	held := o.spare()
	o.spareRecords = o.spareRecords[:len(o.spareRecords)-1]
	return held
}

func (o *openRequests) releaseRecord(held *heldRecord) {
	held.DropContent()
	held.outer = requestRef{}
	if len(o.spareRecords) < maxSpares && cap(held.bytes) <= maxSpareBuffer {
		o.spareRecords = append(o.spareRecords, held)
	}
}

func (o *openRequests) newRequest() *request {
	last := len(o.spareRequests) - 1
	if last < 0 {
		return &request{}
	}
	r := o.spareRequests[last]
	o.spareRequests = o.spareRequests[:last]
	return r
}

func (o *openRequests) releaseRequest(r *request) {
	*r = request{}
	if len(o.spareRequests) < maxSpares {
		o.spareRequests = append(o.spareRequests, r)
	}
}
