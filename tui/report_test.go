package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestSavedPageFollowsTheFilterFromEveryView(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i, topic := range []string{"payments", "merger-talks"} {
		conn.Client.Send(send(int32(i), topic, "key", "body"))
		conn.Server.Send(wiretest.Response(codec.Success, int32(i)))
	}
	for _, tab := range []string{"1", "5"} {
		path := filepath.Join(t.TempDir(), "page.html")
		openBuilt(t, c, 200, 40).filter("topic == payments").press(tab, "w", "ctrl+u", path, "enter").shows("on what matches the filter")
		text, err := os.ReadFile(path)
		clitest.Check(t, err)
		if !strings.Contains(string(text), "<td>payments") || strings.Contains(string(text), "merger") {
			t.Errorf("from view %s the page is\n%s", tab, text)
		}
	}
}
