package bwrap

import (
	"slices"
	"strconv"
	"strings"
	"syscall"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// The launcher's descriptors, after stdin, stdout and stderr.
const (
	socketFD = 3 + iota
	initFD
	argsFD
	firstBlankFD // and one more for each masked file
)

// maxMounts keeps within bwrap's 9000 arguments. Its time also grows with the
// square of the number of mounts.
const maxMounts = 1500

// plan is bwrap's arguments after those of [isolation], and what PID 1 should find afterwards.
type plan struct {
	args   []string
	mounts []wire.Mount
	blanks int
}

// isolation is what every sandbox has, whatever its paths.
func isolation(network policy.Network) []string {
	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-uts", "--unshare-ipc", "--disable-userns",
		"--cap-drop", "ALL", "--as-pid-1", "--chdir", "/",
		"--ro-bind", "/", "/", "--dev", "/dev",
		// Root needs no capability to write the kernel's settings in /proc/sys.
		"--proc", "/proc", "--remount-ro", "/proc",
	}
	if network != policy.NetworkAllow {
		args = append(args, "--unshare-net")
	}
	return args
}

// compile is a pure function. Later mounts cover earlier ones.
func compile(l *layout.Layout, hasLandlock bool) (*plan, error) {
	if count := len(l.Writable) + len(l.Protected) + len(l.Hidden) + len(l.Pinned); count > maxMounts {
		return nil, policy.Errorf(policy.UnsupportedPolicy, "the policy and the workspace's submodules need %d mounts; the limit is %d", count, maxMounts).
			Hint("name a few parent directories instead of many files")
	}
	p := &plan{}
	type base struct {
		layout.File
		kind wire.MountKind
	}
	var bases []base
	for kind, files := range [...][]layout.File{wire.MountPrivate: l.Private, wire.MountReadOnly: l.Shown, wire.MountWritable: l.Writable} {
		for _, file := range files {
			bases = append(bases, base{file, wire.MountKind(kind)})
		}
	}
	slices.SortStableFunc(bases, func(x, y base) int { return strings.Compare(x.Path, y.Path) })
	for _, b := range bases {
		switch b.kind {
		case wire.MountPrivate:
			p.add("--perms", "1777", "--tmpfs", b.Path)
		case wire.MountWritable:
			p.pin(l, b.File)
			p.add("--bind", b.Path, b.Path)
		default:
			p.add("--ro-bind", b.Path, b.Path)
		}
		p.expect(b.kind, b.Path, b.File)
	}
	for _, device := range l.Devices {
		p.add("--dev-bind", device.Path, device.Path)
		p.expect(wire.MountWritable, device.Path, device)
	}
	for _, socket := range l.Sockets {
		p.expect(wire.MountSocket, socket.Path, socket)
	}
	for _, file := range l.Protected {
		p.add("--ro-bind", file.Path, file.Path)
		p.expect(wire.MountReadOnly, file.Path, file)
	}
	for _, hidden := range l.Hidden {
		p.mask(l, hidden, hasLandlock)
	}
	if cache := l.Cache.File; cache.Info != nil {
		p.add("--bind", cache.Path, cache.Path)
		p.expect(wire.MountWritable, cache.Path, cache)
	} else if cache.Path != "" {
		p.add("--dir", cache.Path)
	}
	for _, dir := range l.Pinned {
		p.expect(wire.MountPin, dir.Path, dir)
	}
	return p, nil
}

func (p *plan) add(args ...string) { p.args = append(p.args, args...) }

func (p *plan) expect(kind wire.MountKind, path string, host layout.File) {
	stat := host.Info.Sys().(*syscall.Stat_t)
	p.mounts = append(p.mounts, wire.Mount{Kind: kind, Path: path, Device: uint64(stat.Dev), Inode: stat.Ino}) //nolint:unconvert // narrower on some machines
}

// pin makes directories of root into mount points, just before root is bound
// over them. The kernel will not rename a mount point even when it is covered,
// and covered ones do not make a rename within the root cross mounts.
func (p *plan) pin(l *layout.Layout, root layout.File) {
	reachable := !slices.ContainsFunc(l.Private, func(private layout.File) bool { return paths.Within(root.Path, private.Path) }) &&
		!paths.Within(root.Path, "/dev")
	for _, dir := range l.Pinned {
		if !paths.Within(dir.Path, root.Path) {
			continue
		}
		if !reachable {
			p.add("--ro-bind", root.Path, root.Path)
			reachable = true
		}
		p.add("--tmpfs", dir.Path)
	}
}

func (p *plan) mask(l *layout.Layout, hidden layout.Hidden, hasLandlock bool) {
	// Each mount rereads the mount table, so leave to Landlock what it can do alone.
	landlocked := hasLandlock && slices.Contains(l.Unreadable, hidden.Path) && !paths.Within(hidden.Path, "/dev")
	if landlocked && hidden.Quiet {
		return
	}
	p.expect(wire.MountMask, hidden.Path, hidden.File)
	if !hidden.IsDir() {
		permissions := "0000"
		if hidden.Blank {
			permissions = "0400"
		}
		p.add("--perms", permissions, "--ro-bind-data", strconv.Itoa(firstBlankFD+p.blanks), hidden.Path)
		p.blanks++
		return
	}
	p.add("--tmpfs", hidden.Path)
	if paths.Within(l.Cache.Path, hidden.Path) {
		p.add("--dir", l.Cache.Path)
	}
	for _, file := range l.Revealed {
		if paths.Within(file.At, hidden.Path) {
			p.add("--ro-bind", file.Source.Path, file.At)
			p.expect(wire.MountRevealed, file.At, file.Source)
		}
	}
	if !hasLandlock || l.IsOpenToWrites(hidden.Path) {
		p.add("--remount-ro", hidden.Path)
	}
}
