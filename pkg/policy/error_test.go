package policy

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestAnErrorKeepsItsCause(t *testing.T) {
	cause := &fs.PathError{Op: "open", Path: "x", Err: fs.ErrNotExist}
	for _, err := range []*Error{AsError(cause), Errorf(InvalidPath, "%w", cause), Errorf(InvalidPath, "%w%w", cause, errors.New(""))} {
		if !errors.Is(err, fs.ErrNotExist) || err.Detail != cause.Error() {
			t.Errorf("%v lost its cause", err)
		}
	}
	if outer := Errorf(InvalidConfig, "in a file: %w", AsError(cause)); AsError(outer) != outer {
		t.Error("the inner code won")
	}
}

func TestOnlyExhaustionGetsAHintAboutLimits(t *testing.T) {
	for errno, want := range map[syscall.Errno]string{
		syscall.EMFILE: "ulimit -n", syscall.ENFILE: "file-max", syscall.ENOMEM: "memory", syscall.EAGAIN: "ulimit -u",
		syscall.ENOSPC: "disk", syscall.EDQUOT: "quota", syscall.EFBIG: "ulimit -f", syscall.EIO: "zuno doctor",
	} {
		err := AsError(&fs.PathError{Op: "write", Path: "x", Err: errno})
		if err.Code != IOError || len(err.Hints) != 1 || !strings.Contains(err.Hints[0], want) {
			t.Errorf("%v has the hints %q, want %q", err, err.Hints, want)
		}
	}
}
