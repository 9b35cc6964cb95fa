package promises_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/promises"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestOldReceiptHandle(t *testing.T) {
	TellRecorded(t, promises.OldReceiptHandle, "old-receipt-handle", "long-jobs")
}
