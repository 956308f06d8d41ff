package bwrap

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/policy"
)

// spareBlanks is how many files a launcher can mask before its layout is known.
const spareBlanks = 16

// Pending is a launcher that is loading, and will then wait for its mounts.
// Starting it first hides the millisecond that it takes to lay a policy out.
type Pending struct {
	launcher, helper string
	network          policy.Network
	options          client.Options
	launch           *client.Launch
	args             *os.File
}

// Begin starts the launcher. One of Finish and Abandon must follow.
func Begin(network policy.Network, options client.Options) (*Pending, error) {
	launcher, err := Inspect()
	if err != nil {
		return nil, err
	}
	p := &Pending{launcher: launcher.Path, helper: filepath.Join(options.Helpers, "zuno-shell"), network: network, options: options}
	return p, p.start(spareBlanks)
}

func (p *Pending) start(blanks int) error {
	// By descriptor, because the helper's directory may be invisible inside.
	program, err := unix.Open(p.helper, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return client.HelperError(p.helper, &os.PathError{Op: "open", Path: p.helper, Err: err})
	}
	defer wire.CloseAll(program)
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return os.NewSyscallError("pipe", err)
	}
	defer wire.CloseAll(pipe[0])
	files := []int{0: client.Null, 1: terminalOf(p.options.Terminal), 2: client.Log, socketFD: client.Socket, initFD: program, argsFD: pipe[0]}
	for range blanks {
		files = append(files, client.Null)
	}
	p.launch, err = client.Start(client.Program{
		Path: p.launcher, Files: files, SharedGroup: p.options.SharedGroup,
		Args: slices.Concat([]string{"bwrap"}, isolation(p.network),
			[]string{"--args", strconv.Itoa(argsFD), "/proc/self/fd/" + strconv.Itoa(initFD)}, wire.SupervisorArgs(socketFD)),
	})
	if err != nil {
		wire.CloseAll(pipe[1])
		return err
	}
	p.args = os.NewFile(uintptr(pipe[1]), "bwrap arguments")
	return nil
}

// Abandon ends the launcher, which has not yet forked.
func (p *Pending) Abandon() {
	p.launch.Kill()
	_ = p.args.Close()
	_ = p.launch.Abandon()
}

// Finish builds the sandbox and returns once its PID 1 is ready. Commands may
// reopen stdio. Nothing is probed unless this fails.
func (p *Pending) Finish(l *layout.Layout, stdio [3]*os.File) (client.Supervisor, error) {
	abi := landlock.Current()
	plan, err := compile(l, abi > 0)
	if len(l.Sockets) > 0 && abi < landlock.UnixSockets {
		err = policy.Errorf(policy.UnsupportedPolicy, "this kernel cannot allow one Unix socket without allowing them all").
			Hint("use a kernel with Landlock ABI %d, or reach the server over TCP with --host-port", landlock.UnixSockets)
	}
	if err != nil || plan.blanks > spareBlanks {
		if p.Abandon(); err == nil {
			err = p.start(plan.blanks)
		}
		if err != nil {
			return nil, err
		}
	}
	cgroupMounts, err := p.limit()
	if err != nil {
		p.Abandon()
		return nil, err
	}
	plan.args = append(cgroupMounts, plan.args...)
	// If bwrap has gone, the handshake says why. If it missed a mount, PID 1 does.
	_, _ = p.args.WriteString(strings.Join(append(plan.args, ""), "\x00"))
	_ = p.args.Close()
	// The mounts take milliseconds, and the rules are made meanwhile.
	var fds []int
	if abi > 0 {
		rules, err := hostRules(abi, l, stdio)
		if err != nil {
			_ = p.launch.Abandon()
			return nil, err
		}
		fds = append(fds, rules.FD)
		defer wire.CloseAll(rules.FD)
	}
	ready, err := p.launch.Handshake(&wire.Setup{
		SharedGroup: p.options.SharedGroup, Warm: p.options.Warm, Network: p.network, LandlockABI: int(abi), Mounts: plan.mounts,
		Listen: p.options.Listen, Publishes: p.options.Publishes,
	}, fds...)
	if exit, ok := errors.AsType[*client.EarlyExit](err); ok {
		return nil, diagnose(p.launcher, p.helper, p.network, exit)
	}
	return ready, err
}

// terminalOf picks bwrap's stdout. If that is a terminal, bwrap mounts it as
// /dev/console, which gives ttyname(3) an answer.
func terminalOf(stdio [3]*os.File) int {
	for _, file := range stdio {
		if file == nil {
			continue
		}
		if _, err := unix.IoctlGetTermios(int(file.Fd()), unix.TCGETS); err == nil {
			return int(file.Fd())
		}
	}
	return client.Null
}

// hostRules makes the Landlock rules for the host's files. PID 1 adds those for
// the mounts.
func hostRules(abi landlock.ABI, l *layout.Layout, stdio [3]*os.File) (landlock.Ruleset, error) {
	rules, err := landlock.New(abi)
	if err != nil {
		return rules, err
	}
	err = rules.AllowReadingAround(l.Unreadable, knownPaths(l))
	for _, file := range stdio {
		if file != nil && err == nil {
			err = allowReopening(rules, int(file.Fd()))
		}
	}
	if err != nil {
		wire.CloseAll(rules.FD)
	}
	return rules, err
}

// knownPaths must be readable even below a directory that cannot be listed,
// such as a /home with mode 711.
func knownPaths(l *layout.Layout) []string {
	return append(filepath.SplitList(os.Getenv("PATH")), l.Workspace.Path)
}

// allowReopening lets /dev/stdout and its kin give what the descriptor gives.
func allowReopening(rules landlock.Ruleset, fd int) error {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_PATH != 0 {
		return err
	}
	switch flags & unix.O_ACCMODE {
	case unix.O_RDONLY:
		return rules.Allow(fd, landlock.Read)
	case unix.O_WRONLY:
		return rules.Allow(fd, landlock.Write)
	}
	return rules.Allow(fd, landlock.Read|landlock.Write)
}
