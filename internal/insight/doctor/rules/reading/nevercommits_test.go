package reading_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestNeverCommits(t *testing.T) {
	Tell(t, reading.NeverCommits, []Story{
		{Name: "restart", Want: "warning never-commits", Says: "had reached offset 950, and went back to 0", Play: litePulls(func(i int) (int, int) {
			if i == 20 {
				return 0, 0
			}
			return 50 * i, 0
		})},
		{Name: "no restart", Play: litePulls(func(i int) (int, int) { return 50 * i, 0 })},
	})
}
