package privilege

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Create opens a file for writing that only its owner can read, emptying it if it exists.
// Under sudo, a new file belongs to the person who ran sudo. An old file keeps its owner.
func Create(path string) (*os.File, error) {
	const private = 0o600
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, private)
	if err == nil {
		HandOver(file)
		return file, nil
	}
	if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}

	file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, private)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(private) // some file systems have no modes
	}
	return file, nil
}

// MkdirAll makes a private folder and its missing parents. Under sudo, those that
// it makes belong to the person who ran sudo.
func MkdirAll(path string) error {
	const private = 0o700
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return os.MkdirAll(path, private) // for its error, if path is not a folder
	}
	err = MkdirAll(parent)
	if err != nil {
		return err
	}
	err = os.Mkdir(path, private)
	if err != nil {
		return err
	}
	uid, gid, isSudo := sudoUser()
	if isSudo {
		_ = os.Lchown(path, uid, gid) // some file systems have no owners
	}
	return nil
}

// HandOver gives a file that this process has just made to the person who ran sudo.
// Without sudo it does nothing.
func HandOver(file *os.File) {
	uid, gid, isSudo := sudoUser()
	if isSudo {
		_ = file.Chown(uid, gid) // some file systems have no owners
	}
}

func sudoUser() (uid, gid int, isSudo bool) {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	return uid, gid, os.Geteuid() == 0 && uidErr == nil && gidErr == nil
}
