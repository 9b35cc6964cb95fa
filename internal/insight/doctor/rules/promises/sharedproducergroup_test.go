package promises_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/promises"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestSharedProducerGroup(t *testing.T) {
	TellRecorded(t, promises.SharedProducerGroup, "shared-producer-group", "transaction-unresolved")
}
