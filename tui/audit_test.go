package tui

import "testing"

func TestEachRowOfTheAuditLeadsToItsFrames(t *testing.T) {
	d := openSample(t, "demo", 120, 30).press("7").shows("10 promises")
	d.press("f", "agrees", "enter").selects("✗", "broken").press("enter").selects("shipping")
	d.press("enter").shows("group == shipping").selects("HEART_BEAT")

	d.press("esc", "tab").selects("orders", "billing", " 83 ", "1 dead lettered")
	d.press("enter").shows("/ topic == orders && (send || group == billing)")

	d.press("esc").clickOn("Events").selects("member-joined", "billing")
	d.press("enter").shows("Request 13 ").press("esc").selects("member-joined")
}
