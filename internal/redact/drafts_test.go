package redact

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestADraftHasTheLatestBytesOfEachPlaceInFewPatches(t *testing.T) {
	const puts = 5000
	file, err := newScratch()
	check(t, err)
	defer file.close()
	random := rand.New(rand.NewPCG(1, 0))
	all := drafts{file: file}
	var sides [2]draft
	want := [2][]byte{blankBytes(puts * 100), blankBytes(puts * 100)}
	for n := range puts {
		side := random.IntN(2)
		offset := max(n*90-random.IntN(400), 0) // as a gRPC message comes after the frames around it
		redacted := bytes.Repeat([]byte{byte(n)}, random.IntN(300))
		all.put(&sides[side], int64(offset), redacted)
		copy(want[side][offset:], redacted)
		if n%1000 == 999 {
			all.store()
		}
	}
	check(t, file.Flush())
	for side := range sides {
		got := blankBytes(len(want[side]))
		check(t, sides[side].fill(got, 0, nil, file.file))
		if !bytes.Equal(got, want[side]) || len(sides[side].patches) > puts/20 {
			t.Errorf("side %d has other bytes, or has %d patches", side, len(sides[side].patches))
		}
	}
}
