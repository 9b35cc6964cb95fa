package outqueue

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

// filled returns a Writer that nobody reads, with maxWaiting bytes waiting and a line begun.
func filled(whenFull WhenFull) (*Writer, *io.PipeReader) {
	reader, pipe := io.Pipe()
	w := New(pipe, whenFull)
	io.WriteString(w, strings.Repeat("x", maxWaiting)+"\nbeg")
	return w, reader
}

func expectNext(t *testing.T, r io.Reader, skip int64, want string) {
	t.Helper()
	io.CopyN(io.Discard, r, skip)
	got := make([]byte, len(want))
	_, err := io.ReadFull(r, got)
	if err != nil || string(got) != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestFullQueueSkipsWholeLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, reader := filled(SkipLines)
		io.WriteString(w, "un\nlost\nalso ")
		expectNext(t, reader, maxWaiting, "\nbegun\n")
		synctest.Wait()
		io.WriteString(w, "lost\nkept\n")
		expectNext(t, reader, 0, "kept\n")
		skipped, err := w.Close()
		if skipped != 2 || err != nil {
			t.Errorf("got %d skipped lines and %v", skipped, err)
		}
	})
}

func TestFullQueueWaitsAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, reader := filled(Wait)
		written := make(chan struct{}, 1)
		go func() {
			io.WriteString(w, "un\nkept\n")
			written <- struct{}{}
		}()
		synctest.Wait()
		if len(written) > 0 {
			t.Error("the write did not wait")
		}
		expectNext(t, reader, maxWaiting, "\nbegun\nkept\n")
		w.Close()
	})
}

func TestFailureReachesAWriteThatWaits(t *testing.T) {
	w, reader := filled(Wait)
	reader.Close()
	_, writeErr := io.WriteString(w, "more")
	_, closeErr := w.Close()
	if writeErr != io.ErrClosedPipe || closeErr != io.ErrClosedPipe {
		t.Errorf("got %v and %v", writeErr, closeErr)
	}
}
