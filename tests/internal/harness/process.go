package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Command prepares argv to run as the world's user, in a session of its own with no terminal.
// A bare name is looked up among the programs under test first.
func (w *World) Command(argv ...string) *exec.Cmd {
	program := argv[0]
	if ours := BinDir() + "/" + program; !strings.Contains(program, "/") && w.Exists(ours) {
		program = ours
	}
	cmd := exec.Command(program, argv[1:]...)
	cmd.Dir = w.Dir
	for name, value := range w.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = sessionOf(w.User)
	cmd.WaitDelay = Patience
	return cmd
}

// Run runs argv to its end.
func (w *World) Run(argv ...string) Result {
	w.T.Helper()
	return w.Start(w.Command(argv...)).Wait()
}

// Shell runs a script outside any sandbox, requires it to succeed and returns its output.
func (w *World) Shell(script string) string {
	w.T.Helper()
	result := w.Run("sh", "-ec", script)
	if result.Code != 0 {
		w.T.Fatalf("set-up failed: %s", result)
	}
	return result.Stdout
}

// Process is a running command. Its process group is killed if the test ends first.
type Process struct {
	PID int

	world          *World
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
	waitErr        error
}

// Start starts cmd, and records whichever of its stdout and stderr the caller left unset.
func (w *World) Start(cmd *exec.Cmd) *Process {
	w.T.Helper()
	p := &Process{world: w, cmd: cmd, ended: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	w.Must(cmd.Start())
	p.PID = cmd.Process.Pid
	go func() {
		p.waitErr = cmd.Wait()
		close(p.ended)
	}()
	w.T.Cleanup(func() {
		if p.Running() {
			killGroup(cmd.Process)
			<-p.ended
		}
	})
	return p
}

// PeakMemory is the most that the process has had resident, in bytes. Only Linux tells.
func (p *Process) PeakMemory() (bytes int) {
	p.world.T.Helper()
	_, rest, _ := strings.Cut(p.world.Read(fmt.Sprintf("/proc/%d/status", p.PID)), "VmHWM:")
	_, err := fmt.Sscan(rest, &bytes)
	p.world.Must(err)
	return bytes << 10
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal os.Signal) {
	p.world.T.Helper()
	p.world.Must(p.cmd.Process.Signal(signal))
}

// Expect waits for text to appear on stdout, after what earlier calls matched.
func (p *Process) Expect(text string) {
	p.world.T.Helper()
	var found bool
	poll(func() bool {
		// A terminal's output is still being copied when its process ends.
		complete := !p.Running() && p.cmd.Stdout == &p.stdout
		found = p.stdout.skipPast(text)
		return found || complete
	})
	if !found {
		p.world.T.Fatalf("%q never printed %q\nstdout: %q\nstderr: %q", p.cmd.Args, text, &p.stdout, &p.stderr)
	}
}

// Output returns all that the process has written to stdout so far.
func (p *Process) Output() string { return p.stdout.String() }

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	t := p.world.T
	t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		t.Fatalf("%q did not end\nstdout: %q\nstderr: %q", p.cmd.Args, &p.stdout, &p.stderr)
	}
	if _, exited := errors.AsType[*exec.ExitError](p.waitErr); !exited {
		p.world.Must(p.waitErr)
	}
	result := Result{
		Code: p.cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String(),
		t: t, argv: p.cmd.Args,
	}
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Signal = status.Signal()
	}
	return result
}

// transcript is output that a test reads while it is being written.
type transcript struct {
	mutex   sync.Mutex
	text    []byte
	matched int
}

func (s *transcript) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.text = append(s.text, data...)
	return len(data), nil
}

func (s *transcript) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return string(s.text)
}

func (s *transcript) skipPast(text string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, rest, found := bytes.Cut(s.text[s.matched:], []byte(text))
	if found {
		s.matched = len(s.text) - len(rest)
	}
	return found
}
