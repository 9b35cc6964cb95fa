package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// The scripts' expected values come from the samples' frames files, in which line N is record N
// unless a record that is no frame comes before it.
func TestScripts(t *testing.T) {
	binary := clitest.Binary(t)
	bodies, err := filepath.Abs("testdata/bodies")
	clitest.Check(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("SAMPLES", filepath.Dir(wiretest.Sample("demo")))
			env.Setenv("BODIES", bodies)
			env.Setenv("TZ", "UTC")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": failsWith},
	})
}

// failsWith is the command "fails STATUS PROGRAM ARGS...". The program must print no data.
func failsWith(ts *testscript.TestScript, _ bool, args []string) {
	exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if !ok || strconv.Itoa(exit.ExitCode()) != args[0] || ts.ReadFile("stdout") != "" {
		ts.Fatalf("want exit status %s and no output, got %v", args[0], exit)
	}
}
