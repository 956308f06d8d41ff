package named

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/version"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Options describe the sandbox to hold.
type Options struct {
	Name Name
	// Idle is how long it may have no process before it stops. Zero is for ever.
	Idle time.Duration
	// Flags are only for listing.
	Flags    []string
	Settings *config.Config
	Runner   runner.Options
}

type holder struct {
	name     Name
	version  string
	commands *runner.Runner
	self     standing
	// variables are those that are settings.
	variables map[string]bool
	// accepting counts those that wait for a connection.
	accepting atomic.Int32

	mu sync.Mutex
	// calls are those that are under way.
	calls    map[*call]struct{}
	lastBusy time.Time
	stopping bool
	// warnings are for whoever can be told next.
	warnings []string
	served   sync.WaitGroup
}

// Hold builds the sandbox, and serves it until it is stopped or has been idle.
func Hold(o Options) error {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT)
	// These are caught, since every command would inherit one that was ignored.
	signal.Notify(make(chan os.Signal, 1), append(wire.RelayedSignals(), unix.SIGPIPE, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)...)

	h := &holder{name: o.Name, version: version.String(), variables: settingVariables(), calls: map[*call]struct{}{}}
	r, err := h.claim()
	if err != nil {
		return err
	}
	o.Settings.Loader = o.Settings.Loader.Fixed()
	o.Runner.Reuse, o.Runner.OnlyConfined, o.Runner.Warn = runner.Warm, true, h.warn
	h.commands = runner.New(o.Settings, o.Runner)
	listener, err := h.open(r, o)
	for _, warning := range h.takeWarnings() {
		notice.Warn(os.Stderr, warning)
	}
	if err == nil {
		err = detach()
	}
	if err == nil {
		go h.accept(listener)
		h.await(stop, o.Idle, r)
	}
	h.close(r)
	return err
}

// claim takes the name, from a holder that has died if need be.
func (h *holder) claim() (record, error) {
	dir, err := directory()
	if err != nil {
		return record{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return record{}, err
	}
	if info, err := os.Stat(dir); err != nil || !paths.Mine(info) || info.Mode().Perm()&0o022 != 0 {
		return record{}, policy.Errorf(policy.InvalidPath, "another user could change %s", dir).Hint("make it yours, with mode 700")
	}
	for {
		r, err := h.name.openRecord(os.O_RDWR | os.O_CREATE | os.O_APPEND)
		if err != nil {
			return r, err
		}
		locked, err := r.lock()
		if locked {
			_, h.warnings = r.read()
			_ = os.Remove(r.socketPath()) // if one is left, the bind says so
			return r, r.Truncate(0)
		}
		info, _ := r.read()
		_, held := r.holder()
		if err := errors.Join(err, r.Close()); err != nil {
			return r, err
		}
		if held && info.Name != "" {
			return r, policy.Errorf(policy.SandboxExists, "a sandbox named %s is already running, in %s", h.name, info.Workspace).
				Hint("use it with `zuno run --in %[1]s`, end it with `zuno stop %[1]s`, or choose another name", h.name)
		}
		time.Sleep(5 * time.Millisecond) // another start is under way, and may yet fail
	}
}

// open builds the sandbox, listens, and fills the record in.
func (h *holder) open(r record, o Options) (listener int, err error) {
	if h.self, err = ownStanding(); err != nil {
		return -1, err
	}
	if _, err := h.commands.Try(""); err != nil {
		return -1, err
	}
	dir, _ := directory() // claim has used it
	if listener, err = h.name.socket(dir, unix.Bind); err == nil {
		err = errors.Join(os.Chmod(r.socketPath(), 0o600), unix.Listen(listener, unix.SOMAXCONN))
	}
	if err != nil {
		return -1, &os.PathError{Op: "listen on", Path: r.socketPath(), Err: err}
	}
	info := Info{Name: string(h.name), PID: os.Getpid(), Version: h.version, Started: time.Now().Truncate(time.Second), IdleSeconds: o.Idle.Seconds(), Flags: o.Flags}
	info.Workspace, _ = h.commands.Workspace() // the sandbox was built on it
	return listener, json.NewEncoder(r).Encode(info)
}

// accept serves each connection itself, which saves waking another thread first. So
// another must be waiting meanwhile.
func (h *holder) accept(listener int) {
	const spare = 2
	for h.accepting.Add(1) <= spare {
		fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
		if h.accepting.Add(-1) == 0 && err == nil {
			go h.accept(listener)
		}
		if err == nil {
			h.serve(wire.Inherit(fd))
		} else {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until a command ends
		}
	}
	if h.accepting.Add(-1) == 0 {
		go h.accept(listener)
	}
}

// await returns when the sandbox is to stop. It also stops if its record is removed,
// since nobody could then reach it.
func (h *holder) await(stop <-chan os.Signal, idle time.Duration, r record) {
	period := 2 * time.Second
	if idle > 0 {
		period = max(min(period, idle/4), time.Millisecond)
	}
	ticks := time.NewTicker(period)
	defer ticks.Stop()
	for wasBusy := true; ; {
		select {
		case <-stop:
			return
		case <-ticks.C:
		}
		var file unix.Stat_t
		gone, busy := unix.Fstat(int(r.Fd()), &file) == nil && file.Nlink == 0, h.commands.Busy()
		h.mu.Lock()
		if busy = busy || len(h.calls) > 0; busy || wasBusy {
			h.lastBusy = time.Now()
		}
		stopping := gone || (idle > 0 && time.Since(h.lastBusy) >= idle)
		h.stopping, wasBusy = stopping, busy
		h.mu.Unlock()
		if stopping {
			return
		}
	}
}

// close ends every process. The lock is kept until this one exits.
func (h *holder) close(r record) {
	h.mu.Lock()
	h.stopping = true
	for c := range h.calls {
		c.cancel()
	}
	h.mu.Unlock()
	served := make(chan struct{})
	go func() {
		h.served.Wait()
		close(served)
	}()
	select {
	case <-served:
	case <-time.After(stopPatience / 2): // a caller has been stopped, or does not read its output
	}
	h.commands.Terminate()
	h.commands.Close()
	warnings := h.takeWarnings()
	for _, warning := range warnings {
		_ = json.NewEncoder(r).Encode(warning) // there is nowhere left to report to
	}
	if named, _ := r.lock(); named && len(warnings) == 0 {
		r.remove()
	}
}

// enter admits a call, unless the sandbox is stopping. Then leave must follow.
func (h *holder) enter(c *call) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.stopping {
		h.calls[c] = struct{}{}
		h.served.Add(1)
	}
	return !h.stopping
}

func (h *holder) leave(c *call) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.calls, c)
	h.lastBusy = time.Now()
	h.served.Done()
}

func (h *holder) warn(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.warnings = append(h.warnings, text)
}

func (h *holder) takeWarnings() (warnings []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	warnings, h.warnings = h.warnings, nil
	return warnings
}
