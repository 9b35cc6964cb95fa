package redact

import (
	"cmp"
	"io"
	"slices"

	"rmqsniff/reassembly"
)

// patch is a part of a stream that is not blank in the result.
type patch struct {
	reassembly.Range
	// position is where the file of redacted bytes has its content, or asCaptured.
	position int64
}

// asCaptured is the position of a patch whose bytes stay as they are.
const asCaptured = -1

// patches are those of one direction. They are in order, and do not overlap.
type patches []patch

// firstAfter returns the index of the first patch that has a byte at offset or later.
func (all patches) firstAfter(offset int64) int {
	index, _ := slices.BinarySearchFunc(all, offset+1, func(p patch, end int64) int { return cmp.Compare(p.End, end) })
	return index
}

// add drops the patches that the new one overlaps: they were guesses, made when less was known.
func (all *patches) add(added patch) {
	if added.End <= added.Start {
		return
	}
	list := *all
	from := list.firstAfter(added.Start)
	to := from
	for to < len(list) && list[to].Start < added.End {
		to++
	}
	*all = slices.Replace(list, from, to, added)
}

func (all *patches) keep(bytes reassembly.Range) { all.add(patch{Range: bytes, position: asCaptured}) }

// fill writes the patches into a blank payload that lies at offset in the stream.
// captured is the original payload, or nil if nothing of that can stay.
func (all patches) fill(payload []byte, offset int64, captured []byte, redacted io.ReaderAt) error {
	end := offset + int64(len(payload))
	for _, p := range all[all.firstAfter(offset):] {
		if p.Start >= end {
			break
		}
		from := max(p.Start, offset)
		part := payload[from-offset : min(p.End, end)-offset]
		if p.position != asCaptured {
			_, err := redacted.ReadAt(part, p.position+from-p.Start)
			if err != nil {
				return err
			}
		} else if captured != nil {
			copy(part, captured[from-offset:])
		}
	}
	return nil
}
