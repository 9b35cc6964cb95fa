package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"rmqsniff/internal/prose"
)

// maxLinks is how many links a path may lead through, as in Linux.
const maxLinks = 40

var (
	descriptorPath = regexp.MustCompile(`^(/dev|/proc/\d+(/task/\d+)?)/fd/\d+$`)
	processFolder  = regexp.MustCompile(`^/proc/\d+/(root|cwd)$`)
)

// isDescriptor reports whether a resolved path stands for a file that is already open, as /dev/stdout and a shell's >(…) do.
func isDescriptor(path string) bool { return descriptorPath.MatchString(path) }

// isKernelLink reports whether a resolved path is a link that only the kernel can follow. Its text is no true path.
func isKernelLink(path string) bool { return isDescriptor(path) || processFolder.MatchString(path) }

// resolve returns the path with its links followed, so that a link stays and the file behind it is
// replaced. The end of the path need not exist. It refuses a stranger's link.
func resolve(path string) (string, error) {
	resolved, names := splitPath(path, ".")
	links := 0
	for len(names) > 0 {
		next := filepath.Join(resolved, names[0])
		names = names[1:]
		info, err := os.Lstat(next)
		isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
		if !isLink || isKernelLink(next) {
			resolved = next // if it cannot be reached, opening it says why
			continue
		}

		target, err := os.Readlink(next)
		links++
		switch {
		case err != nil:
			return "", err
		case links > maxLinks:
			return "", prose.Errorf("its links lead in a circle")
		case isStrangers(info) || !isSameLink(next, info):
			return "", prose.Errorf("%s is another user's link to %s; if you mean to write there, give that path", next, target)
		}
		var first []string
		resolved, first = splitPath(target, resolved)
		names = append(first, names...)
	}
	return resolved, nil
}

// isSameLink reports whether nobody has put another link in the place of one since it was looked at.
func isSameLink(path string, before fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(before, now) && !isStrangers(now)
}

// splitPath returns the folder in which a path starts, and its names. A relative one starts in from.
func splitPath(path, from string) (start string, names []string) {
	volume := filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(volume):])
	names = strings.FieldsFunc(rest, func(r rune) bool { return r == '/' })
	switch {
	case strings.HasPrefix(rest, "/"):
		return volume + string(filepath.Separator), names
	case volume != "":
		return volume, names
	}
	return from, names
}

// Same reports whether two paths lead to one file, which need not exist yet.
func Same(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	if existsAsOne(a, b) {
		return true
	}
	a, errA := resolve(a)
	b, errB := resolve(b)
	return errA == nil && errB == nil && filepath.Base(a) == filepath.Base(b) && existsAsOne(filepath.Dir(a), filepath.Dir(b))
}

func existsAsOne(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// MkdirAll makes a private folder and its missing parents. Under sudo, those that it makes belong to the person who ran sudo.
func MkdirAll(path string) error { return makeFolder(path, privateFolder) }

func makeFolder(path string, mode fs.FileMode) error {
	resolved, err := resolve(path)
	if err == nil {
		err = mkdirAll(resolved, mode)
	}
	return fault(cannotMakeFolder, path, err)
}

func mkdirAll(path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	parent := filepath.Dir(path)
	switch {
	case err == nil && info.IsDir():
		return nil
	case err == nil:
		return prose.Errorf("not a directory")
	case !errors.Is(err, fs.ErrNotExist) || parent == path:
		return err
	}
	err = mkdirAll(parent, mode)
	if err != nil {
		return err
	}
	err = mkdirResolved(path, mode)
	if err != nil || mode == publicFolder {
		return err
	}
	made, err := openResolved(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer made.Close()
	info, err = made.Stat()
	if err == nil && info.IsDir() {
		handOver(made)
	}
	return err
}
