// Package privilege deals with what follows from running as root, which capturing needs.
// It knows who ran sudo, and gives up root once a capture is open.
package privilege

import (
	"os"
	"os/user"
	"strconv"
	"strings"

	"rmqsniff/internal/prose"
)

// User is an account to change to.
type User struct {
	name     string
	UID, GID int
}

// LookUp finds a user by name or by number. "UID:GID" needs no entry in /etc/passwd,
// which a container may lack.
func LookUp(name string) (User, error) {
	uidText, gidText, isPair := strings.Cut(name, ":")
	if !isPair {
		account, err := user.Lookup(name)
		if err != nil {
			account, err = user.LookupId(name)
		}
		if err != nil {
			return User{}, prose.Errorf("there is no user %q; give a name such as nobody, or numbers such as 65534:65534", name)
		}
		uidText = account.Uid
		gidText = account.Gid
	}

	uid, uidErr := strconv.ParseUint(uidText, 10, 31)
	gid, gidErr := strconv.ParseUint(gidText, 10, 31)
	if uidErr != nil || gidErr != nil {
		return User{}, prose.Errorf("%q is neither a user's name nor numbers such as 65534:65534", name)
	}
	return User{name: name, UID: int(uid), GID: int(gid)}, nil
}

// SudoUser returns the person who ran sudo, if anybody did.
func SudoUser() (person User, isSudo bool) {
	person, err := LookUp(os.Getenv("SUDO_UID") + ":" + os.Getenv("SUDO_GID"))
	return person, err == nil
}
