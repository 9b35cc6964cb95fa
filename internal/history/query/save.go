package query

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/files"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Saved says what was written to a file.
type Saved struct {
	What string // such as "12 packets"
	// Lost counts the records that left the history before they could be written.
	Lost    int64
	Secrets bool // the file holds credentials
	// WholeConnections says that some connections were saved from their start, as gRPC and TLS cannot be read from the middle.
	WholeConnections bool
	Err              error
}

// SavePackets starts to write the packets of a listing's whole exchanges, in the order of time. Close waits for it.
func (s *Session) SavePackets(l Listing, path string) *Job[Saved] {
	return s.startSaving(path, func(j *Job[Saved], file io.Writer) Saved {
		w := saver{session: s, job: j, listing: l}
		return w.packets(capture.NewWriter(file, store.FormatFor(path)))
	})
}

// SaveJSON is SavePackets for lines of JSON: one for each record, or for each message.
func (s *Session) SaveJSON(l Listing, path string) *Job[Saved] {
	return s.startSaving(path, func(j *Job[Saved], file io.Writer) Saved {
		w := saver{session: s, job: j, listing: l}
		if l.Unit == Messages {
			return w.messagesAsJSON(file)
		}
		return w.recordsAsJSON(file)
	})
}

// SaveRows is SavePackets for rows that the caller writes. begin may write a heading, and returns what writes one row.
func (s *Session) SaveRows(path string, count int, begin func(*bufio.Writer) func(row int)) *Job[Saved] {
	return s.startSaving(path, func(j *Job[Saved], file io.Writer) Saved {
		out := bufio.NewWriter(file) // it keeps its first error for Flush
		write := begin(out)
		saveEach(j, 0, int64(count)-1, func(row int64) { write(int(row)) })
		return Saved{What: prose.Sprintf("%d {row|rows}", count), Err: out.Flush()}
	})
}

// startSaving starts a job that fills a new file, and that closing the session does not cut short.
func (s *Session) startSaving(path string, write func(*Job[Saved], io.Writer) Saved) *Job[Saved] {
	s.lasting.Add(1)
	return startJob(context.Background(), s, func(j *Job[Saved]) {
		defer s.lasting.Done()
		file, err := files.Create(path)
		if err != nil {
			j.finish(Saved{Err: err})
			return
		}
		saved := write(j, file)
		if saved.Err == nil {
			saved.Err = file.Commit()
		}
		file.Discard()
		j.finish(saved)
	})
}

// saveEach visits the numbers from first to last, and meanwhile publishes how far it is.
func saveEach(j *Job[Saved], first, last int64, visit func(int64)) {
	onlyProgress := func() Saved { return Saved{} }
	j.run(scan[Saved]{first: first, last: last, visit: visit, preview: onlyProgress})
}

// saver writes the rows of a listing.
type saver struct {
	session *Session
	job     *Job[Saved]
	listing Listing
}

func (w saver) matcher() *matcher { return w.session.newMatcher(w.listing.Filter, w.listing.Unit) }

func (w saver) eachRow(m *matcher, visit rowVisitor) {
	first, last := w.listing.bounds(w.session)
	saveEach(w.job, first, last, m.visitor(visit))
}

func (w saver) packets(out *capture.Writer) Saved {
	status := w.session.Status()
	out.Dropped = status.Capture.Dropped
	out.Excerpt = w.listing.Scope != Scope{} || w.listing.Unit == Messages

	var saved Saved
	var packets int64
	if out.Excerpt {
		selection := w.selectPackets()
		saved.Err = selection.Write(out)
		saved.Lost = selection.Lost
		saved.Secrets = selection.Secrets
		saved.WholeConnections = selection.WholeConnections > 0
		packets = selection.Packets
	} else {
		packets, saved.Err = w.session.WriteAll(out)
		saved.Secrets = status.WithSecrets > 0
	}
	saved.What = prose.Sprintf("%d {packet|packets}", packets)
	saved.Err = cmp.Or(saved.Err, out.Finish())
	return saved
}

// selectPackets chooses those of both halves of each row's exchange.
func (w saver) selectPackets() *store.Selection {
	selection := w.session.Select()
	recall := w.session.Recall(store.Shallow)
	w.eachRow(w.matcher(), func(key Key, _ *field.Subject) {
		first, response, err := recall.Exchange(key.Number())
		if err != nil {
			return
		}
		selection.Add(first)
		if response != nil {
			selection.Add(response)
		}
	})
	return selection
}

func (w saver) revealsSecrets(r *record.Record) bool {
	return r.HasSecrets && w.session.wholeDepth == store.Unmasked
}

func (w saver) messagesAsJSON(file io.Writer) Saved {
	var saved Saved
	out := bufio.NewWriter(file) // it keeps its first error for Flush
	count := 0
	w.eachRow(w.matcher().readBytes(), func(_ Key, message *field.Subject) {
		out.Write(message.AppendMessageJSON(out.AvailableBuffer()))
		saved.Secrets = saved.Secrets || w.revealsSecrets(message.Record)
		count++
	})
	saved.What = prose.Sprintf("%d {message|messages}", count)
	saved.Err = out.Flush()
	return saved
}

func (w saver) recordsAsJSON(file io.Writer) Saved {
	var numbers []int64
	w.eachRow(w.matcher(), func(key Key, s *field.Subject) {
		numbers = append(numbers, key.Number())
		if s.Partner != nil {
			numbers = append(numbers, s.Partner.Number)
		}
	})
	slices.Sort(numbers)

	var saved Saved
	var subject field.Subject
	out := bufio.NewWriter(file) // it keeps its first error for Flush
	recall := w.session.Whole()
	saveEach(w.job, 0, int64(len(numbers))-1, func(i int64) {
		r, err := recall.Record(numbers[i])
		if err != nil {
			saved.Lost++
			return
		}
		subject.Record = r
		out.Write(subject.AppendRecordJSON(out.AvailableBuffer()))
		saved.Secrets = saved.Secrets || w.revealsSecrets(r)
	})
	saved.What = prose.Sprintf("%d {record|records}", int64(len(numbers))-saved.Lost)
	saved.Err = out.Flush()
	return saved
}
