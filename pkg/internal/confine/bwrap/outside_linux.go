package bwrap

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// joinRefused means that the mounts cannot be made from outside: the kernel is
// older than 5.12, a container or AppArmor forbids it, descriptors ran short, or
// bwrap failed first.
type joinRefused struct{ cause error }

func (e *joinRefused) Error() string {
	return "Zuno cannot mount from outside the sandbox (" + e.cause.Error() + ")"
}

// mountFromOutside returns the mounts that it made. After a failure, the launcher has gone.
func (p *Pending) mountFromOutside(l *layout.Layout, mounts []layout.Mount, meanwhile func()) ([]layout.Mount, error) {
	mounts, err := p.limit(l, mounts)
	if err == nil {
		err = prepareHome(l, mounts)
	}
	if err != nil {
		p.Abandon()
		return nil, err
	}
	script := mountScript(mounts, draftDirOf(l), consoleOf(p.options.Terminal), p.writableProc())
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(p.line), Events: unix.POLLRDHUP}}, 0); ready == 0 {
		meanwhile()
	}
	ns, err := p.awaitNamespace()
	if err == nil {
		err = script.Run(ns)
		ns.Close()
	}
	if err == nil && l.Home.Store != nil {
		if err := homeError(l.Home.Store.RunLoose()); err != nil {
			p.Abandon()
			return nil, err
		}
	}
	if err == nil {
		return mounts, nil
	}
	launcherFailed := strings.HasPrefix(p.abandon().Output, "bwrap: ")
	failed, isStep := errors.AsType[*mount.Error](err)
	switch {
	case launcherFailed:
	case isStep && failed.Moved:
		return nil, policy.Errorf(policy.InvalidPath, "%s changed while the sandbox was being built: %v", failed.Path, failed.Err).
			Hint("stop whatever is moving it, then try again")
	case errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EMFILE):
		if len(mounts) <= maxArgumentMounts {
			break // bwrap needs no descriptor or namespace for each mount
		}
		return nil, policy.Errorf(policy.UnsupportedPolicy, "this host has no room for the sandbox's %d mounts: %v", len(mounts), err).
			Hint("name a few parent directories instead of many files, or raise `ulimit -Hn` and user.max_mnt_namespaces")
	case client.Exhausted(err):
		return nil, policy.AsError(err)
	}
	return nil, &joinRefused{err}
}

// awaitNamespace waits until bwrap has made its own mounts. PID 1's runtime then
// starts while Zuno makes the rest.
func (p *Pending) awaitNamespace() (mount.Namespace, error) {
	p.launch.Await(p.line, unix.POLLRDHUP)
	p.readReport()
	return mount.OpenNamespace(p.launch.InitPID, p.namespace)
}

// readReport notes the PID of bwrap's child, and its mount namespace.
func (p *Pending) readReport() {
	buffer := make([]byte, 1024)
	size, _ := unix.Pread(p.report, buffer, 0) // with no report, there is nothing to open
	wire.CloseAll(p.report)
	p.report = -1
	report := string(buffer[:max(size, 0)])
	p.namespace = numberIn(report, "mnt-namespace")
	p.launch.InitPID = int(numberIn(report, "child-pid"))
}

// numberIn reads one field of bwrap's flat JSON, or returns 0. Package json would
// slow every start of zuno-shell.
func numberIn(report, name string) uint64 {
	_, rest, _ := strings.Cut(report, `"`+name+`": `)
	number, _ := strconv.ParseUint(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))], 10, 64)
	return number
}

// consoleOf is the path of the caller's terminal, or "".
func consoleOf(stdio [3]*os.File) string {
	terminal := terminalOf(stdio)
	if terminal == client.Null {
		return ""
	}
	// In a container, the name may be that of another terminal.
	var opened, named unix.Stat_t
	path, err := os.Readlink(paths.OfDescriptor(terminal))
	if errors.Join(err, unix.Fstat(terminal, &opened), unix.Stat(path, &named)) != nil || opened.Dev != named.Dev || opened.Ino != named.Ino {
		return ""
	}
	return path
}
