package printer

import (
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

const (
	// maxBatches is how many batches of records may be under way at once.
	maxBatches = 6
	// maxPrepared is how much JSON is made of a batch before it has to wait for its turn to write.
	maxPrepared = 1 << 20
	// usualPrepared is room for that of most batches. Growing to it would leave several times as much garbage.
	usualPrepared = 320 << 10
)

// background prints on other goroutines, one for each batch of records. They write
// in turn, so the output is the same on any number of cores.
type background struct {
	printer Printer
	batches [maxBatches]batch
	filling int           // the batch that takes the next record
	printed chan struct{} // closed when every batch that was started has been printed
}

type batch struct {
	pack     record.Pack
	prepared []byte // JSON that waits for the batch's turn
	done     chan struct{}
}

// InBackground returns a Printer of records that leaves the work to other goroutines.
// Its Writer is theirs from each Print until the next Flush.
func InBackground(printer Printer) Printer {
	b := &background{printer: printer, printed: make(chan struct{})}
	close(b.printed)
	for i := range b.batches {
		b.batches[i].done = b.printed
	}
	return b
}

func (b *background) Print(s *field.Subject) {
	if !record.Packable(s.Record) {
		b.catchUp()
		b.printer.Print(s)
		return
	}
	pack := &b.batches[b.filling].pack
	pack.Add(s.Record)
	if pack.Full() {
		b.startBatch()
	}
}

func (b *background) Flush() {
	b.catchUp()
	b.printer.Flush()
}

// catchUp returns when all records so far have been printed.
func (b *background) catchUp() {
	b.startBatch()
	<-b.printed
}

// startBatch starts to print the batch that was being filled, and waits until the next one is free.
func (b *background) startBatch() {
	full := &b.batches[b.filling]
	full.done = make(chan struct{})
	go full.print(b.printer, b.printed)
	b.printed = full.done
	b.filling = (b.filling + 1) % maxBatches
	<-b.batches[b.filling].done
}

// print writes the batch once turn is closed.
func (b *batch) print(printer Printer, turn <-chan struct{}) {
	defer close(b.done)
	// A line of JSON does not depend on the one before, so it can be made before the batch's turn.
	json, preparing := printer.(*objects)
	takeTurn := func() {
		<-turn
		if preparing {
			json.out.Write(b.prepared)
			preparing = false
		}
	}
	if preparing && b.prepared == nil {
		b.prepared = make([]byte, 0, usualPrepared)
	}
	var s field.Subject
	for s.Record = range b.pack.Drain() {
		if preparing && len(b.prepared) < maxPrepared && !isCompressed(s.Record) {
			b.prepared = json.appendObject(&s, b.prepared)
			continue
		}
		takeTurn()
		printer.Print(&s)
	}
	takeTurn()

	b.prepared = b.prepared[:0]
	if cap(b.prepared) > 2*maxPrepared {
		b.prepared = nil
	}
}

// isCompressed reports whether r may expand to so much that only one such should be in memory at a time.
func isCompressed(r *record.Record) bool {
	messages := r.Messages()
	for i := range messages {
		if messages[i].Compression() != "" {
			return true
		}
	}
	return false
}
