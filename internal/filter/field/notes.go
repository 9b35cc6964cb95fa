package field

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"rmqsniff/codec"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt/spelling"
)

// Notes says why the field may have given less than was expected of it so far. It is safe for concurrent use.
func (f *Field) Notes() []prose.Text { return slices.Concat(f.paths.notes(), f.unread.notes()) }

// pathWatch knows whether any body has had a path. Until one has, it gathers the paths that they have.
type pathWatch struct {
	wanted  string
	isFound atomic.Bool
	missed  atomic.Int64

	lock   sync.Mutex
	others []string
	known  map[string]bool
}

func (w *pathWatch) noteFound() {
	if !w.isFound.Load() {
		w.isFound.Store(true)
	}
}

// noteMissing takes a body of that size. Building its tree is slow, so that is done for the first few and then for a sample.
func (w *pathWatch) noteMissing(size int, tree func() *codec.Value) {
	const firstFew, oneIn, large, tooLarge, mostKnown = 1000, 101, 64 << 10, 1 << 20, 2000
	if w.isFound.Load() {
		return
	}
	count := w.missed.Add(1)
	isSampled := count == 1 || count%oneIn == 0 || count <= firstFew && size < large
	if !isSampled || size > tooLarge {
		return
	}
	paths := payload.Paths(tree())

	w.lock.Lock()
	defer w.lock.Unlock()
	if w.known == nil {
		w.known = map[string]bool{}
	}
	for _, path := range paths {
		if !w.known[path] && len(w.others) < mostKnown {
			w.known[path] = true
			w.others = append(w.others, path)
		}
	}
}

func (w *pathWatch) notes() []prose.Text {
	if w == nil || w.isFound.Load() || w.missed.Load() == 0 {
		return nil
	}
	w.lock.Lock()
	defer w.lock.Unlock()

	const enough = 8
	nearest := nearestPath(w.wanted, w.others)
	note := prose.Textf("no body that was looked at has the path %s; messages -e format,data shows what they hold", w.wanted)
	if nearest != "" {
		note = prose.Textf("no body that was looked at has the path %s; did you mean %s?", w.wanted, BodyPrefix+nearest)
	} else if len(w.others) > 0 {
		some := BodyPrefix + strings.Join(w.others[:min(len(w.others), enough)], ", "+BodyPrefix)
		note = prose.Textf("no body that was looked at has the path %s; they have paths such as %s", w.wanted, some)
	}
	return []prose.Text{note}
}

// nearestPath prefers another letter case, then the same last key at another depth, and then a similar spelling.
func nearestPath(wanted string, paths []string) string {
	lastKey := func(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
	var sameLetters, sameKey string
	var keys []string
	for _, path := range paths {
		keys = append(keys, lastKey(path))
		if strings.EqualFold(strings.ReplaceAll(path, "_", ""), strings.ReplaceAll(wanted, "_", "")) {
			sameLetters = cmp.Or(sameLetters, path)
		}
		if strings.EqualFold(lastKey(path), lastKey(wanted)) {
			sameKey = cmp.Or(sameKey, path)
		}
	}
	nearest := cmp.Or(sameLetters, sameKey, spelling.Nearest(wanted, paths))
	similarKey := slices.Index(keys, spelling.Nearest(lastKey(wanted), keys))
	if nearest == "" && similarKey >= 0 {
		return paths[similarKey]
	}
	return nearest
}

// unread remembers that a search or a path has met bodies that it could not read. It is safe for concurrent use.
type unread struct {
	// unknown is the first body of no known format, and faulty the first with an error.
	unknown, faulty atomic.Pointer[unreadBody]
}

type unreadBody struct {
	record  int64
	charset string
}

func (u *unread) note(s *Subject, body *payload.Body) {
	if body.IsWhole() && body.Format != payload.Binary {
		return
	}
	first := &u.unknown
	if body.Err != nil {
		first = &u.faulty
	}
	if first.Load() == nil {
		first.CompareAndSwap(nil, &unreadBody{record: s.Number, charset: s.Conn.Bodies.Charset()})
	}
}

func (u *unread) notes() []prose.Text {
	if u == nil {
		return nil
	}
	var notes []prose.Text
	unknown, faulty := u.unknown.Load(), u.faulty.Load()
	switch {
	case unknown == nil:
	case unknown.charset == "":
		notes = append(notes, prose.Textf("some bodies are not UTF-8 and could not be read, as in record %s; if they are text, name their character set, as in --charset gbk", unknown.record))
	default:
		notes = append(notes, prose.Textf("some bodies are neither UTF-8 nor %s and could not be read, as in record %s", unknown.charset, unknown.record))
	}
	if faulty != nil {
		notes = append(notes, prose.Textf("some bodies could not be read to their end, as in record %s; the field body_error says why", faulty.record))
	}
	return notes
}
