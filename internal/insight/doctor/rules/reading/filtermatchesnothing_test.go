package reading_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func filters(expression, tag string) func(*Scene) {
	return Shop{Sends: FourQueues, Reads: Always(FourQueues), Filter: expression, Tag: tag, Skips: true}.Play
}

func TestFilterMatchesNothing(t *testing.T) {
	Tell(t, reading.FilterMatchesNothing, []Story{
		{Name: "comma", Want: "warning filter-matches-nothing", Says: "None of 56 messages of topic orders matched the filter of group billing", Play: filters("new,paid", "paid")},
		{Name: "one bar", Want: "warning filter-matches-nothing", Says: "the tag being sent, paid", Play: filters("new | paid", "paid")},
		{Name: "letter case", Want: "warning filter-matches-nothing", Play: filters("PAID", "paid")},
		{Name: "wildcard", Want: "warning filter-matches-nothing", Play: filters("pa*", "paid")},
		{Name: "other tags", Want: "info filter-matches-nothing", Says: "The messages had tag paid", Play: filters("refunded", "paid")},
		{Name: "rare tag that gets some", Play: func(s *Scene) {
			filters("PAID", "paid")(s)
			s.Connect(App1, BrokerA).Call(Pull("orders", 14), Deliver(15, Message("orders", 14, "TAGS", "PAID")))
		}},
	})
}
