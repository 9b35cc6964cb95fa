package rules_test

import (
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestQueueThatIsStuckAgainIsASecondEpisode(t *testing.T) {
	findings := diagnose(t, func(s *Scene) {
		Consumes(func(i int) (int, int) { return 7, 8 + 3*i })(s)
		Consumes(func(i int) (int, int) { return 50 + i, 50 + i })(s)
		Consumes(func(i int) (int, int) { return 70, 71 + 3*i })(s)
	}).Findings()
	Expect(t, findings, "error queue-stuck, warning queue-stuck")
	if len(findings) == 2 && (!strings.Contains(findings[0].Summary, "offset 70") || findings[0].Key == findings[1].Key) {
		t.Errorf("got %+v", findings)
	}
}

func TestRestartLeavesAnEarlierOutageAsItWas(t *testing.T) {
	outage := Shop{Sends: []int{0}, Reads: Always([]int{0}), Leaves: 4, Returns: 172, Steps: 190}
	restart := Shop{Sends: []int{0}, Reads: Always([]int{0}), Leaves: 4, Returns: 12, Steps: 20}
	findings := diagnose(t, func(s *Scene) {
		outage.Play(s)
		restart.Play(s)
	}).Findings()
	if len(findings) == 0 || findings[0].Rule != "group-gone" || findings[0].Severity < doctor.Warning || !strings.Contains(findings[0].Summary, "14") {
		t.Errorf("got %+v", findings)
	}
}

func TestTrafficThatIsDaysLaterKeepsEarlierFindings(t *testing.T) {
	Expect(t, diagnose(t, func(s *Scene) {
		SendGets(codec.SystemBusy, "")(s)
		s.Wait(72 * time.Hour)
		s.Connect(App1, BrokerA).Works()
	}).Findings(), "error broker-busy")
}
