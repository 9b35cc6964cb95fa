// Package clitest runs the real program, and others, as processes that a test can watch and signal.
package clitest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience only bounds how long a broken test hangs.
const patience = 60 * time.Second

// folder holds the program, once it is built.
var folder string

// Main is a package's TestMain. The programs that its tests run speak English in UTF-8, whatever the developer's locale.
func Main(m *testing.M) {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LANGUAGE"} {
		os.Unsetenv(name)
	}
	os.Setenv("LANG", "C.UTF-8")
	m.Run()
	os.RemoveAll(folder)
}

var build = sync.OnceValues(func() (path string, err error) {
	folder, err = os.MkdirTemp("", "rmqsniff-test")
	if err != nil {
		return "", err
	}
	out, err := exec.Command("go", "build", "-o", folder, "-tags", buildTags(), "rmqsniff/cmd/rmqsniff").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return filepath.Join(folder, "rmqsniff"), errors.Join(dependOnSources(), os.Chmod(folder, 0o755))
})

// buildTags returns those with which the test was built.
func buildTags() string {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-tags" {
			return setting.Value
		}
	}
	return ""
}

// dependOnSources reads every folder of the module. Go caches a test's result until a
// folder that the test has read changes, and cannot see what the compiler read.
func dependOnSources() error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return err
	}
	return filepath.WalkDir(strings.TrimSpace(string(root)), func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	})
}

// Binary returns the path of rmqsniff, built with the test's tags, which any user may run.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	Check(t, err)
	return path
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Need skips the test unless the programs are installed.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Get returns the body of a page, whatever its status.
func Get(t testing.TB, url string) string {
	t.Helper()
	response, err := http.Get(url)
	Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Check(t, err)
	return string(body)
}
