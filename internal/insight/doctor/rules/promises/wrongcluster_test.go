package promises_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/promises"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestWrongCluster(t *testing.T) {
	TellRecorded(t, promises.WrongCluster, "wrong-cluster", "two-clusters")
}
