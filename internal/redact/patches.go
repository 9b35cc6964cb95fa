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

// spanIn returns a part of the stream without the blank bytes at its two ends.
func (all patches) spanIn(part reassembly.Range) reassembly.Range {
	first, after := all.firstAfter(part.Start), all.firstAfter(part.End)
	if after < len(all) && all[after].Start < part.End {
		after++
	}
	if first == after {
		return reassembly.Range{Start: part.End, End: part.End}
	}
	return reassembly.Range{Start: max(all[first].Start, part.Start), End: min(all[after-1].End, part.End)}
}

// put notes redacted bytes for a place in the stream.
func (all *patches) put(offset int64, redacted []byte, file *scratch) {
	all.add(patch{Range: reassembly.Range{Start: offset, End: offset + int64(len(redacted))}, position: file.store(redacted)})
}

func (all *patches) keep(bytes reassembly.Range) { all.add(patch{Range: bytes, position: asCaptured}) }

// add covers what the new patch overlaps: that was a guess, made when less was known.
func (all *patches) add(added patch) {
	if added.End <= added.Start {
		return
	}
	list := *all
	from := list.firstAfter(added.Start - 1) // one that only touches it may be joined with it
	to := from
	for to < len(list) && list[to].Start < added.End {
		to++
	}
	replacement := append(make([]patch, 0, 3), added)
	if from < to && list[from].Start < added.Start {
		before := list[from].part(list[from].Start, added.Start)
		replacement = append(replacement[:0], before, added)
		if added.follows(before) {
			before.End = added.End
			replacement = append(replacement[:0], before)
		}
	}
	if from < to && list[to-1].End > added.End {
		replacement = append(replacement, list[to-1].part(added.End, list[to-1].End))
	}
	*all = slices.Replace(list, from, to, replacement...)
}

func (p patch) part(start, end int64) patch {
	if p.position != asCaptured {
		p.position += start - p.Start
	}
	p.Range = reassembly.Range{Start: start, End: end}
	return p
}

// follows reports whether p goes on in the file where the patch that it touches ends.
func (p patch) follows(before patch) bool {
	return before.position != asCaptured && p.position == before.position+before.End-before.Start
}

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
