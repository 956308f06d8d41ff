package named

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/proc/relay"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/sysmon"
	"zuno/pkg/internal/sys/version"
	"zuno/pkg/policy"
)

// remote is a command in a named sandbox, as its caller sees it.
type remote struct {
	name     Name
	conn     *wire.Conn
	terminal *relay.Terminal // nil if this process has none
	// interrupts is told when this process's job has had a SIGINT.
	interrupts chan struct{}
	// early is a message that has been received for Wait, or nil.
	early wire.Message
	// ignored are the signals that this process was started to ignore, and unheard one that the holder never read.
	ignored []syscall.Signal
	unheard atomic.Int32
}

// patience is how long the holder may leave a signal unread.
const patience = 5 * time.Second

// Run has a sandbox run what asked describes, with this process's directory, variables,
// umask, stdio and signals. It is this program's last act.
func Run(name Name, asked *wire.Call) (exitCode int, err error) {
	sysmon.Quiet()
	r := &remote{name: name, interrupts: make(chan struct{}, 1)}
	if r.conn, err = name.connect(); err != nil {
		return 0, err
	}
	if err := r.ask(asked); err != nil {
		return 0, err
	}
	if r.terminal != nil {
		return foreground.ShareSignals().Run(r), nil // the relay waits for SIGCONT too
	}
	return foreground.CatchSignals().Run(r), nil
}

func (n Name) connect() (*wire.Conn, error) {
	dir, err := directory()
	if err != nil {
		return nil, err
	}
	fd, err := n.socket(dir, unix.Connect)
	switch {
	case errors.Is(err, unix.ENOENT):
		return nil, n.missing()
	case errors.Is(err, unix.ECONNREFUSED):
		return nil, policy.Errorf(policy.NoSuchSandbox, "the sandbox %s is no longer running: it was killed, or the machine was restarted", n).
			Hint("`zuno start %s` starts a new one", n)
	case err != nil:
		return nil, policy.Errorf(policy.IOError, "cannot reach the sandbox %s in %s: %v", n, dir, err).Hint("run this as the user who started it, outside any sandbox")
	}
	// This process's variables are about to be sent.
	if _, ok := ownUser(fd); !ok {
		return nil, policy.Errorf(policy.PermissionDenied, "the sandbox %s is another user's", n).Hint("run this as the user who started it")
	}
	return wire.Inherit(fd), nil
}

func (r *remote) ask(asked *wire.Call) (err error) {
	asked.Version, asked.Env, asked.Heritage = version.String(), os.Environ(), ownHeritage()
	r.ignored = asked.Heritage.Ignored
	if asked.Dir, err = paths.CurrentDir(); err != nil {
		return err
	}
	namespace, err := unix.Open(mountNamespace, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: mountNamespace, Err: err}
	}
	defer wire.CloseAll(namespace)
	if asked.Pipes, err = box.NamedPipes(asked.Args, 3); err != nil {
		return err
	}
	fds := append([]int{namespace, 0, 1, 2}, asked.Pipes...)
	if r.terminal, err = relay.Open(); err != nil {
		return err
	}
	if asked.Terminal = r.terminal != nil; asked.Terminal {
		asked.OnTerminal, fds = r.terminal.Replaces, append(fds, r.terminal.Slave)
	}
	if err := r.conn.Send(asked, fds...); wire.NoRoom(err) {
		return policy.AsError(err)
	} else if err != nil {
		return r.lost(err)
	}
	wire.CloseAll(asked.Pipes...)
	return nil
}

func ownHeritage() wire.Heritage {
	h := wire.Heritage{IsSet: true, Umask: unix.Umask(0), OpenFiles: client.CallersFileLimit().Cur, Scheduling: wire.OwnScheduling()}
	unix.Umask(h.Umask)
	for _, relayed := range wire.RelayedSignals() {
		if signal.Ignored(relayed) {
			h.Ignored = append(h.Ignored, relayed.(syscall.Signal))
		}
	}
	return h
}

// lost explains a holder that hung up.
func (r *remote) lost(cause error) error {
	if info, held := r.name.look(); held && info.Name != "" && info.Version != version.String() {
		return policy.Errorf(policy.HelperFailed, "the sandbox %s was started by Zuno %s, and this is %s, so nothing ran", r.name, info.Version, version.String()).
			Hint("`zuno stop %s`, and start it again", r.name)
	}
	return policy.Errorf(policy.HelperFailed, "the holder of the sandbox %s hung up: %v", r.name, cause).
		Hint("the command may have done part of its work; `zuno ps` shows whether the sandbox still runs")
}

