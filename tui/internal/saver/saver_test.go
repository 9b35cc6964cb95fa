package saver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/tui/internal/view"
)

func TestATableThatWasUnfinishedIsNotSavedAsIfItWereWhole(t *testing.T) {
	c := wiretest.New()
	c.Dial(wiretest.Client, wiretest.Broker)
	session := query.Start(c.Source(t), query.Config{})
	defer session.Close()
	waitForWork := func() {
		clitest.Eventually(t, "the end of the work", func() bool { return !session.Busy() })
	}
	waitForWork()

	for _, unfinished := range []bool{false, true} {
		m := New(session)
		request := Request{Export: view.Export{Sheet: &view.Sheet{Names: []string{"no"}}}, Unfinished: unfinished}
		_, err := m.accept(request, filepath.Join(t.TempDir(), "rows.csv"))
		clitest.Check(t, err)
		waitForWork()
		m.Refresh()
		told, _ := m.Told()
		if strings.Contains(told[0], "by then") != unfinished {
			t.Errorf("unfinished %t: it said %q", unfinished, told)
		}
	}
}

func TestOnlyPacketsMayReplaceACapture(t *testing.T) {
	session := query.Start(wiretest.New().Source(t), query.Config{})
	defer session.Close()
	for name, isAllowed := range map[string]bool{"old.pcap": true, "old.html": false, "old.csv": false} {
		path := filepath.Join(t.TempDir(), name)
		clitest.Check(t, os.Rename(wiretest.New().File(t), path))
		_, _, err := New(session).check(path)
		if (err == nil) != isAllowed {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
