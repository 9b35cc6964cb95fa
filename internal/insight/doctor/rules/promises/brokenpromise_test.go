package promises_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/promises"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestBrokenPromise(t *testing.T) {
	TellRecorded(t, promises.BrokenPromise, "checks-nobody", "drain")     // a restarted producer has sent nothing, so the broker cannot ask it
	TellRecorded(t, promises.BrokenPromise, "broadcast-forgets", "drain") // a member restarts under a new instance name
}
