//go:build unix

package privilege

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyWhatIsNewGoesToThePersonWhoRanSudo(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	t.Setenv("SUDO_UID", "1234")
	t.Setenv("SUDO_GID", "5678")
	top := t.TempDir()
	err := os.WriteFile(filepath.Join(top, "old"), []byte("text"), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	err = MkdirAll(filepath.Join(top, "a", "b"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"old", "a/b/new"} {
		file, err := Create(filepath.Join(top, name))
		if err != nil {
			t.Fatal(err)
		}
		file.Close()
	}

	for name, want := range map[string]uint32{".": 0, "old": 0, "a": 1234, "a/b": 1234, "a/b/new": 1234} {
		info, err := os.Stat(filepath.Join(top, name))
		if err != nil {
			t.Fatal(err)
		}
		owner := info.Sys().(*syscall.Stat_t).Uid
		isPrivate := info.Mode().Perm()&0o077 == 0
		if owner != want || name != "." && !isPrivate {
			t.Errorf("%s belongs to %d with mode %v, want %d", name, owner, info.Mode(), want)
		}
	}
}

func TestUserIsFoundByNameOrNumbers(t *testing.T) {
	for name, want := range map[string]int{"root": 0, "0": 0, "1234:5678": 1234} {
		found, err := LookUp(name)
		if err != nil || found.UID != want {
			t.Errorf("%s: got %+v and %v", name, found, err)
		}
	}
	for _, name := range []string{"no-such-user", "a:b", "-1:-1", ""} {
		_, err := LookUp(name)
		if err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
