//go:build unix

package supervisor

import (
	"errors"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// attributes say how to fork m. stdio holds at least three descriptors.
func attributes(m *wire.Start, stdio []int) *syscall.ProcAttr {
	attr := &syscall.ProcAttr{
		Dir: m.Dir, Env: m.Env,
		// Away from a terminal, a session of its own keeps its `kill 0` from reaching others.
		Sys: &syscall.SysProcAttr{Setsid: !m.Foreground, Foreground: m.TakeTerminal, Ctty: stdio[0]},
	}
	firstPipe := len(stdio) - len(m.Pipes)
	for i, fd := range stdio {
		for i >= firstPipe && len(attr.Files) < m.Pipes[i-firstPipe] {
			attr.Files = append(attr.Files, closed)
		}
		attr.Files = append(attr.Files, uintptr(fd))
	}
	return attr
}

// closed is a gap among a command's descriptors.
const closed = ^uintptr(0)

// keepInherited fills the gaps with what this process inherited. That passes
// through to an unconfined command, as make's job server expects.
func keepInherited(attr *syscall.ProcAttr) *syscall.ProcAttr {
	for number, fd := range attr.Files {
		if fd == closed && wire.IsInherited(number) {
			attr.Files[number] = uintptr(number)
		}
	}
	return attr
}

func forkExec(m *wire.Start, attr *syscall.ProcAttr) (pid int, err error) {
	err = execvp(m, func(program string, args []string) (err error) {
		pid, err = syscall.ForkExec(program, args, attr)
		return err
	})
	return pid, err
}

// execvp finds a command as execvp(3) would, from what is visible here, and
// has exec run it.
func execvp(m *wire.Start, exec func(program string, args []string) error) error {
	program, err := lookPath(m)
	if err == nil {
		err = exec(program, m.Args)
	}
	if errors.Is(err, syscall.ENOEXEC) && isText(fromDir(m.Dir, program)) {
		err = exec("/bin/sh", append([]string{"sh", "--", program}, m.Args[1:]...))
	}
	if err != nil {
		return explain(m, program, err)
	}
	return nil
}

func lookPath(m *wire.Start) (string, error) {
	name := m.Args[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	search := defaultPath
	for _, entry := range m.Env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	failure := syscall.ENOENT
	for dir := range strings.SplitSeq(search, ":") {
		if dir == "" {
			dir = "."
		}
		program := dir + "/" + name
		var info unix.Stat_t
		if unix.Stat(fromDir(m.Dir, program), &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFREG {
			continue
		}
		if unix.Access(fromDir(m.Dir, program), unix.X_OK) == nil {
			return program, nil
		}
		failure = syscall.EACCES
	}
	return name, failure
}

func fromDir(dir, path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return dir + "/" + path
}

// isText tells a script without "#!" from a binary for another machine.
func isText(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer wire.CloseAll(fd)
	head := make([]byte, 80)
	n, err := unix.Read(fd, head)
	return err == nil && !strings.Contains(string(head[:n]), "\x00")
}

func explain(m *wire.Start, program string, cause error) error {
	if err := unix.Access(m.Dir+"/.", unix.X_OK); err != nil {
		return policy.Errorf(policy.InvalidPath, "cannot start in %s: %v", m.Dir, err).
			Hint("use a directory that exists, and that the sandbox shows; --read shows one in your home or /tmp")
	}
	missing := errors.Is(cause, syscall.ENOENT) || errors.Is(cause, syscall.ENOTDIR)
	switch {
	case missing && strings.Contains(program, "/") && unix.Access(fromDir(m.Dir, program), unix.F_OK) == nil:
		return policy.Errorf(policy.CommandNotFound, "%s needs an interpreter that is missing", program).
			Hint("check its #! line, also for a Windows line ending")
	case missing:
		return m.NotFound()
	case errors.Is(cause, syscall.E2BIG):
		return policy.Errorf(policy.InvalidCommand, "the arguments and environment are too long for the kernel").
			Hint("pass long text in a file or on stdin")
	case errors.Is(cause, syscall.EAGAIN), errors.Is(cause, syscall.ENOMEM), errors.Is(cause, syscall.EMFILE):
		return policy.AsError(cause)
	}
	return policy.Errorf(policy.NotExecutable, "cannot execute %s: %v", program, cause).
		Hint("check that it is a program for this machine, with execute permission")
}
