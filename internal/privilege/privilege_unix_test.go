//go:build unix

package privilege

import "testing"

func TestUserIsFoundByNameOrNumbers(t *testing.T) {
	for name, want := range map[string]int{"root": 0, "0": 0, "1234:5678": 1234} {
		found, err := LookUp(name)
		if err != nil || found.UID != want {
			t.Errorf("%s: got %+v and %v", name, found, err)
		}
	}
	for _, name := range []string{"no-such-user", "a:b", "-1:-1", ""} {
		_, err := LookUp(name)
		if err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
