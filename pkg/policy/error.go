package policy

import (
	"errors"
	"fmt"
	"syscall"
)

// Code names a kind of failure. Scripts may rely on its spelling.
type Code string

// This host cannot confine. Only these may lead to an unconfined fallback.
const (
	UnsupportedPlatform             Code = "unsupported_platform"
	UnsupportedArchitecture         Code = "unsupported_architecture"
	WSL1Unsupported                 Code = "wsl1_unsupported"
	BubblewrapNotFound              Code = "bubblewrap_not_found"
	MissingBubblewrapCapability     Code = "missing_bubblewrap_capability"
	DeploymentCapabilityUnavailable Code = "deployment_capability_unavailable"
)

// Zuno failed, or refused to start.
const (
	UntrustedLauncher Code = "untrusted_launcher"
	ProbeFailed       Code = "probe_failed"
	UnsupportedPolicy Code = "unsupported_policy"
	InvalidPolicy     Code = "invalid_policy"
	InvalidPath       Code = "invalid_path"
	InvalidConfig     Code = "invalid_config"
	InvalidCommand    Code = "invalid_command"
	UsageError        Code = "usage_error"
	SeccompFailed     Code = "seccomp_failed"
	HelperFailed      Code = "helper_failed"
	IOError           Code = "io_error"
	AuditUnavailable  Code = "audit_unavailable"
	NoSuchSandbox     Code = "no_such_sandbox"
	SandboxExists     Code = "sandbox_exists"
)

// A gate refused the command.
const (
	CatastrophicCommand Code = "catastrophic_command"
	PermissionDenied    Code = "permission_denied"
	ApprovalRequired    Code = "approval_required"
)

// The command could not run, or was stopped.
const (
	CommandNotFound Code = "command_not_found"
	NotExecutable   Code = "not_executable"
	Timeout         Code = "timeout"
)

// The exit codes that are Zuno's own.
const (
	ExitFault    = 1   // a check found a fault or a conflict, or a model's turn failed
	ExitTimeout  = 124 // the time limit ended the command
	ExitFailure  = 125 // Zuno failed or refused to start
	ExitRefused  = 126 // a gate refused the command, or it is not executable
	ExitNotFound = 127 // there is no such command
	ExitSignal   = 128 // plus the number of the signal that killed the command
)

// Unavailable reports whether c means that this host cannot confine.
func (c Code) Unavailable() bool {
	switch c {
	case UnsupportedPlatform, UnsupportedArchitecture, WSL1Unsupported,
		BubblewrapNotFound, MissingBubblewrapCapability, DeploymentCapabilityUnavailable:
		return true
	default:
		return false
	}
}

// ExitCode is what Zuno's programs exit with after a failure of this kind.
func (c Code) ExitCode() int {
	if c.failsTurn() {
		return ExitFault
	}
	switch c {
	case Timeout:
		return ExitTimeout
	case NotExecutable, CatastrophicCommand, PermissionDenied, ApprovalRequired:
		return ExitRefused
	case CommandNotFound:
		return ExitNotFound
	default:
		return ExitFailure
	}
}

// Error is a refusal or failure, with what to do about it.
type Error struct {
	Code   Code     `json:"code"`
	Detail string   `json:"detail"`
	Hints  []string `json:"hints,omitempty"`

	cause error
}

// Errorf returns an Error whose detail is formatted as by [fmt.Errorf], so
// that %w keeps a cause.
func Errorf(code Code, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	e := &Error{Code: code, Detail: formatted.Error(), cause: errors.Unwrap(formatted)}
	if _, several := formatted.(interface{ Unwrap() []error }); several {
		e.cause = formatted
	}
	return e
}

// Hint adds a remedy to e and returns e.
func (e *Error) Hint(format string, args ...any) *Error {
	e.Hints = append(e.Hints, fmt.Sprintf(format, args...))
	return e
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }

// Unwrap returns what caused e, or nil. A cause in another process is not kept.
func (e *Error) Unwrap() error { return e.cause }

// AsError returns the Error in err's chain. Any other error becomes an
// [IOError] that wraps it, and nil stays nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if typed, ok := errors.AsType[*Error](err); ok {
		return typed
	}
	return Errorf(IOError, "%w", err).Hint("%s", remedy(err))
}

// remedy is the hint for an error that came without one.
func remedy(err error) string {
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case syscall.EMFILE:
		return "raise the limit on open files that `ulimit -n` shows, or run fewer commands at once"
	case syscall.ETOOMANYREFS:
		return "your programs have more descriptors waiting in sockets than `ulimit -Hn` allows: raise it, or end one that is stuck"
	case syscall.ENFILE:
		return "the whole system is out of open files: end some programs, or raise the sysctl fs.file-max"
	case syscall.ENOMEM:
		return "free some memory, or raise the limit that `ulimit -v` shows"
	case syscall.EAGAIN:
		return "end some processes, or raise the limit that `ulimit -u` shows"
	case syscall.ENOSPC:
		return "free some disk space; `df -h` and `df -i` show what is full"
	case syscall.EDQUOT:
		return "remove some files, or have your disk quota raised"
	case syscall.EFBIG:
		return "raise the limit on a file's size that `ulimit -f` shows"
	default:
		return "if it happens again, `zuno doctor` checks this host and the installation"
	}
}
