package promises_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/promises"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestBrokenPromise(t *testing.T) {
	TellRecorded(t, promises.BrokenPromise, "checks-nobody", "drain")
}
