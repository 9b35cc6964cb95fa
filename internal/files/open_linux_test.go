package files

import (
	"os"
	"testing"
)

func TestLinkThatAppearsAfterTheCheckIsNotFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("real/inner", 0o700))
	check(t, os.Symlink("real", "late"))
	_, err := openResolved("late/inner/file", os.O_WRONLY|os.O_CREATE)
	if err == nil || mkdirResolved("late/inner/folder", 0o700) == nil {
		t.Error("the link was followed")
	}
	expectNames(t, "real/inner")
}
