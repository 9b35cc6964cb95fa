package recorder

import (
	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

// piece is the next part of a clip, on its way to the writer.
type piece struct {
	opening   *opening         // set on the first piece of a clip's draft, and on that of its file
	triggers  []trigger        // those that no earlier piece had; the first piece has at least one
	packets   []capture.Packet // their data is lent by the ring
	isCurrent bool             // nothing more is ready
	isLast    bool
	hasHole   bool // the ring dropped some of the clip's packets before they were sent
}

type opening struct {
	names []capture.Name
	// ringIsShort says that the ring did not reach back to the start of the window.
	ringIsShort bool
	// lacksStarts says that gRPC or TLS connections began before the file does.
	lacksStarts bool
}

// writer turns pieces into files. It has a goroutine of its own.
type writer struct {
	folder    *folder
	program   *program // nil if there is none
	say       func(format prose.Format, args ...any)
	totals    Totals
	catalogue *catalogue
}

func newWriter(config Config) (*writer, error) {
	w := &writer{say: config.Say, catalogue: &catalogue{}}
	var err error
	w.folder, err = openFolder(config)
	if err != nil {
		return nil, err
	}
	for _, path := range w.folder.unfinished() {
		w.say("%s has an incident that an earlier recorder did not finish saving; it can be read like any capture", path)
	}
	if config.Program != "" {
		w.program = startProgram(config)
		w.folder.remove = w.program.remove
	}
	return w, nil
}

// run writes until pieces is closed. A file that fails is reported, and the next is tried all the same.
func (w *writer) run(pieces <-chan piece) Totals {
	var file *recording
	for next := range pieces {
		if next.opening != nil {
			file = w.begin(file, &next)
		}
		file.add(&next)
		if file.err == nil {
			w.catalogue.add(file.path, next.triggers)
		}
		if next.isLast {
			w.finish(file, next.hasHole)
			w.catalogue.dropRemoved()
			file = nil
		}
	}
	if w.program != nil {
		w.program.wait()
	}
	return w.totals
}

// begin begins a clip's draft or its file. The file takes the place of the draft, which may be nil.
func (w *writer) begin(draft *recording, first *piece) *recording {
	if draft == nil {
		return beginRecording(w.folder, w.folder.freePath(first.triggers[0]), first)
	}
	draft.abandon()
	return beginRecording(w.folder, draft.path, first)
}

func (w *writer) finish(file *recording, hasHole bool) {
	err := file.finish()
	if err != nil {
		w.totals.Failed++
		w.say("could not save the packets for %s; recording goes on: %s", file.first.label, err)
		if exists(file.unfinishedPath()) {
			w.say("%s has the part that could be written", file.unfinishedPath())
		}
		return
	}
	w.totals.Saved++
	w.say("saved %n {packet|packets} (%s) to %s for %s", file.packets, file.to.Sub(file.from), file.path, file.first.reason)
	if file.opening.lacksStarts {
		w.say("gRPC or TLS connections began before that file does, so it may show less of them than the recorder saw")
	}
	if file.opening.ringIsShort {
		w.say("that file begins late, because the ring did not reach back further; raise --memory")
	}
	if file.isFull {
		w.say("that file ends early, because it reached the size of --max")
	}
	if hasHole {
		w.say("that file lacks some packets, because the disk was slower than the capture")
	}
	if w.program != nil {
		w.program.enqueue(file.path)
	}
}
