package recorder

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/files"
)

// These are upper bounds of what pcapng adds, in bytes.
const (
	fileOverhead   = 1024
	packetOverhead = 48
	nameOverhead   = 64
)

// recording is a file that grows under its name with unfinishedSuffix. It remembers its first error.
type recording struct {
	folder  *folder
	path    string // that it gets when it is whole
	file    *files.File
	writer  *capture.Writer
	err     error
	first   trigger
	opening *opening

	// unnoted are the triggers that still need a packet to carry their comment, in the order of their evidence.
	unnoted  []trigger
	size     int64 // no less than the file's
	isFull   bool
	packets  int64
	from, to capture.Time
}

func beginRecording(into *folder, path string, first *piece) *recording {
	opening := first.opening
	r := &recording{folder: into, path: path, first: first.triggers[0], opening: opening}
	r.file, r.err = into.create(r.unfinishedPath())
	if r.err != nil {
		return r
	}
	lines := []string{signature(r.path)}
	for _, t := range first.triggers {
		lines = append(lines, fmt.Sprintf("%s %s", t.last.Std().UTC().Format(time.RFC3339), t.reason))
	}
	r.writer = capture.NewWriter(r.file, capture.Pcapng)
	r.writer.Comment = strings.Join(lines, "\n")
	r.size = fileOverhead + int64(len(r.writer.Comment))

	namesSize := int64(0)
	for _, name := range opening.names {
		namesSize += nameOverhead + int64(len(name.Name))
	}
	if namesSize < into.max/4 { // packets matter more
		r.size += namesSize
		r.err = r.writer.WriteNames(opening.names)
	}
	return r
}

func (r *recording) unfinishedPath() string { return r.path + unfinishedSuffix }

func (r *recording) add(next *piece) {
	r.unnoted = append(r.unnoted, next.triggers...)
	slices.SortStableFunc(r.unnoted, func(a, b trigger) int { return cmp.Compare(a.last, b.last) })
	for i := range next.packets {
		if r.err == nil && !r.isFull {
			r.err = r.write(&next.packets[i])
		}
	}
	if r.err == nil && r.packets > 0 {
		r.err = r.publish(next.isCurrent)
	}
}

// publish puts what has been written where it outlasts the process. A draft stays until this file has caught up with it.
func (r *recording) publish(isCurrent bool) error {
	err := r.writer.Flush()
	if err != nil || r.file.Replaces() && !isCurrent {
		return err
	}
	return r.file.GrowInPlace()
}

func (r *recording) write(packet *capture.Packet) error {
	comment := r.takeComment(packet.Time)
	size := r.size + packetOverhead + int64(len(packet.Data)+len(comment))
	if size > r.folder.max {
		r.isFull = true
		return nil
	}
	err := r.folder.makeRoom(size)
	if err != nil {
		return err
	}
	r.size = size
	r.packets++
	r.from = cmp.Or(r.from, packet.Time)
	r.to = packet.Time
	return r.writer.WriteCommented(packet, comment)
}

// takeComment returns the reasons of the triggers whose last evidence is not later than a packet.
func (r *recording) takeComment(at capture.Time) string {
	var reasons []string
	for len(r.unnoted) > 0 && r.unnoted[0].last <= at {
		reasons = append(reasons, r.unnoted[0].reason)
		r.unnoted = r.unnoted[1:]
	}
	return strings.Join(reasons, "\n")
}

// abandon closes the file, and leaves what it has published.
func (r *recording) abandon() {
	if r.file != nil {
		r.file.Discard()
	}
}

// finish gives the file its name, unless it has failed.
func (r *recording) finish() error {
	defer r.abandon()
	if r.err == nil {
		r.err = r.writer.Finish()
	}
	if r.err == nil {
		r.err = r.file.Commit()
	}
	if r.err == nil {
		r.err = os.Rename(r.unfinishedPath(), r.path)
	}
	return r.err
}
