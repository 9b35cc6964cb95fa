package files

import "os"

// renameOpen moves a file to its target, and opens it again. Windows does not rename an open file.
func renameOpen(f *File) error {
	err := f.file.Close()
	if err != nil {
		return err
	}
	err = os.Rename(f.partial, f.target)
	if err != nil {
		return err
	}
	f.file, err = openResolved(f.target, os.O_WRONLY|os.O_APPEND)
	return err
}
