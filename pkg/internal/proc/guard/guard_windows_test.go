package guard

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestYoungerProcessIsNotTheParent(t *testing.T) {
	younger := exec.CommandContext(t.Context(), "cmd", "/d")
	if _, err := younger.StdinPipe(); err != nil { // it lives while this is open
		t.Fatal(err)
	}
	if err := younger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = younger.Wait() })
	watch, err := watchParent(younger.Process.Pid)
	if ended, _ := watch.poll(0); ended || !errors.Is(err, errParentGone) {
		t.Errorf("ended: %v, error: %v", ended, err)
	}
	if _, err := watchParent(os.Getpid()); err != nil {
		t.Errorf("a process that is no younger: %v", err)
	}
}

func TestBrokenWatchCancelsNothing(t *testing.T) {
	// Without SYNCHRONIZE, the wait fails while the process is healthy.
	broken, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(os.Getpid()))
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	cancelWhenEnded(parentWatch(broken), &said, func() { t.Error("the command was cancelled") })
	if text := said.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "runs on unwatched") {
		t.Errorf("printed %q", text)
	}

	signalled, err := windows.CreateEvent(nil, 1, 1, nil)
	cancelled := false
	if cancelWhenEnded(parentWatch(signalled), io.Discard, func() { cancelled = true }); !cancelled {
		t.Errorf("a verdict cancelled nothing: %v", err)
	}
}
