package redact

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

func TestADraftHasTheLatestBytesOfEachPlaceInFewPatches(t *testing.T) {
	const puts = 5000
	file, err := newScratch()
	clitest.Check(t, err)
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
	clitest.Check(t, file.Flush())
	for side := range sides {
		got := blankBytes(len(want[side]))
		clitest.Check(t, sides[side].fill(got, 0, nil, file.file))
		if !bytes.Equal(got, want[side]) || len(sides[side].patches) > puts/20 {
			t.Errorf("side %d has other bytes, or has %d patches", side, len(sides[side].patches))
		}
	}
}

func TestBlocksReadAsTheFileDoes(t *testing.T) {
	file, err := newScratch()
	clitest.Check(t, err)
	defer file.close()
	random := rand.NewChaCha8([32]byte{})
	content := make([]byte, (keptBlocks+9)*blockSize+100)
	_, _ = random.Read(content)
	file.store(content)
	clitest.Check(t, file.Flush())
	reader := blockReader{file: file.file}
	got := make([]byte, 700)
	for range 2 { // the second time, other blocks have taken the places of the first
		for position := (len(content) - len(got)) % 501; position+len(got) <= len(content); position += 501 {
			_, err = reader.ReadAt(got, int64(position))
			if err != nil || !bytes.Equal(got, content[position:][:len(got)]) {
				t.Fatalf("other bytes at %d: %v", position, err)
			}
		}
	}
	_, err = reader.ReadAt(got[:1], int64(len(content)))
	if err == nil {
		t.Error("it read past the end")
	}
}
