//go:build unix

package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin creates a file and writes "new" into it.
func begin(t *testing.T, path string) *File {
	t.Helper()
	f, err := Create(path)
	check(t, err)
	t.Cleanup(f.Discard)
	_, err = io.WriteString(f, "new")
	check(t, err)
	return f
}

// besideOld moves into a folder that has only the file "old".
func besideOld(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("old", []byte("earlier"), 0o644))
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s has %q, want %q; error %v", path, got, want, err)
	}
}

func expectNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	check(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", folder, got, want)
	}
}

func TestEarlierFileStaysUntilTheNewIsWhole(t *testing.T) {
	besideOld(t)
	f := begin(t, "old")
	expectContent(t, "old", "earlier")
	check(t, f.Commit())
	f.Discard()
	expectContent(t, "old", "new")
	expectNames(t, ".", "old")
	info, err := os.Stat("old")
	if err != nil || info.Mode() != 0o600 {
		t.Errorf("got %+v and %v", info, err)
	}
}

func TestDiscardLeavesNoTrace(t *testing.T) {
	besideOld(t)
	for _, path := range []string{"old", "fresh"} {
		f := begin(t, path)
		f.Discard()
		if f.Commit() == nil {
			t.Errorf("%s was committed after it was discarded", path)
		}
	}
	expectContent(t, "old", "earlier")
	expectNames(t, ".", "old")
}

func TestOneFailedWriteKeepsEveryEarlierFile(t *testing.T) {
	besideOld(t)
	whole, broken := begin(t, "old"), begin(t, "fresh")
	broken.file.Close()
	_, _ = io.WriteString(broken, "lost")
	err := Commit(whole, broken)
	if err == nil || !strings.HasPrefix(err.Error(), "write fresh:") {
		t.Errorf("got %v", err)
	}
	expectContent(t, "old", "earlier")
	expectNames(t, ".", "old")
}

func TestWholeFileIsKeptIfItCannotHaveItsName(t *testing.T) {
	t.Chdir(t.TempDir())
	f := begin(t, "taken")
	partial := f.partial
	check(t, os.Mkdir("taken", 0o700))
	err := f.Commit()
	if err == nil || !strings.Contains(err.Error(), partial) {
		t.Errorf("got %v", err)
	}
	expectContent(t, partial, "new")
}

func TestFileThatGrowsInPlaceStays(t *testing.T) {
	besideOld(t)
	f := begin(t, "old")
	check(t, f.GrowInPlace())
	_, err := io.WriteString(f, "er")
	check(t, err)
	f.Discard()
	expectContent(t, "old", "newer")
	expectNames(t, ".", "old")
}

func TestOwnLinkStaysAndItsFileIsReplaced(t *testing.T) {
	besideOld(t)
	check(t, MkdirAll("a/b"))
	check(t, os.Symlink("a/b", "folder"))
	check(t, os.Symlink("../../old", "a/b/link"))
	check(t, begin(t, "folder/link").Commit())
	check(t, begin(t, "folder/../fresh").Commit())
	expectContent(t, "old", "new")
	expectContent(t, "a/fresh", "new")
}

func TestBadPathIsRefusedAtOnce(t *testing.T) {
	besideOld(t)
	check(t, os.Symlink("loop", "loop"))
	for _, path := range []string{"missing/file", "missing/", "old/file", ".", "", "loop"} {
		_, err := Create(path)
		if err == nil || !strings.HasPrefix(err.Error(), "create "+path+":") {
			t.Errorf("%q: got %v", path, err)
		}
	}
	expectNames(t, ".", "loop", "old")
}

