package run

import "testing"

func TestANoteIsWrappedBetweenWords(t *testing.T) {
	for note, want := range map[string]string{
		"saved 3 packets to a.pcap":       "saved 3 packets\n  to a.pcap",
		"see /a/path/that/is/too/long\nb": "see\n  /a/path/that/is/too/long\nb",
		"内核已开始丢包了，将会缺少帧":                  "内核已开始丢包\n  了，将会缺少帧",
	} {
		got := wrapNote(note, 16)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
