//go:build amd64 || arm64

package tripwire

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/child"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/policy"
)

// TestMain lets this program be the sentinel's helper.
func TestMain(m *testing.M) {
	if Invoked(os.Args[1:]) {
		os.Exit(Main())
	}
	os.Exit(m.Run())
}

func TestWithNoShellTheSentinelWaitsAndThenChecks(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("ZUNO_STATE_DIR", t.TempDir())
	t.Chdir(t.TempDir())
	l, layoutErr := layout.Resolve(policy.Policy{Workspace: "."})
	helper, helperErr := unix.Open("/proc/self/exe", unix.O_PATH|unix.O_CLOEXEC, 0)
	line, lineErr := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	record, err := unix.MemfdCreate("tripwires", unix.MFD_CLOEXEC)
	if err := errors.Join(layoutErr, helperErr, lineErr, err); err != nil {
		t.Fatal(err)
	}
	s := &Sentinel{lifeline: line[1], record: record}
	s.calls = sentinelCalls([...]int{line[0], line[0], line[0], recordFD: record, helperFD: helper, markFD: line[0]})
	shell := &s.calls.Calls[len(s.calls.Calls)-2]
	if shell.Number != unix.SYS_EXECVE {
		t.Fatal("the last call but one does not run the shell")
	}
	shell.Args[0] = s.calls.Text(l.Workspace.Path + "/no-shell")
	if s.pid, err = s.calls.Start(); err != nil {
		t.Fatal(err)
	}
	wire.CloseAll(line[0], helper)

	w := New(l)
	if err := errors.Join(s.Arm(w, 0), os.Mkdir(".vscode", 0o755)); err != nil {
		t.Error(err)
	}
	if time.Sleep(200 * time.Millisecond); !lookup.Exists(".vscode") {
		t.Error("it checked while Zuno was alive")
	}
	wire.CloseAll(s.lifeline, s.record)
	child.Wait(s.pid)
	runtime.KeepAlive(s)
	if reports := w.Unreported(); lookup.Exists(".vscode") || len(reports) != 1 {
		t.Errorf(".vscode was not set aside and reported: %q", reports)
	}
}