func TestProtectedFileIsNotReplaced(t *testing.T) {
	if os.Geteuid() == root {
		t.Skip("root may write any file")
	}
	besideOld(t)
	check(t, os.Chmod("old", 0o400))
	_, err := Create("old")
	if !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestDevicesPipesAndDescriptorsAreWrittenDirectly(t *testing.T) {
	besideOld(t)
	check(t, begin(t, os.DevNull).Commit())

	check(t, syscall.Mkfifo("pipe", 0o600))
	named, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check(t, err)
	unnamed, end, err := os.Pipe()
	check(t, err)
	defer end.Close()
	for path, reader := range map[string]*os.File{"pipe": named, fmt.Sprint("/dev/fd/", end.Fd()): unnamed} {
		check(t, begin(t, path).Commit())
		got, err := io.ReadAll(io.LimitReader(reader, 3))
		if string(got) != "new" {
			t.Errorf("%s gave %q and %v", path, got, err)
		}
		reader.Close()
	}

	appended, err := os.OpenFile("old", os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	defer appended.Close()
	check(t, begin(t, fmt.Sprint("/dev/fd/", appended.Fd())).Commit())
	expectContent(t, "old", "earliernew")
}

func TestSameKnowsFilesThatDoNotExistYet(t *testing.T) {
	besideOld(t)
	check(t, os.Symlink("fresh", "link"))
	check(t, os.Link("old", "hard"))
	for pair, want := range map[[2]string]bool{
		{"fresh", "./fresh"}: true, {"fresh", "link"}: true, {"old", "hard"}: true,
		{"fresh", "other"}: false, {"fresh", "../fresh"}: false, {"", ""}: false,
	} {
		if Same(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestCaptureIsKnownByItsContent(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, want := range map[string]bool{
		"\xd4\xc3\xb2\xa1\x02\x00": true, "\n\r\r\n\x1c\x00": true, "\x1f\x8b\x08": true, "Welcome\n\xd4\xc3\xb2\xa1": true,
		"": false, "<!DOCTYPE html>\r\n\r\n": false, "pseudonym\toriginal\n": false,
	} {
		check(t, os.WriteFile("any.pcap", []byte(content), 0o600))
		if HoldsCapture("any.pcap") != want {
			t.Errorf("%q: want %v", content, want)
		}
	}
	check(t, syscall.Mkfifo("pipe", 0o600))
	if HoldsCapture("pipe") || HoldsCapture("missing") {
		t.Error("what is no file holds a capture")
	}
}

const person, stranger = 1234, 4242

func underSudo(t *testing.T) {
	besideOld(t)
	if os.Geteuid() != root || os.Chown(".", person, person) != nil {
		t.Skip("needs root")
	}
	t.Setenv("SUDO_UID", fmt.Sprint(person))
	t.Setenv("SUDO_GID", fmt.Sprint(person))
}

func TestUnderSudoAFileIsThePersonsOrStaysRoots(t *testing.T) {
	underSudo(t)
	check(t, os.WriteFile("theirs", nil, 0o666))
	check(t, os.Chown("theirs", stranger, stranger))
	check(t, os.Link("theirs", "their-second-name"))
	check(t, MkdirAll("a/b"))
	for _, path := range []string{"old", "theirs", "a/b/fresh"} {
		check(t, begin(t, path).Commit())
	}
	for path, want := range map[string]uint32{"old": root, "theirs": person, "a": person, "a/b": person, "a/b/fresh": person} {
		info, err := os.Stat(path)
		check(t, err)
		owner := info.Sys().(*syscall.Stat_t).Uid
		if owner != want || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s belongs to %d with mode %v, want %d", path, owner, info.Mode(), want)
		}
	}
	expectContent(t, "their-second-name", "")
}

func TestUnderSudoAStrangersLinkOrPipeIsRefused(t *testing.T) {
	underSudo(t)
	check(t, os.Mkdir("real", 0o700))
	check(t, syscall.Mkfifo("pipe", 0o666))
	check(t, os.Chown("pipe", stranger, stranger))
	for link, target := range map[string]string{"to-file": "old", "to-nothing": "real/fresh", "to-folder": "real"} {
		check(t, os.Symlink(target, link))
		check(t, os.Lchown(link, stranger, stranger))
	}
	check(t, os.Symlink("to-folder", "own"))
	check(t, os.Lchown("own", person, person))

	for _, path := range []string{"to-file", "to-nothing", "to-folder/fresh", "own/fresh", "pipe"} {
		_, err := Create(path)
		if err == nil || !strings.Contains(err.Error(), "another user") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if MkdirAll("to-folder/a") == nil {
		t.Error("a folder was made behind the link")
	}
	expectNames(t, "real")
	expectContent(t, "old", "earlier")
}
