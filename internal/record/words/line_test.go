package words

import (
	"testing"

	"rmqsniff/internal/prose"
)

func TestALineAllocatesNothingInAnyLanguage(t *testing.T) {
	const counted, quoted prose.Format = "%d {queue|queues} to read, %d to write", "{#time}due %s"
	other := &prose.Language{Translations: map[prose.Format]string{counted: "读 %d，写 %d", quoted: "%s 到期", ", ": "，"}}
	for language, want := range map[*prose.Language]string{
		prose.English: "1 queue to read, 2000 to write, due {now}, then",
		other:         "读 1，写 2000，{now} 到期，then",
	} {
		text := make([]byte, 0, 100)
		allocations := testing.AllocsPerRun(10, func() {
			line := NewLine(text[:0], language)
			line.Then(", ").Say(counted, 1, 2000)
			line.Then(", ").Quote(quoted, []byte("{now}"))
			text = line.Then(", ").Say("then").Done()
		})
		if string(text) != want || allocations > 0 {
			t.Errorf("got %q with %v allocations, want %q", text, allocations, want)
		}
	}
}
