package words

import "testing"

func TestEachBitOfASysFlagIsNamed(t *testing.T) {
	for flags, want := range map[int64]string{
		0:     "",
		0x04:  "transaction prepared",
		0x0e:  "multiple tags, transaction rolled back",
		0x40:  "needs unwrapping",
		0xc0:  "needs unwrapping, inner batch",
		0x239: "compressed with zstd, transaction committed, born host is IPv6, store host is IPv6",
	} {
		if got := MessageFlags(flags); got != want {
			t.Errorf("%#x: got %q, want %q", flags, got, want)
		}
	}
}
