package files

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// openResolved opens a path that resolve returned. It fails if somebody has put a link into the path since then.
func openResolved(path string, flags int) (*os.File, error) {
	descriptor, err := openStepwise(path, flags)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

// mkdirResolved is openResolved for a new folder.
func mkdirResolved(path string, mode fs.FileMode) error {
	parent, err := openStepwise(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	return unix.Mkdirat(parent, filepath.Base(path), uint32(mode))
}

// openStepwise opens each name of a path from the folder before it, and follows no link but the kernel's.
func openStepwise(path string, flags int) (int, error) {
	flags |= unix.O_CLOEXEC
	if !isKernelLink(path) {
		flags |= unix.O_NOFOLLOW
	}
	folder := unix.AT_FDCWD
	if filepath.Dir(path) != path {
		var err error
		folder, err = openStepwise(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			return 0, err
		}
		defer unix.Close(folder)
	}
	for {
		descriptor, err := unix.Openat(folder, filepath.Base(path), flags, privateFile)
		if err != unix.EINTR {
			return descriptor, err
		}
	}
}
