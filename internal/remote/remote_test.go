package remote

import (
	"regexp"
	"strings"
	"testing"

	"rmqsniff/internal/prose"
)

func TestScriptPassesThroughAnyLoginShell(t *testing.T) {
	unsafe := regexp.MustCompile(`['\\\n]|![^ ]`).FindString(script())
	if unsafe != "" {
		t.Errorf("the script has %q", unsafe)
	}
}

func TestFilterLeavesOutEveryHostsConnection(t *testing.T) {
	web := &host{news: news{sshPort: 2200}}
	db := &host{}
	node := &host{Target: Target{isPod: true}, news: news{isNode: true}}
	all := []*host{web, db, node}
	options := Options{Say: func(prose.Format, ...any) {}}
	const others = "not (tcp port 22) and not (tcp port 2200) and not (tcp port 10250) and "
	if got := options.filterFor(web, all); got != others+"(not udp)" {
		t.Errorf("got %s", got)
	}
	if got := options.filterFor(node, all); !strings.HasPrefix(got, others+"(tcp and (port 9876 ") {
		t.Errorf("on a node's network got %s", got)
	}
}

func FuzzStandardError(f *testing.F) {
	f.Add("banner\nrmqsniff-remote: port 22\nrmqsniff-remote: hello 1700000000000000000\nrmqsniff-remote: trying tcpdump\n3 packets dropped by kernel\n")
	f.Add("rmqsniff-remote: ended 1\n" + strings.Repeat("x", 5000))
	f.Fuzz(func(t *testing.T, text string) {
		h := newHost(Target{command: []string{"ssh"}})
		h.input = discarded{}
		h.hear([]byte(text))
		if len(h.partialLine) > maxLine || len(h.news.complaints) > maxComplaints || h.explain() == nil {
			t.Errorf("got %+v", h.news)
		}
	})
}

type discarded struct{}

func (discarded) Write(b []byte) (int, error) { return len(b), nil }
func (discarded) Close() error                { return nil }
