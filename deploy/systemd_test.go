package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

var units = []string{"rmqsniff-monitor.service", "rmqsniff-record.service"}

func TestSystemdAcceptsTheUnitsAndRatesThemConfined(t *testing.T) {
	clitest.Need(t, "systemd-analyze")
	for _, name := range units {
		unit := filepath.Join(t.TempDir(), name)
		text := strings.Replace(read(t, name), "/usr/bin/rmqsniff", clitest.Binary(t), 1)
		clitest.Check(t, os.WriteFile(unit, []byte(text), 0o644))
		verify := clitest.Start(t, "systemd-analyze", "verify", "--man=no", unit)
		verify.Exits(0)
		if strings.Contains(verify.Stderr.String(), name) {
			t.Errorf("systemd has remarks on %s", name)
		}
		clitest.Run(t, "", "systemd-analyze", "security", "--offline=yes", "--threshold=25", unit)
	}
}

// Go's runtime ends a crash with status 2, which is also that of a mistake in the arguments.
func TestUnitsRestartAfterACrash(t *testing.T) {
	for _, name := range units {
		unit := read(t, name)
		if !strings.Contains(unit, "\nRestart=on-failure\n") || strings.Contains(unit, "RestartPreventExitStatus") {
			t.Errorf("%s does not restart after every failure", name)
		}
	}
}

// systemd 219 passes over DynamicUser and MemoryMax, and without User it would run the service as root.
func TestUnitsNameAUserThatOnlyANewSystemdMakes(t *testing.T) {
	for _, name := range units {
		want := "\nUser=" + strings.TrimSuffix(name, ".service") + "\nDynamicUser=yes\n"
		if !strings.Contains(read(t, name), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}

func TestRecordersUnitLeavesJavaWhatItNeeds(t *testing.T) {
	unit := read(t, "rmqsniff-record.service")
	if strings.Contains(unit, "\nMemoryDenyWriteExecute=") || strings.Contains(unit, "\nProtectHome=yes") || !strings.Contains(unit, " AF_UNIX ") {
		t.Error("the program of --exec could not be Java")
	}
}
