package promises_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/promises"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestOrderLost(t *testing.T) {
	TellRecorded(t, promises.OrderLost, "fifo-unordered", "old-receipt-handle")
}
