package refusals_test

import (
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestAccessDenied(t *testing.T) {
	Tell(t, refusals.AccessDenied, []Story{
		{Name: "no key on 4.x", Want: "error access-denied", Says: "10.0.1.1 is denied access because it sends no access key",
			Play: SendGets(codec.SystemError, "org.apache.rocketmq.acl.common.AclException: No accessKey is configured")},
		{Name: "no permission on 5.x", Want: "error access-denied", Says: "The refusals name topic orders",
			Play: SendGets(codec.NoPermission, "User:shop has no permission to access Topic:orders from 10.0.1.1, no matched policies.")},
		{Name: "read-only topic", Want: "error request-failed", Play: SendGets(codec.NoPermission, "the topic[orders] sending message is forbidden")},
	})
}
