package tls

import "encoding/binary"

// opener decrypts one side's records in turn, and finds its place again after a loss.
//
// It does not read the handshake's encrypted messages. In TLS 1.3, those before the first
// application data simply fail to open, and a KeyUpdate shows when the next key is the one that fits.
type opener struct {
	key  *key
	next *key   // the key after a KeyUpdate, once it has been needed
	seq  uint64 // of the next record, if none is lost
	// lost is the most records that may be missing before the next one.
	lost uint64
	// tried is how many of those possibilities earlier records have ruled out, and
	// failed counts those records.
	tried, failed uint64
	// opened says that some record has been opened.
	opened bool
}

// effort limits the search for sequence numbers and keys, in bytes decrypted in vain. It grows
// with the bytes read, so that damaged input takes time in proportion to its size.
type effort struct{ spent int64 }

const (
	maxEffort     = 1 << 30
	effortPerByte = 32
	trialOverhead = 256
)

// earn allows more trials, since that many bytes have been read.
func (e *effort) earn(bytes int) { e.spent = max(e.spent-effortPerByte*int64(bytes), 0) }

// spend counts a trial on that many bytes. It reports false if the limit forbids it.
func (e *effort) spend(bytes int) bool {
	if e.spent >= maxEffort {
		return false
	}
	e.spent += int64(bytes) + trialOverhead
	return true
}

// plaintext is an opened record.
type plaintext struct {
	content []byte
	kind    byte
	seq     uint64
}

// lose notes that bytes of the side's records are missing.
func (o *opener) lose(size int64) {
	o.lost += uint64(size)/minSealed + 2 // and one spoilt at each end
	o.tried = 0
}

// open decrypts the side's next record into out.
func (o *opener) open(out, record []byte, budget *effort) (plaintext, bool) {
	p, ok := o.try(o.key, o.seq, out, record)
	if ok {
		return p, true
	}
	if o.key.secret == nil && len(record) >= headerSize+seqSize {
		// In TLS 1.2 with AES, nearly every library writes the sequence number as the nonce.
		written := binary.BigEndian.Uint64(record[headerSize:])
		if written > o.seq {
			p, ok = o.try(o.key, written, out, record)
		}
	}
	if !ok {
		p, ok = o.search(out, record, budget)
	}
	mayBeHandshake := !o.opened && o.lost == 0
	if ok || mayBeHandshake {
		return p, ok
	}
	if o.failed == 0 { // its header may have been a false one, which hid real records
		o.lost += uint64(len(record)) / minSealed
	}
	o.failed++
	return p, false
}

// search tries each number of lost records, with the present key and with the next.
// If the effort runs out, the search goes on with the next record.
func (o *opener) search(out, record []byte, budget *effort) (plaintext, bool) {
	if o.next == nil {
		o.next = o.key.updated()
	}
	p, ok := o.try(o.next, 0, out, record)
	if ok {
		return p, true
	}
	// Before any record has opened, those that failed may have been the handshake's, and had no number.
	first, last := o.tried+o.failed, o.lost+o.failed
	if o.tried == 0 {
		first = 0
	}
	for skipped := first; skipped <= last; skipped++ {
		if !budget.spend(2 * len(record)) {
			o.tried = max(skipped, o.failed) - o.failed
			return plaintext{}, false
		}
		p, ok = o.try(o.key, o.seq+skipped, out, record)
		if !ok {
			p, ok = o.try(o.next, skipped, out, record)
		}
		if ok {
			return p, true
		}
	}
	o.tried = 0
	return plaintext{}, false
}

// try opens a record with a key, which may be nil, and a sequence number. If they fit, it goes on from them.
func (o *opener) try(k *key, seq uint64, out, record []byte) (plaintext, bool) {
	if k == nil {
		return plaintext{}, false
	}
	content, kind, ok := k.open(out, record, seq)
	if !ok {
		return plaintext{}, false
	}
	*o = opener{key: k, seq: seq + 1, opened: true}
	return plaintext{content: content, kind: kind, seq: seq}, true
}
