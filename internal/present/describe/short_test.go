package describe

import "testing"

func TestNamesAreShortenedByRule(t *testing.T) {
	for _, c := range [][2]string{
		{ShortRequest("GET_ROUTEINFO_BY_TOPIC", 22), "GET_ROUTEINFO_BY_TOPIC"},
		{ShortRequest("GET_ROUTEINFO_BY_TOPIC", 14), "GET_ROUTEINFO"},
		{ShortRequest("UPDATE_CONSUMER_OFFSET", 14), "UPDATE_OFFSET"},
		{ShortName("%RETRY%billing", 12), "%R%billing"},
		{ShortName("payment-events-europe", 15), "payment…-europe"},
		{ShortName("orders-20261225-eu", 13), "orders…-eu"},
		{ShortName("10.20.3.1@19049#3091794268258", 18), "10.20.3.1@19049#…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
