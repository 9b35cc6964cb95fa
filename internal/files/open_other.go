//go:build !linux

package files

import (
	"io/fs"
	"os"
)

// openResolved opens a path that resolve returned.
func openResolved(path string, flags int) (*os.File, error) {
	return os.OpenFile(path, flags, privateFile)
}

// mkdirResolved is openResolved for a new folder.
func mkdirResolved(path string, mode fs.FileMode) error { return os.Mkdir(path, mode) }
