package client

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"zuno/pkg/policy"
)

// EarlyExit is a helper program's end before it had done its job.
type EarlyExit struct {
	Output string
	Status syscall.WaitStatus
}

func (e *EarlyExit) Error() string {
	switch {
	case e.Output != "":
		return e.Output
	case e.Status.Signaled():
		return "it was ended by a signal: " + e.Status.Signal().String()
	}
	return "it ended without a word"
}

// HelperError explains why the helper program at path did not serve.
func HelperError(path string, cause error) error {
	if typed, ok := errors.AsType[*policy.Error](cause); ok {
		return typed
	}
	if exit, ok := errors.AsType[*EarlyExit](cause); ok {
		if exit.Status.Signaled() && exit.Status.Signal().String() == "file size limit exceeded" { // Windows has no SIGXFSZ to name
			return policy.AsError(&os.PathError{Op: "start", Path: path, Err: syscall.EFBIG})
		}
		first := firstLine(exit.Error())
		if shortage, ok := strings.CutPrefix(first, "runtime: "); ok { // Go ran out of threads, memory or descriptors
			return policy.Errorf(policy.IOError, "%s could not start: %s", path, shortage).
				Hint("check free memory, and the limits that `ulimit -u` and `ulimit -n` show")
		}
		return unusable(path, first)
	}
	if pathError, ok := errors.AsType[*os.PathError](cause); ok && pathError.Path == path && !Exhausted(cause) {
		return unusable(path, pathError.Err.Error())
	}
	return policy.AsError(cause)
}

// firstLine is the start of what a helper printed, less the label that the caller will add.
func firstLine(output string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(output, "zuno: helper_failed: "), "\n")
	return first
}

func unusable(path, why string) error {
	return policy.Errorf(policy.HelperFailed, "cannot use %s: %s", path, why).Hint("install all four programs from one build, in one directory")
}

// Exhausted reports whether err comes of running out of a resource.
func Exhausted(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.EAGAIN)
}
