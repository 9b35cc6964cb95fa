package reading_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestPollsInTurn(t *testing.T) {
	TellRecorded(t, reading.PollsInTurn, "waits-on-empty-queue", "pull-interval")
}
