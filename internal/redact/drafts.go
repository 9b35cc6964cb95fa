package redact

const (
	// maxDrafted is about how much all drafts hold in memory before they are stored.
	maxDrafted = 8 << 20
	// maxJoined is the most bytes that one put adds to a draft. More are worth a patch of their own.
	maxJoined = 64 << 10
)

// draft gathers the redacted frames of one direction into few patches. With a patch for each frame,
// memory would grow by a tenth of the capture's size.
type draft struct {
	patches
	// latest is the bytes from latestAt on, which have not been stored.
	latest   []byte
	latestAt int64
	// end is the offset after the furthest byte.
	end int64
	// barrier is where a gap in TLS ends. The blank bytes around it must stay outside of any patch.
	barrier int64
}

// drafts are those that have bytes in memory.
type drafts struct {
	file *scratch
	open []*draft
	size int
}

// put notes redacted bytes for a place in a draft's stream.
func (all *drafts) put(d *draft, offset int64, redacted []byte) {
	const draftCost = 64
	if len(redacted) == 0 {
		return
	}
	end := offset + int64(len(redacted))
	if !d.reaches(offset, end) {
		d.store(all.file)
	}
	isFurthest := offset >= d.end
	d.end = max(d.end, end)
	if d.latest == nil {
		if !isFurthest || len(redacted) > maxJoined {
			d.patches.put(offset, redacted, all.file)
			return
		}
		d.latestAt = offset
		all.open = append(all.open, d)
		all.size += draftCost
	}
	if isFurthest && len(d.latest) >= maxJoined { // it is worth a patch, and its memory is used again
		d.patches.put(d.latestAt, d.latest, all.file)
		d.latest = d.latest[:0]
		d.latestAt = offset
	}

	added := max(int(end-d.latestAt)-len(d.latest), 0)
	held := cap(d.latest)
	d.latest = appendBlank(d.latest, added)
	copy(d.latest[offset-d.latestAt:], redacted)
	all.size += cap(d.latest) - held
	if all.size > maxDrafted {
		all.store()
	}
}

func (all *drafts) store() {
	for _, d := range all.open {
		d.store(all.file)
	}
	all.open = nil
	all.size = 0
}

// reaches reports whether the bytes in memory can take in those from start to end.
func (d *draft) reaches(start, end int64) bool {
	crossesGap := d.end <= d.barrier && end > d.barrier
	return start >= d.latestAt && end-d.end <= maxJoined && !crossesGap
}

func (d *draft) store(file *scratch) {
	d.patches.put(d.latestAt, d.latest, file)
	d.latest = nil
}