// Start implements [foreground.Command].
func (r *remote) Start() (foreground.Process, error) {
	if r.terminal != nil {
		r.terminal.Start()
	}
	_ = r.conn.Send(&wire.Ready{}) // after a refusal it has hung up, and Wait reads why
	return r, nil
}

// Discard implements [foreground.Command].
func (r *remote) Discard() { r.conn.HangUp() }

// Cancel implements [foreground.Process].
func (r *remote) Cancel() { r.conn.HangUp() }

// Signal implements [foreground.Process].
func (r *remote) Signal(caught syscall.Signal) {
	sent := caught
	if r.terminal != nil && r.terminal.Deliver(caught) {
		sent = 0 // which only shows whether the holder reads
	}
	_ = r.conn.Send(&wire.Signal{Signal: sent}) // Wait reports a holder that has gone
	if (caught == unix.SIGTERM || caught == unix.SIGINT || caught == unix.SIGHUP) && !slices.Contains(r.ignored, caught) {
		go r.giveUpIfUnread(caught)
	}
	if caught == unix.SIGINT && len(r.interrupts) == 0 {
		r.interrupts <- struct{}{}
	}
}

// giveUpIfUnread keeps a holder that is stopped or stuck from making this process deaf to signals.
func (r *remote) giveUpIfUnread(caught syscall.Signal) {
	// One late look could meet a later signal that is still on its way.
	const looks = 100
	for range looks {
		time.Sleep(patience / looks)
		if unread, _ := unix.IoctlGetInt(r.conn.FD(), unix.SIOCOUTQ); unread == 0 {
			return
		}
	}
	r.unheard.Store(int32(caught))
	_ = unix.Shutdown(r.conn.FD(), unix.SHUT_RDWR) // which ends Wait, and later the command
}

// EndsAtOnce implements [foreground.Quick].
func (r *remote) EndsAtOnce(interrupt int) bool {
	if wire.ComesFirst(r.conn.FD(), interrupt) {
		r.early, _, _ = r.conn.Receive() // Wait meets the same end
	}
	return r.hasEnded()
}

func (r *remote) hasEnded() bool {
	report, _ := r.early.(*wire.Report)
	return report != nil && report.Last
}

func (r *remote) receive() (message wire.Message, err error) {
	if message, r.early = r.early, nil; message == nil {
		message, _, err = r.conn.Receive()
	}
	return message, err
}

// Wait implements [foreground.Process].
func (r *remote) Wait(func()) (client.Result, error) {
	if !r.hasEnded() {
		sysmon.RestoreAll()
	}
	for {
		message, err := r.receive()
		report, _ := message.(*wire.Report)
		switch {
		case err != nil:
			r.closeTerminal(0)
			if caught := syscall.Signal(r.unheard.Load()); caught != 0 {
				warning := "the holder of the sandbox " + string(r.name) + " does not answer, so the command may still run; `zuno stop " + string(r.name) + "` ends both"
				return client.Result{ExitCode: policy.ExitSignal + int(caught), Signal: caught, Warnings: []string{warning}}, nil
			}
			return client.Result{}, r.lost(err)
		case report == nil:
			if r.terminal != nil {
				r.terminal.Suspend()
			}
		case !report.Last:
			_, _ = io.WriteString(os.Stderr, report.Text) // there is nowhere left to report to
		default:
			result := client.Result{ExitCode: report.Code, Signal: report.Signal}
			if r.terminal != nil && report.Code == policy.ExitSignal+int(unix.SIGINT) {
				result.Signal = unix.SIGINT // its session's leader has only the code to tell it by
			}
			if r.closeTerminal(result.Signal); report.Text != "" {
				_, _ = io.WriteString(os.Stderr, report.Text)
			}
			return result, nil
		}
	}
}

// closeTerminal also gives the rest of this job the Ctrl-C that killed the command, so
// that a shell's loop ends.
func (r *remote) closeTerminal(killedBy syscall.Signal) {
	if r.terminal != nil && r.terminal.Close() && killedBy == unix.SIGINT && unix.Kill(0, unix.SIGINT) == nil {
		select {
		case <-r.interrupts:
		case <-time.After(time.Second):
		}
	}
}
