package bwrap

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// Pending is a sandbox whose namespaces are being made. That needs no layout, so
// Zuno lays the policy out meanwhile.
type Pending struct {
	launcher, helper string
	network          policy.Network
	options          client.Options

	launch *client.Launch
	// line is Zuno's end of lineFD.
	line int
	// report is where bwrap names its child, or -1 once that has been read.
	report int

	// namespace is the inode that bwrap reported, and refused is why it cannot be joined.
	namespace uint64
	refused   error

	// Set by Configure.
	layout *layout.Layout
	rules  []int
	// lock is the draft's, if there is one.
	lock []int

	// Set by Mount.
	made []layout.Mount
	// gated is the cache whose gate is held while bwrap makes the mounts, or nil.
	gated *home.Cache
	// shownInHome are the mounts that Show has put in the private home itself.
	shownInHome []layout.Mount
}

// Begin starts the launcher. One of Configure and Abandon must follow.
func Begin(network policy.Network, options client.Options) (*Pending, error) {
	launcher, err := Inspect()
	if err != nil {
		return nil, err
	}
	p := &Pending{launcher: launcher.Path, helper: filepath.Join(options.Helpers, "zuno-shell"), network: network, options: options}
	// The report goes to a file. A write to a socket would fail once Zuno was killed,
	// and bwrap would then die and leave its child waiting.
	if p.report, err = unix.MemfdCreate("report", unix.MFD_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	// bwrap closes --block-fd when it has mounted.
	args := append(bareView(), "--block-fd", strconv.Itoa(lineFD), "--info-fd", strconv.Itoa(firstExtraFD))
	if err := p.start(args, client.Null, []int{p.report}); err != nil {
		wire.CloseAll(p.report)
		return nil, err
	}
	_ = unix.Shutdown(p.line, unix.SHUT_WR) // bwrap need not wait at --block-fd
	return p, nil
}

func (p *Pending) start(args []string, stdout int, extra []int) error {
	program, err := openHelper(p.helper, p.options.Warm)
	if err != nil {
		return client.HelperError(p.helper, err)
	}
	defer program.Close()
	line, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	defer wire.CloseAll(line[1])
	files := append([]int{0: client.Null, 1: stdout, 2: client.Log, socketFD: client.Socket, initFD: int(program.Fd()), lineFD: line[1]}, extra...)
	p.launch, err = client.Start(client.Program{
		Path: p.launcher, Files: files, SharedGroup: p.options.SharedGroup, Processors: 1,
		Args: slices.Concat([]string{"bwrap"}, namespaces(p.network), args, []string{paths.OfDescriptor(initFD)}, wire.SupervisorArgs(socketFD)),
	})
	if err != nil {
		wire.CloseAll(line[0])
		return err
	}
	p.line = line[0]
	return nil
}

// Abandon ends the launcher, and waits until it has gone.
func (p *Pending) Abandon() { _ = p.abandon() }

// Cancel is [Pending.Abandon] after Configure.
func (p *Pending) Cancel() {
	wire.CloseAll(p.rules...)
	p.Abandon()
}

func (p *Pending) abandon() *client.EarlyExit {
	defer wire.CloseAll(p.line, p.report)
	p.report = -1
	return p.launch.Abandon()
}

// Configure does what needs the layout but not the namespaces, so it waits for
// nothing. Commands may reopen stdio. Unless it fails, Mount must follow.
func (p *Pending) Configure(l *layout.Layout, stdio [3]*os.File) (err error) {
	p.layout = l
	if p.rules, err = prepareLandlock(landlock.Current(), l, stdio, p.options.Warm); err != nil {
		p.Abandon()
	}
	return err
}

// Mount makes the mounts, or has bwrap start on them. Unless it fails, SetUp must follow.
// It calls meanwhile if it would otherwise wait.
func (p *Pending) Mount(meanwhile func()) (err error) {
	l := p.layout
	mounts := l.Present()
	p.made, err = p.mountFromOutside(l, withStandIns(l, mounts), meanwhile)
	if refused, ok := errors.AsType[*joinRefused](err); ok && l.Draft != nil {
		err = p.refuseDraft(l, refused)
	} else if ok {
		p.refused, p.gated = refused, l.Home.Store
		if l.Git != nil {
			l.Git.HasPrivateConfig = false // bwrap cannot mount a link
		}
		p.made, err = p.mountByArguments(l, mounts, refused)
	}
	if err != nil {
		p.release()
		return err
	}
	wire.CloseAll(p.line)
	return nil
}

// SetUp sets PID 1 to work, and does not wait. Finish must follow.
func (p *Pending) SetUp() {
	l := p.layout
	p.launch.SendSetup(&wire.Setup{
		SharedGroup: p.options.SharedGroup, Warm: p.options.Warm, Network: p.network, LandlockABI: int(landlock.Current()), Mounts: expectations(p.made),
		Ptrace: p.options.Ptrace, WritableProc: p.writableProc(), Listen: p.options.Listen, Publishes: p.options.Publishes,
		Draft: l.Draft != nil,
	}, slices.Concat(p.rules, p.lock)...)
}

// release frees what is held until PID 1 is ready.
func (p *Pending) release() {
	if p.gated != nil {
		p.gated.LeaveGate()
	}
	wire.CloseAll(p.rules...)
}

// Finish returns once PID 1 is ready. Nothing is probed unless a start fails.
func (p *Pending) Finish() (client.Supervisor, error) {
	l := p.layout
	defer p.release()
	ready, err := p.launch.AwaitReady()
	if p.report >= 0 {
		p.readReport()
	}
	if exit, ok := errors.AsType[*client.EarlyExit](err); ok {
		return nil, diagnose(p.launcher, p.helper, p.network, exit)
	}
	if err == nil {
		p.openHome(&l.Home)
	}
	return ready, err
}

// writableProc is for debuggers, which set breakpoints through /proc/PID/mem. Root
// cannot have it, needing no capability to write the kernel's settings in /proc/sys.
func (p *Pending) writableProc() bool {
	return p.options.Ptrace == policy.PtraceAllow && !ownsKernelSettings()
}

// ownsKernelSettings also knows the host's root under the number that a container gives it.
func ownsKernelSettings() bool {
	var settings unix.Stat_t
	return os.Getuid() == 0 || unix.Stat("/proc/sys", &settings) != nil || int(settings.Uid) == os.Getuid()
}

func withStandIns(l *layout.Layout, mounts []layout.Mount) []layout.Mount {
	if l.Git == nil {
		return mounts
	}
	mounts = slices.Clone(mounts)
	for i, m := range mounts {
		mounts[i] = m.WithStandIn()
	}
	return mounts
}

// mountByArguments starts another launcher, and has that make the mounts.
func (p *Pending) mountByArguments(l *layout.Layout, mounts []layout.Mount, why error) ([]layout.Mount, error) {
	if len(mounts) > maxArgumentMounts {
		if err := probe(p.launcher, p.network); err != nil {
			return nil, err
		}
		return nil, policy.Errorf(policy.UnsupportedPolicy, "the policy and the workspace's submodules need %d mounts, and the limit is %d where %v", len(mounts), maxArgumentMounts, why).
			Hint("name a few parent directories instead of many files")
	}
	contents, release, err := contentFiles(mounts)
	defer release()
	if err != nil {
		return nil, err
	}
	if p.report, err = unix.MemfdCreate("report", unix.MFD_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	args := []string{"--args", strconv.Itoa(lineFD), "--info-fd", strconv.Itoa(firstExtraFD + len(contents))}
	// If its stdout is a terminal, bwrap mounts that as /dev/console.
	if err := p.start(args, terminalOf(p.options.Terminal), append(slices.Clip(contents), p.report)); err != nil {
		wire.CloseAll(p.report)
		return nil, err
	}
	var homePins []layout.Mount
	if mounts, err = p.limit(l, mounts); err == nil {
		mounts, homePins, err = prepareHomeForArguments(l, mounts)
	}
	if err != nil {
		p.launch.Kill()
		p.Abandon()
		return nil, err
	}
	// If bwrap has gone, the handshake says why. If it missed a mount, PID 1 does.
	_ = wire.SendAll(p.line, []byte(strings.Join(append(mountArguments(slices.Concat(homePins, mounts), p.writableProc()), ""), "\x00")), nil)
	return mounts, nil
}

// expectations are what PID 1 should find.
func expectations(mounts []layout.Mount) []wire.Mount {
	mounts = slices.DeleteFunc(slices.Clone(mounts), func(m layout.Mount) bool { return m.Kind == mount.Link })
	expected := make([]wire.Mount, len(mounts))
	for i, m := range mounts {
		if expected[i] = (wire.Mount{Kind: m.Kind, Path: m.Target, Overlay: m.Overlay, InDraft: m.InDraft, Size: int64(len(m.Content))}); m.Source.Info != nil {
			stat := m.Source.Info.Sys().(*syscall.Stat_t)
			expected[i].Device, expected[i].Inode = uint64(stat.Dev), stat.Ino //nolint:unconvert // narrower on some machines
		}
	}
	return expected
}

// terminalOf is the first of the files that is a terminal, or else the null device.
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
