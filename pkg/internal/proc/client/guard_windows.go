package client

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/winexec"
	"zuno/pkg/policy"
)

// StartGuard runs each command behind a zuno-guard of its own, with no sandbox. The
// first guard starts now, so that a broken installation is found before a run.
func StartGuard(options Options) (*PendingGuard, error) {
	g := &guards{
		path: filepath.Join(options.Helpers, "zuno-guard.exe"), options: options,
		busy: map[wire.ID]*guard{}, gone: make(chan struct{}),
	}
	var err error
	if g.spare, err = launchGuard(g.path); err != nil {
		return nil, err
	}
	return &PendingGuard{g}, nil
}

// PendingGuard is a zuno-guard that has started. Call Finish or Abandon.
type PendingGuard struct{ guards *guards }

// Finish returns it, ready.
func (p *PendingGuard) Finish() (Supervisor, error) { return p.guards, nil }

// Abandon ends it.
func (p *PendingGuard) Abandon() { p.guards.Close() }

// guards is a [Supervisor] made of one process for each command.
type guards struct {
	path    string
	options Options
	gone    chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	spare  *guard
	lastID wire.ID
	busy   map[wire.ID]*guard // nil once closed
}

func (g *guards) Gone() <-chan struct{} { return g.gone }
func (*guards) Sockets() []int          { return nil }

func (*guards) Busy() bool { return true }

func (*guards) PID() int { return 0 }

func (g *guards) Alive() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.busy != nil
}

func (g *guards) Start(request *wire.Start, files []*os.File) (<-chan wire.Message, error) {
	if len(files) > 3 {
		return nil, policy.Errorf(policy.InvalidCommand, "a Windows program cannot be given extra files").Hint("use stdin, stdout and stderr")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.busy == nil {
		return nil, unusable(g.path, "it has been closed")
	}
	next, err := g.spare, error(nil)
	if g.spare = nil; next == nil {
		if next, err = launchGuard(g.path); err != nil {
			return nil, err
		}
	}
	g.lastID++
	id := g.lastID
	request.ID = id
	if err := next.sendCommand(request, files, g.options); err != nil {
		return nil, unusable(g.path, cmp.Or(next.finish(), err.Error()))
	}
	g.busy[id] = next
	events := make(chan wire.Message, 1)
	g.running.Go(func() {
		end, err := wire.Read(next.replies)
		if err == nil {
			events <- end
			_, _ = io.Copy(io.Discard, next.replies) // it stays while background processes do
		}
		g.mu.Lock()
		delete(g.busy, id)
		g.mu.Unlock()
		if said := next.finish(); err != nil {
			events <- &wire.Failed{ID: id, Err: *policy.Errorf(policy.HelperFailed, "the supervisor failed after the command had started: %s", cmp.Or(said, "it ended without a word")).
				Hint("the command may have done part of its work, and was not run again")}
		}
	})
	return events, nil
}

func (g *guards) Send(m wire.Message) {
	var id wire.ID
	switch m := m.(type) {
	case *wire.Signal:
		id = m.ID
	case *wire.Cancel:
		id = m.ID
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if target := g.busy[id]; target != nil {
		_ = wire.Write(target.requests, m) // its reader reports a dead guard
	}
}

func (g *guards) Close() {
	g.mu.Lock()
	busy, spare := g.busy, g.spare
	g.busy, g.spare = nil, nil
	g.mu.Unlock()
	if busy != nil {
		for _, each := range busy {
			_ = each.requests.Close()
		}
		if spare != nil {
			spare.finish()
		}
		g.running.Wait()
		close(g.gone)
	}
	<-g.gone
}

// guard is one supervisor. It ends its job when requests is closed.
type guard struct {
	command  *exec.Cmd
	requests io.WriteCloser
	replies  io.Reader
	log      bytes.Buffer
}

// launchGuard returns once the guard is ready. It has none of this process's
// environment, and heads a process group, which Ctrl-Break can be sent to.
func launchGuard(path string) (*guard, error) {
	g := &guard{command: exec.Command(path, wire.SupervisorArgs(0)...)}
	flags := uint32(windows.CREATE_NEW_PROCESS_GROUP)
	if !winexec.HasConsole() {
		flags |= windows.CREATE_NO_WINDOW
	}
	g.command.Dir, g.command.Env, g.command.Stderr = filepath.Dir(path), []string{"GOMAXPROCS=2"}, &g.log
	g.command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags}
	var err error
	if g.requests, err = g.command.StdinPipe(); err == nil {
		g.replies, err = g.command.StdoutPipe()
	}
	if err == nil {
		err = g.command.Start()
	}
	if err != nil {
		return nil, unusable(path, cmp.Or(errors.Unwrap(err), err).Error())
	}
	if _, err := wire.Read(g.replies); err != nil {
		return nil, unusable(path, cmp.Or(g.finish(), err.Error()))
	}
	return g, nil
}

// sendCommand copies the files into the guard's process, and asks it to run the command.
func (g *guard) sendCommand(request *wire.Start, files []*os.File, options Options) (err error) {
	job := wire.Job{Memory: options.Limits.Memory, PIDs: cmp.Or(options.Limits.PIDs, policy.DefaultPIDs), Warm: options.Warm}
	gone := g.command.Process.WithHandle(func(process uintptr) {
		for i, file := range files {
			var theirs windows.Handle
			err = errors.Join(err, windows.DuplicateHandle(windows.CurrentProcess(), windows.Handle(file.Fd()),
				windows.Handle(process), &theirs, 0, true, windows.DUPLICATE_SAME_ACCESS))
			job.Stdio[i] = uint64(theirs)
		}
	})
	if err := errors.Join(gone, err); err != nil {
		return err
	}
	return wire.WriteStart(g.requests, job, request)
}

// finish hangs up, waits for the guard, and returns the first line that it printed.
func (g *guard) finish() string {
	_ = g.requests.Close()
	_ = g.command.Wait() // what it printed says more than its exit code
	return firstLine(g.log.String())
}
