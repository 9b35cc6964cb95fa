//go:build !windows

package files

import "os"

// renameOpen moves a file to its target, and keeps it open.
func renameOpen(f *File) error { return os.Rename(f.partial, f.target) }
