//go:build !unix

package privilege

import (
	"fmt"
	"io/fs"
)

// Become fails, as a process cannot change its user on this system.
func (u User) Become() error {
	return fmt.Errorf("changing to user %s is not possible on this system", u.name)
}

// Owner knows of no owners on this system.
func Owner(fs.FileInfo) (owner User, known bool) { return User{}, false }
