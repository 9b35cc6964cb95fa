package files

import (
	"io/fs"
	"os"

	"rmqsniff/internal/privilege"
)

const root = 0

// handOver gives what this process has just made to the person who ran sudo. Without sudo it does nothing.
func handOver(file *os.File) {
	person, isSudo := privilege.SudoUser()
	if isSudo && os.Geteuid() == root {
		_ = file.Chown(person.UID, person.GID) // some file systems have no owners
	}
}

func isRoots(info fs.FileInfo) bool {
	owner, known := privilege.Owner(info)
	return known && owner.UID == root
}

// isStrangers reports whether this process has rights that another user could misuse, and such a user owns the file.
func isStrangers(info fs.FileInfo) bool {
	person, isSudo := privilege.SudoUser()
	if !isSudo && os.Geteuid() != root {
		return false
	}
	owner, known := privilege.Owner(info)
	isPersons := isSudo && owner.UID == person.UID
	return known && owner.UID != root && owner.UID != os.Geteuid() && !isPersons
}
